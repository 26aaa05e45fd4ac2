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

constexpr int kDaySeconds = 24 * 60 * 60;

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

// Without an issuer it signs itself.
Credentials Issue(const Credentials* issuer, const User& subject, Extensions extensions) {
  Credentials issued{Owned<X509>(X509_new()), NewKey()};
  X509* certificate = issued.certificate.get();
  uint64_t serial = 0;
  Must(RAND_bytes(reinterpret_cast<unsigned char*>(&serial), sizeof(serial)) == 1);
  ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial | 1);
  X509_set_version(certificate, X509_VERSION_3);
  Must(X509_set_pubkey(certificate, issued.key.get()) == 1);
  if (issuer == nullptr) {
    // It holds at any time, so that a wrong clock on the first day locks nobody out.
    ASN1_TIME_set_string_X509(X509_getm_notBefore(certificate), "20000101000000Z");
    ASN1_TIME_set_string_X509(X509_getm_notAfter(certificate), "99991231235959Z");
    issuer = &issued;
  } else {
    X509_time_adj_ex(X509_getm_notBefore(certificate), 0, -kDaySeconds, nullptr);
    X509_time_adj_ex(X509_getm_notAfter(certificate), 365, 0, nullptr);
    extensions.insert(extensions.end(), {{NID_basic_constraints, "critical,CA:FALSE"},
                                         {NID_key_usage, "critical,digitalSignature"},
                                         {NID_authority_key_identifier, "keyid"}});
  }

  X509_NAME* name = X509_get_subject_name(certificate);
  const auto add_name = [&](int part, const std::string& text) {
    Must(X509_NAME_add_entry_by_NID(name, part, V_ASN1_UTF8STRING,
                                    reinterpret_cast<const unsigned char*>(text.c_str()), -1, -1,
                                    0) == 1);
  };
  for (const std::string& group : subject.groups) add_name(NID_organizationName, group);
  add_name(NID_commonName, subject.name);
  X509_set_issuer_name(certificate, X509_get_subject_name(issuer->certificate.get()));

  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer->certificate.get(), certificate, nullptr, nullptr, 0);
  for (const auto& [id, value] : extensions) {
    X509_EXTENSION* extension = X509V3_EXT_conf_nid(nullptr, &context, id, value.c_str());
    Must(extension != nullptr && X509_add_ext(certificate, extension, -1) == 1);
    X509_EXTENSION_free(extension);
  }
  Must(X509_sign(certificate, issuer->key.get(), EVP_sha256()) > 0);
  return issued;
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
    Credentials own = Issue(nullptr, {.name = "muster-ca"},
                            {{NID_basic_constraints, "critical,CA:TRUE"},
                             {NID_key_usage, "critical,digitalSignature,keyCertSign"},
                             {NID_subject_key_identifier, "hash"}});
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
  std::vector<std::string> names;
  names.reserve(hosts.size());
  for (const std::string& host : hosts)
    names.push_back(Concat(IpVersion(host) != 0 ? "IP:" : "DNS:", host));
  return Issue(&own_, {.name = "muster"},
               {{NID_ext_key_usage, "serverAuth"}, {NID_subject_alt_name, Join(names, ",")}});
}

Credentials Authority::IssueForClient(const User& user) const {
  return Issue(&own_, user, {{NID_ext_key_usage, "clientAuth"}});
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
