// What each of the kubernetes.io signers agrees to sign.
#pragma once

#include <string_view>

#include "store/access/certificate_request.h"
#include "store/schema/proto/certificates_v1.pb.h"

namespace muster {

using Csr = certificatesv1::CertificateSigningRequest;

inline constexpr std::string_view kSigningRequests =
    "certificatesigningrequests.certificates.k8s.io";
inline constexpr std::string_view kClientSigner = "kubernetes.io/kube-apiserver-client";
inline constexpr std::string_view kKubeletClientSigner =
    "kubernetes.io/kube-apiserver-client-kubelet";
inline constexpr std::string_view kKubeletServingSigner = "kubernetes.io/kubelet-serving";
inline constexpr std::string_view kAutoApproved = "AutoApproved";

// Returns why the request's signer, which is one of those three, refuses it; or nothing.
std::string_view ObjectionOfSigner(const Csr& csr, const CertificateRequest& request);

// Whether it has been signed, denied or has failed.
bool IsSettled(const Csr& csr);

// Whether it is a serving request that somebody approved, and so one that renewals may repeat.
bool IsPrecedent(const Csr& csr);

}  // namespace muster
