// The controllers of CertificateSigningRequests.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "store/access/certificate_request.h"
#include "store/engine/controller.h"

namespace muster {

// Returns the certificate in PEM, or nothing if the key cannot be used.
using SignCertificate = std::function<std::string(const CertificateOrder&)>;

// Approves a kubelet's renewals, and a first client certificate for whoever may ask for one.
std::unique_ptr<Controller> MakeCertificateApprover(std::string_view name);

// Signs the approved requests to the kubernetes.io signers, or marks them as failed.
std::unique_ptr<Controller> MakeCertificateSigner(std::string_view name, SignCertificate sign);

// Deletes a finished request after an hour, and any other after a day.
std::unique_ptr<Controller> MakeCertificateRequestCleaner(std::string_view name);

}  // namespace muster
