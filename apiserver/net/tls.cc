#include "apiserver/net/tls.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <array>

#include "store/base/status.h"
#include "store/base/text.h"

namespace muster {
namespace {

int ChooseProtocol(SSL* /*ssl*/, const unsigned char** chosen, unsigned char* chosen_size,
                   const unsigned char* offered, unsigned offered_size, void* /*argument*/) {
  constexpr std::string_view kOurs = "\x02h2\x08http/1.1";
  const int result = SSL_select_next_proto(const_cast<unsigned char**>(chosen), chosen_size,
                                           reinterpret_cast<const unsigned char*>(kOurs.data()),
                                           kOurs.size(), offered, offered_size);
  return result == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_NOACK;
}

// Collects records in a string, so that many go out in one system call and none is copied twice.
BIO* AppendingTo(std::string& target) {
  static const BIO_METHOD* const kMethod = [] {
    BIO_METHOD* method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "string");
    BIO_meth_set_write(method, [](BIO* bio, const char* data, int size) {
      static_cast<std::string*>(BIO_get_data(bio))->append(data, size);
      return size;
    });
    BIO_meth_set_ctrl(method, [](BIO*, int command, int64_t, void*) -> int64_t {
      return command == BIO_CTRL_FLUSH ? 1 : 0;
    });
    return method;
  }();
  BIO* bio = BIO_new(kMethod);
  BIO_set_data(bio, &target);
  BIO_set_init(bio, 1);
  return bio;
}

std::vector<std::string> NameParts(const X509_NAME* name, int part) {
  std::vector<std::string> parts;
  for (int i = -1; (i = X509_NAME_get_index_by_NID(name, part, i)) >= 0;) {
    const ASN1_STRING* text = X509_NAME_ENTRY_get_data(X509_NAME_get_entry(name, i));
    parts.emplace_back(BytesAsText(ASN1_STRING_get0_data(text), ASN1_STRING_length(text)));
  }
  return parts;
}

// Returns nullptr if OpenSSL refuses the credentials.
Owned<SSL_CTX> MakeContext(const Authority& authority, const Credentials& own,
                           TlsContext::Side side) {
  Owned<SSL_CTX> owned(
      SSL_CTX_new(side == TlsContext::Side::kServer ? TLS_server_method() : TLS_client_method()));
  SSL_CTX* context = owned.get();
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_options(context,
                      SSL_OP_CIPHER_SERVER_PREFERENCE | SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(context, SSL_MODE_NO_AUTO_CHAIN);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_alpn_select_cb(context, ChooseProtocol, nullptr);
  // A bad certificate does not end the handshake, so that the client gets a 401 it can explain.
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, [](int, X509_STORE_CTX*) { return 1; });
  const bool is_usable =
      SSL_CTX_set_ciphersuites(
          context, "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256") ==
          1 &&
      SSL_CTX_set_cipher_list(context, "ECDHE+AESGCM:ECDHE+CHACHA20") == 1 &&
      SSL_CTX_use_certificate(context, own.certificate.get()) == 1 &&
      SSL_CTX_use_PrivateKey(context, own.key.get()) == 1 &&
      SSL_CTX_check_private_key(context) == 1 &&
      X509_STORE_add_cert(SSL_CTX_get_cert_store(context), authority.certificate()) == 1;
  if (is_usable) return owned;
  ERR_clear_error();
  return nullptr;
}

}  // namespace

TlsContext::TlsContext(const Authority& authority, const Credentials& own, Side side)
    : side_(side), context_(MakeContext(authority, own, side)) {
  Require(context_ != nullptr, "OpenSSL takes what it has just made");
}

absl::Status TlsContext::Replace(const Authority& authority, const Credentials& own) {
  Owned<SSL_CTX> context = MakeContext(authority, own, side_);
  if (context == nullptr) return Failure("cannot serve with the new certificate and key");
  // Each session holds a reference of its own to the old context.
  const std::lock_guard lock(mutex_);
  context_.swap(context);
  return absl::OkStatus();
}

Owned<SSL> TlsContext::NewSession() const {
  const std::lock_guard lock(mutex_);
  return Owned<SSL>(SSL_new(context_.get()));
}

TlsSession::TlsSession(const TlsContext& context) : ssl_(context.NewSession()) {
  SSL_set_bio(ssl_.get(), BIO_new(BIO_s_mem()), AppendingTo(*output_));
  SSL_is_server(ssl_.get()) == 1 ? SSL_set_accept_state(ssl_.get())
                                 : SSL_set_connect_state(ssl_.get());
}

void TlsSession::HideCertificate() { SSL_certs_clear(ssl_.get()); }

void TlsSession::Expect(const std::string& name, std::string_view authority_pem) {
  X509_STORE* store = X509_STORE_new();
  SSL_set0_verify_cert_store(ssl_.get(), store);
  if (authority_pem.empty()) X509_STORE_set_default_paths(store);
  const Owned<BIO> pem(
      BIO_new_mem_buf(authority_pem.data(), static_cast<int>(authority_pem.size())));
  while (const Owned<X509> each{PEM_read_bio_X509(pem.get(), nullptr, nullptr, nullptr)})
    X509_STORE_add_cert(store, each.get());
  ERR_clear_error();
  X509_VERIFY_PARAM_set_flags(SSL_get0_param(ssl_.get()), X509_V_FLAG_PARTIAL_CHAIN);
  Require(SSL_set1_host(ssl_.get(), name.c_str()) == 1, "a service's name is a host name");
  SSL_ctrl(ssl_.get(), SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name,
           const_cast<char*>(name.c_str()));
}

bool TlsSession::Decrypt(std::string_view received, std::string& plain) {
  BIO_write(SSL_get_rbio(ssl_.get()), received.data(), static_cast<int>(received.size()));
  std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> record;  // NOLINT(*-member-init)
  int size = 0;
  while ((size = SSL_read(ssl_.get(), record.data(), record.size())) > 0)
    plain.append(record.data(), size);
  if (SSL_get_error(ssl_.get(), size) == SSL_ERROR_WANT_READ) return true;
  ERR_clear_error();
  return false;
}

void TlsSession::Encrypt(std::string_view plain) {
  // OpenSSL copies each record to 8 bytes past the start of a page. A large text starts on a page
  // too, and AMD's Zen 4 copies 25 times slower across such a gap. A short first record widens it.
  constexpr size_t kPageBytes = 4096;
  const size_t first = plain.size() > kPageBytes ? 64 : 0;
  for (const std::string_view part : {plain.substr(0, first), plain.substr(first)}) {
    if (!part.empty() && SSL_write(ssl_.get(), part.data(), static_cast<int>(part.size())) <= 0)
      ERR_clear_error();
  }
}

void TlsSession::Close() {
  if (SSL_shutdown(ssl_.get()) < 0) ERR_clear_error();
}

void TlsSession::TakeOutput(std::string& out) {
  out.clear();
  out.swap(*output_);
}

bool TlsSession::is_established() const { return SSL_is_init_finished(ssl_.get()) == 1; }

bool TlsSession::speaks_http2() const {
  const unsigned char* name = nullptr;
  unsigned size = 0;
  SSL_get0_alpn_selected(ssl_.get(), &name, &size);
  return BytesAsText(name, size) == "h2";
}

bool TlsSession::has_certificate() const {
  return SSL_get0_peer_certificate(ssl_.get()) != nullptr;
}

TlsPeer TlsSession::peer() const {
  // Each of the cipher suites has the server show one.
  const X509* certificate = SSL_get0_peer_certificate(ssl_.get());
  TlsPeer peer{.is_signed_by_authority = SSL_get_verify_result(ssl_.get()) == X509_V_OK};
  for (std::string& name : NameParts(X509_get_subject_name(certificate), NID_commonName))
    peer.name = std::move(name);
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  Require(X509_digest(certificate, EVP_sha256(), digest.data(), nullptr) == 1, "OpenSSL can hash");
  for (const unsigned char byte : digest) peer.sha256 += fmt::format("{:02x}", byte);
  return peer;
}

std::shared_ptr<const User> TlsSession::user() const {
  const X509* certificate = SSL_get0_peer_certificate(ssl_.get());
  if (certificate == nullptr || SSL_get_verify_result(ssl_.get()) != X509_V_OK) return nullptr;
  const X509_NAME* subject = X509_get_subject_name(certificate);
  const std::vector<std::string> names = NameParts(subject, NID_commonName);
  if (names.empty()) return nullptr;
  return std::make_shared<User>(User{names.back(), NameParts(subject, NID_organizationName)});
}

}  // namespace muster
