// Service account tokens: what they claim, and when they are good.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "apiserver/pki/token_key.h"
#include "store/access/user.h"
#include "store/state/state.h"

namespace muster {

// It is also the audience of the tokens that this server accepts.
inline constexpr std::string_view kIssuer = "https://kubernetes.default.svc";

struct TokenTerms {
  std::vector<std::string> audiences = {std::string(kIssuer)};
  std::optional<WallTime> expires;
  const Object* bound = nullptr;  // A pod, a Secret or a Node, with which the token dies.
};

std::string IssueToken(const TokenKey& key, const State& state, const Object& account,
                       const TokenTerms& terms);

struct Bearer {
  User user;
  std::vector<std::string> audiences;  // Those asked for that the token has.
};

absl::StatusOr<Bearer> CheckToken(const TokenKey& key, const State& state, std::string_view token,
                                  const std::vector<std::string>& audiences);

// Answers the two paths of OIDC discovery, and returns nothing for any other.
std::optional<Json> DescribeIssuer(const TokenKey& key, std::string_view path);

}  // namespace muster
