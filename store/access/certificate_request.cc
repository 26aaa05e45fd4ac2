#include "store/access/certificate_request.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <memory>

#include "store/value/names.h"
#include "store/value/subnet.h"

namespace muster {
namespace {

// Without this, a block that claims to be encrypted makes OpenSSL ask at the terminal.
int NoPassword(char* /*buffer*/, int /*size*/, int /*is_writing*/, void* /*data*/) { return -1; }

std::unique_ptr<BIO, decltype(&BIO_free)> ReaderOf(std::string_view pem) {
  return {BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free};
}

// Takes the bytes that `encode` has OpenSSL allocate.
template <typename Encode>
std::string Encoded(Encode encode) {
  unsigned char* bytes = nullptr;
  const int size = encode(&bytes);
  std::string text(size > 0 ? BytesAsText(bytes, size) : "");
  OPENSSL_free(bytes);
  return text;
}

std::vector<std::string> PartsOf(const X509_NAME* name, int part) {
  std::vector<std::string> parts;
  for (int i = -1; (i = X509_NAME_get_index_by_NID(name, part, i)) >= 0;) {
    const ASN1_STRING* text = X509_NAME_ENTRY_get_data(X509_NAME_get_entry(name, i));
    parts.push_back(Encoded([&](unsigned char** out) { return ASN1_STRING_to_UTF8(out, text); }));
  }
  return parts;
}

// Returns nothing unless the name is a well-formed host.
std::string HostOf(const GENERAL_NAME* name) {
  int type = 0;
  const auto* value = static_cast<const ASN1_STRING*>(GENERAL_NAME_get0_value(name, &type));
  if (type != GEN_DNS && type != GEN_IPADD) return "";
  const std::string_view bytes =
      BytesAsText(ASN1_STRING_get0_data(value), ASN1_STRING_length(value));
  if (type == GEN_DNS) return CheckDnsSubdomain(Lower(bytes)).empty() ? Lower(bytes) : "";
  if (bytes.size() != 4 && bytes.size() != 16) return "";
  Subnet address{.version = bytes.size() == 4 ? 4 : 6};
  std::ranges::copy(bytes, address.bytes.begin());
  return address.Address();
}

CertificateRequest Read(X509_REQ* request) {
  CertificateRequest read;
  const X509_NAME* subject = X509_REQ_get_subject_name(request);
  for (std::string& name : PartsOf(subject, NID_commonName)) read.subject.name = std::move(name);
  read.subject.groups = PartsOf(subject, NID_organizationName);
  read.public_key =
      Encoded([&](unsigned char** out) { return i2d_PUBKEY(X509_REQ_get0_pubkey(request), out); });

  STACK_OF(X509_EXTENSION)* extensions = X509_REQ_get_extensions(request);
  auto* names = static_cast<GENERAL_NAMES*>(
      X509V3_get_d2i(extensions, NID_subject_alt_name, nullptr, nullptr));
  for (int i = 0; i < sk_GENERAL_NAME_num(names); ++i) {
    std::string host = HostOf(sk_GENERAL_NAME_value(names, i));
    read.has_other_names |= host.empty();
    if (!host.empty()) read.hosts.push_back(std::move(host));
  }
  GENERAL_NAMES_free(names);
  sk_X509_EXTENSION_pop_free(extensions, X509_EXTENSION_free);
  return read;
}

}  // namespace

std::optional<CertificateRequest> CertificateRequest::Parse(std::string_view pem) {
  const std::unique_ptr<X509_REQ, decltype(&X509_REQ_free)> request(
      PEM_read_bio_X509_REQ(ReaderOf(pem).get(), nullptr, NoPassword, nullptr), X509_REQ_free);
  EVP_PKEY* key = request != nullptr ? X509_REQ_get0_pubkey(request.get()) : nullptr;
  std::optional<CertificateRequest> read;
  if (key != nullptr && X509_REQ_verify(request.get(), key) == 1) read = Read(request.get());
  ERR_clear_error();  // TLS on this thread would take these errors for its own.
  return read;
}

bool HoldsCertificate(std::string_view pem) {
  const std::unique_ptr<X509, decltype(&X509_free)> certificate(
      PEM_read_bio_X509(ReaderOf(pem).get(), nullptr, NoPassword, nullptr), X509_free);
  ERR_clear_error();
  return certificate != nullptr;
}

}  // namespace muster
