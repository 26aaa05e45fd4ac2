#include "apiserver/pki/authority.h"

#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "store/base/files.h"
#include "store/base/text.h"
#include "store/codec/yaml.h"
#include "store/value/ip.h"

namespace muster {
namespace {

using Extensions = std::vector<std::pair<int, std::string>>;

using namespace std::chrono_literals;

void Must(bool succeeded) { Require(succeeded, "OpenSSL can make a certificate"); }

template <typename Write>
std::string ToPem(Write write) {
  const Owned<BIO> bio(BIO_new(BIO_s_mem()));
  Must(write(bio.get()) == 1);
  std::string pem(BIO_ctrl_pending(bio.get()), '\0');
  BIO_read(bio.get(), pem.data(), static_cast<int>(pem.size()));
  return pem;
}

Owned<BIO> Reading(const std::string& text) {
  return Owned<BIO>(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())));
}

struct Terms {
  User subject;
  Extensions extensions;
  WallTime not_before;
  WallTime not_after;
};

// Without an issuer it signs itself.
Owned<X509> Certify(const Credentials* issuer, EVP_PKEY* key, const Terms& terms) {
  Owned<X509> issued(X509_new());
  X509* certificate = issued.get();
  X509* signer = issuer != nullptr ? issuer->certificate.get() : certificate;
  uint64_t serial = 0;
  Must(RAND_bytes(reinterpret_cast<unsigned char*>(&serial), sizeof(serial)) == 1);
  ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial | 1);
  X509_set_version(certificate, X509_VERSION_3);
  Must(X509_set_pubkey(certificate, key) == 1);
  ASN1_TIME_set(X509_getm_notBefore(certificate), terms.not_before.time_since_epoch() / 1s);
  ASN1_TIME_set(X509_getm_notAfter(certificate), terms.not_after.time_since_epoch() / 1s);

  X509_NAME* name = X509_get_subject_name(certificate);
  const auto add_name = [&](int part, const std::string& text) {
    Must(X509_NAME_add_entry_by_NID(name, part, V_ASN1_UTF8STRING,
                                    reinterpret_cast<const unsigned char*>(text.data()),
                                    static_cast<int>(text.size()), -1, 0) == 1);
  };
  for (const std::string& group : terms.subject.groups) add_name(NID_organizationName, group);
  add_name(NID_commonName, terms.subject.name);
  X509_set_issuer_name(certificate, X509_get_subject_name(signer));

  X509V3_CTX context{};
  X509V3_set_ctx(&context, signer, certificate, nullptr, nullptr, 0);
  for (const auto& [id, value] : terms.extensions) {
    X509_EXTENSION* extension = X509V3_EXT_conf_nid(nullptr, &context, id, value.c_str());
    Must(extension != nullptr && X509_add_ext(certificate, extension, -1) == 1);
    X509_EXTENSION_free(extension);
  }
  Must(X509_sign(certificate, issuer != nullptr ? issuer->key.get() : key, EVP_sha256()) > 0);
  return issued;
}

Credentials WithNewKey(const Credentials* issuer, const Terms& terms) {
  Owned<EVP_PKEY> key = NewKey();
  Owned<X509> certificate = Certify(issuer, key.get(), terms);
  return {std::move(certificate), std::move(key)};
}

// They hold at any time, so that a wrong clock on the first day locks nobody out.
Terms AuthorityTerms() {
  return {{.name = "muster-ca"},
          {{NID_basic_constraints, "critical,CA:TRUE"},
           {NID_key_usage, "critical,digitalSignature,keyCertSign"},
           {NID_subject_key_identifier, "hash"}},
          *ParseTime("2000-01-01T00:00:00Z"),
          *ParseTime("9999-12-31T23:59:59Z")};
}

Terms TermsOf(const CertificateOrder& order) {
  Extensions extensions = {{NID_ext_key_usage, order.is_for_server ? "serverAuth" : "clientAuth"},
                           {NID_basic_constraints, "critical,CA:FALSE"},
                           {NID_key_usage, Concat("critical,digitalSignature",
                                                  order.enciphers_keys ? ",keyEncipherment" : "")},
                           {NID_authority_key_identifier, "keyid"}};
  if (order.is_for_server) {
    std::vector<std::string> names = order.request.hosts;
    for (std::string& name : names) name.insert(0, IpVersion(name) != 0 ? "IP:" : "DNS:");
    extensions.emplace_back(NID_subject_alt_name, Join(names, ","));
  }
  return {order.request.subject, std::move(extensions), order.not_before, order.not_after};
}

Terms ForAYear(const User& subject, const std::vector<std::string>& hosts) {
  const WallTime now = WallNow();
  return TermsOf({.request = {subject, hosts},
                  .is_for_server = !hosts.empty(),
                  .not_before = now - std::chrono::days(1),
                  .not_after = now + std::chrono::days(365)});
}

}  // namespace

void OpenSslDeleter::operator()(BIO* bio) const { BIO_free(bio); }
void OpenSslDeleter::operator()(EVP_PKEY* key) const { EVP_PKEY_free(key); }
void OpenSslDeleter::operator()(SSL* ssl) const { SSL_free(ssl); }
void OpenSslDeleter::operator()(SSL_CTX* context) const { SSL_CTX_free(context); }
void OpenSslDeleter::operator()(X509* certificate) const { X509_free(certificate); }

Owned<EVP_PKEY> NewKey() { return Owned<EVP_PKEY>(EVP_EC_gen("P-256")); }

Owned<EVP_PKEY> KeyFromPem(const std::string& pem) {
  return Owned<EVP_PKEY>(PEM_read_bio_PrivateKey(Reading(pem).get(), nullptr, nullptr, nullptr));
}

absl::StatusOr<Credentials> Credentials::FromPem(const std::string& certificate,
                                                 const std::string& key) {
  Credentials read{
      Owned<X509>(PEM_read_bio_X509(Reading(certificate).get(), nullptr, nullptr, nullptr)),
      KeyFromPem(key)};
  if (read.certificate == nullptr || read.key == nullptr ||
      X509_check_private_key(read.certificate.get(), read.key.get()) != 1) {
    return Failure("these are not a certificate and its key");
  }
  return read;
}

std::string Credentials::CertificatePem() const {
  return ToPem([&](BIO* bio) { return PEM_write_bio_X509(bio, certificate.get()); });
}

std::string Credentials::KeyPem() const {
  return ToPem([&](BIO* bio) {
    return PEM_write_bio_PrivateKey(bio, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  });
}

absl::StatusOr<Authority> Authority::LoadOrCreate(const std::filesystem::path& folder) {
  RETURN_IF_ERROR(MakePrivateFolder(folder));
  if (std::error_code error; !std::filesystem::exists(folder / "ca.crt", error)) {
    Credentials own = WithNewKey(nullptr, AuthorityTerms());
    // The key first, so that a certificate is never without it.
    RETURN_IF_ERROR(ReplaceFile(folder / "ca.key", own.KeyPem()));
    RETURN_IF_ERROR(ReplaceFile(folder / "ca.crt", own.CertificatePem()));
    return Authority(std::move(own));
  }
  ASSIGN_OR_RETURN(const std::string certificate, ReadFile(folder / "ca.crt"));
  ASSIGN_OR_RETURN(const std::string key, ReadFile(folder / "ca.key"));
  absl::StatusOr<Credentials> own = Credentials::FromPem(certificate, key);
  if (!own.ok()) return Within(Concat("ca.crt and ca.key in ", folder.string()), own.status());
  return Authority(*std::move(own));
}

Credentials Authority::IssueForServer(const std::vector<std::string>& hosts) const {
  return WithNewKey(&own_, ForAYear({.name = std::string(kServerName)}, hosts));
}

Credentials Authority::IssueForClient(const User& user) const {
  return WithNewKey(&own_, ForAYear(user, {}));
}

std::string Authority::Sign(const CertificateOrder& order) const {
  const Owned<EVP_PKEY> key(d2i_PUBKEY_bio(Reading(order.request.public_key).get(), nullptr));
  if (key == nullptr) return "";
  return Credentials{Certify(&own_, key.get(), TermsOf(order))}.CertificatePem();
}

std::string Authority::Kubeconfig(std::string_view url, const User& user) const {
  const Credentials client = IssueForClient(user);
  const auto named = [](std::string_view name, const char* key, Json::Members members) {
    return Json::Array(1, Json::Object({{"name", name}, {key, Json::Object(std::move(members))}}));
  };
  return ToYaml(Json::Object({
      {"apiVersion", "v1"},
      {"kind", "Config"},
      {"current-context", "muster"},
      {"contexts", named("muster", "context", {{"cluster", "muster"}, {"user", user.name}})},
      {"clusters",
       named("muster", "cluster",
             {{"server", url}, {"certificate-authority-data", ToBase64(CertificatePem())}})},
      {"users", named(user.name, "user",
                      {{"client-certificate-data", ToBase64(client.CertificatePem())},
                       {"client-key-data", ToBase64(client.KeyPem())}})},
  }));
}

}  // namespace muster
