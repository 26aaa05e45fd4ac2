#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "apiserver/pki/authority.h"
#include "store/base/string_map.h"
#include "store/value/json.h"

namespace muster {

// Signs and checks JSON Web Tokens, with ES256 alone. Thread-safe.
class TokenKey {
 public:
  // Loads `accounts.key` from `folder`, having made it if there is none.
  static absl::StatusOr<TokenKey> LoadOrCreate(const std::filesystem::path& folder);

  std::string Sign(const Json& claims) const;

  // Returns the claims of a token that this key signed, whatever they say, and else nullptr.
  std::shared_ptr<const Json> Verify(std::string_view token) const;

  // As a JSON Web Key.
  const Json& public_key() const { return public_key_; }

 private:
  // A check costs many times what a request does, so good tokens are remembered.
  struct Memory {
    std::mutex mutex;
    StringMap<std::shared_ptr<const Json>> claims;
  };

  explicit TokenKey(Owned<EVP_PKEY> key);

  std::optional<Json> Check(std::string_view token) const;

  Owned<EVP_PKEY> key_;
  Json public_key_;
  std::string header_;  // Encoded.
  std::unique_ptr<Memory> memory_ = std::make_unique<Memory>();
};

}  // namespace muster
