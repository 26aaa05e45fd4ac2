// The server's side of TLS, as a machine that takes bytes and gives bytes.
#pragma once

#include <absl/status/status.h>

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "apiserver/net/http.h"
#include "apiserver/pki/authority.h"

namespace muster {

// Thread-safe.
class TlsContext {
 public:
  // Clients may show a certificate from `authority`.
  TlsContext(const Authority& authority, const Credentials& serving);

  // Takes effect for new connections. On failure nothing has changed.
  absl::Status Replace(const Authority& authority, const Credentials& serving);

  Owned<SSL> NewSession() const;

 private:
  mutable std::mutex mutex_;  // Guards `context_`.
  Owned<SSL_CTX> context_;
};

class TlsSession {
 public:
  explicit TlsSession(const TlsContext& context);

  // Appends the plain text that `received` completes. Returns false once the session is over.
  bool Decrypt(std::string_view received, std::string& plain);

  void Encrypt(std::string_view plain);
  void Close();

  // Replaces `out` with what must be sent, handshake included.
  void TakeOutput(std::string& out);

  bool is_established() const;

  // These are known once the session is established.
  bool speaks_http2() const;
  std::shared_ptr<const User> user() const;
  bool has_certificate() const;  // Valid or not.

 private:
  Owned<SSL> ssl_;
  std::unique_ptr<std::string> output_ = std::make_unique<std::string>();
};

}  // namespace muster
