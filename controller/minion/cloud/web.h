// One HTTP exchange with a cloud.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "controller/minion/cloud/patience.h"
#include "store/base/status.h"

namespace muster {

// Has libcurl sign a request as AWS wants it.
struct AwsSignature {
  std::string scope;  // Empty for none.
  std::string key;
  std::string secret;
};

struct WebRequest {
  std::string url;
  std::vector<std::string> headers;
  std::string body;  // With one the request is a POST, by default of a form.
  const char* method = nullptr;
  bool avoids_proxy = false;
  AwsSignature signature;
};

struct WebReply {
  int status = 0;
  std::map<std::string, std::string> headers;  // By their names in small letters.
  std::string body;
};

// Keeps its connections, and follows no redirect, so that a token goes to no other host.
class Web {
 public:
  // Trusts the system's authorities if `authority_file` is empty.
  explicit Web(std::string authority_file);

  // Fails only if the exchange does: with Unavailable, unless a setting is to blame.
  absl::StatusOr<WebReply> Exchange(const WebRequest& request, const Patience& patience);

 private:
  std::string authority_file_;
  std::unique_ptr<void, void (*)(void*)> curl_;
};

std::string Form(std::initializer_list<std::pair<std::string_view, std::string_view>> fields);

// "https://host:port", without a user or a password, so that it may be shown.
std::string OriginOf(std::string_view url);

std::string WithoutEndSlash(std::string url);

}  // namespace muster
