// Certificates and requests for them, in PEM.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/access/user.h"
#include "store/base/time.h"

namespace muster {

struct CertificateRequest {
  // Returns nothing unless `pem` is a request that is signed with its own key.
  static std::optional<CertificateRequest> Parse(std::string_view pem);

  User subject;                    // The common name, and the organisations as groups.
  std::vector<std::string> hosts;  // The DNS names and IP addresses among its alternative names.
  bool has_other_names = false;    // Such as a URI, an email address or a malformed host.
  std::string public_key;          // In DER.
};

// What a signer has agreed to put in a certificate.
struct CertificateOrder {
  CertificateRequest request;
  bool is_for_server = false;
  bool enciphers_keys = false;
  WallTime not_before;
  WallTime not_after;
};

bool HoldsCertificate(std::string_view pem);

}  // namespace muster
