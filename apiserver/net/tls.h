// Either side of TLS, as a machine that takes bytes and gives bytes.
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
  enum class Side : uint8_t { kServer, kClient };

  // Any peer is accepted; a session tells whether its certificate is from `authority`.
  TlsContext(const Authority& authority, const Credentials& own, Side side = Side::kServer);

  // Takes effect for new connections. On failure nothing has changed.
  absl::Status Replace(const Authority& authority, const Credentials& own);

  Owned<SSL> NewSession() const;

 private:
  const Side side_;
  mutable std::mutex mutex_;  // Guards `context_`.
  Owned<SSL_CTX> context_;
};

// The server, as its certificate shows it to a client.
struct TlsPeer {
  std::string name;
  std::string sha256;  // In hexadecimal.
  bool is_signed_by_authority = false;
};

class TlsSession {
 public:
  explicit TlsSession(const TlsContext& context);

  // Keeps a client's certificate out of the handshake, which must not have begun.
  void HideCertificate();

  // Has the server judged by its name and these authorities, or the system's if there are none.
  void Expect(const std::string& name, std::string_view authority_pem);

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
  TlsPeer peer() const;

 private:
  Owned<SSL> ssl_;
  std::unique_ptr<std::string> output_ = std::make_unique<std::string>();
};

}  // namespace muster
