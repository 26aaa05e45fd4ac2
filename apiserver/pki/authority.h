#pragma once

#include <openssl/types.h>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "apiserver/net/http.h"
#include "store/access/certificate_request.h"
#include "store/base/status.h"

namespace muster {

// The common name in the API server's own certificate.
inline constexpr std::string_view kServerName = "muster";
// As whom the server calls kubelets. A default role lets it in.
inline constexpr std::string_view kKubeletClientName = "system:muster:kubelet-client";

struct OpenSslDeleter {
  void operator()(BIO* bio) const;
  void operator()(EVP_PKEY* key) const;
  void operator()(SSL* ssl) const;
  void operator()(SSL_CTX* context) const;
  void operator()(X509* certificate) const;
};

template <typename T>
using Owned = std::unique_ptr<T, OpenSslDeleter>;

Owned<EVP_PKEY> NewKey();                            // On P-256.
Owned<EVP_PKEY> KeyFromPem(const std::string& pem);  // nullptr if it is none.

struct Credentials {
  static absl::StatusOr<Credentials> FromPem(const std::string& certificate,
                                             const std::string& key);

  std::string CertificatePem() const;
  std::string KeyPem() const;

  Owned<X509> certificate;
  Owned<EVP_PKEY> key;
};

// The cluster's own certificate authority. What it issues is valid for a year.
class Authority {
 public:
  // Loads `ca.crt` and `ca.key` from `folder`, having made them if there is no certificate.
  static absl::StatusOr<Authority> LoadOrCreate(const std::filesystem::path& folder);

  X509* certificate() const { return own_.certificate.get(); }
  std::string CertificatePem() const { return own_.CertificatePem(); }

  // Each host is an IP address or a DNS name.
  Credentials IssueForServer(const std::vector<std::string>& hosts) const;
  Credentials IssueForClient(const User& user) const;

  // Returns the certificate in PEM, or nothing if the key cannot be used. Only the common name and
  // the organisations are taken from the subject, and hosts only for a server.
  std::string Sign(const CertificateOrder& order) const;

  // A kubeconfig with which `user` reaches the server at `url`.
  std::string Kubeconfig(std::string_view url, const User& user) const;

 private:
  explicit Authority(Credentials own) : own_(std::move(own)) {}

  Credentials own_;
};

}  // namespace muster
