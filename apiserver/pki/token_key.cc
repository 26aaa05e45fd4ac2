#include "apiserver/pki/token_key.h"

#include <absl/strings/escaping.h>
#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>

#include "store/base/files.h"
#include "store/base/text.h"
#include "store/codec/json_text.h"

namespace muster {
namespace {

constexpr int kNumberBytes = 32;

using Digest = std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)>;
using Signature = std::unique_ptr<ECDSA_SIG, decltype(&ECDSA_SIG_free)>;

const unsigned char* Bytes(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

std::string Encode(std::string_view bytes) {
  return absl::WebSafeBase64Escape({bytes.data(), bytes.size()});
}

// Returns nothing for what is not base64.
std::string Decode(std::string_view text) {
  std::string bytes;
  return absl::WebSafeBase64Unescape({text.data(), text.size()}, &bytes) ? bytes : "";
}

std::string FixedWidth(const BIGNUM* number) {
  std::array<unsigned char, kNumberBytes> bytes{};
  BN_bn2binpad(number, bytes.data(), kNumberBytes);
  return std::string(BytesAsText(bytes.data(), bytes.size()));
}

std::string Coordinate(const EVP_PKEY* key, const char* name) {
  BIGNUM* number = nullptr;
  Require(EVP_PKEY_get_bn_param(key, name, &number) == 1, "the token key is on a curve");
  std::string bytes = FixedWidth(number);
  BN_free(number);
  return bytes;
}

}  // namespace

absl::StatusOr<TokenKey> TokenKey::LoadOrCreate(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / "accounts.key";
  if (std::error_code error; !std::filesystem::exists(path, error))
    RETURN_IF_ERROR(ReplaceFile(path, Credentials{.key = NewKey()}.KeyPem()));
  ASSIGN_OR_RETURN(const std::string pem, ReadFile(path));
  Owned<EVP_PKEY> key = KeyFromPem(pem);
  if (key == nullptr || EVP_PKEY_is_a(key.get(), "EC") != 1 ||
      EVP_PKEY_get_bits(key.get()) != kNumberBytes * 8)
    return Failure("{} is not a P-256 private key", path.string());
  return TokenKey(std::move(key));
}

TokenKey::TokenKey(Owned<EVP_PKEY> key) : key_(std::move(key)) {
  const std::string x = Coordinate(key_.get(), OSSL_PKEY_PARAM_EC_PUB_X);
  const std::string y = Coordinate(key_.get(), OSSL_PKEY_PARAM_EC_PUB_Y);
  std::array<unsigned char, SHA256_DIGEST_LENGTH> hash{};
  SHA256(Bytes(x), x.size(), hash.data());
  const std::string id = Encode(BytesAsText(hash.data(), hash.size()));
  public_key_ = Json::Object({{"use", "sig"},
                              {"kty", "EC"},
                              {"kid", id},
                              {"crv", "P-256"},
                              {"alg", "ES256"},
                              {"x", Encode(x)},
                              {"y", Encode(y)}});
  header_ = Encode(ToText(Json::Object({{"alg", "ES256"}, {"kid", id}})));
}

// OpenSSL's signatures are in DER, and a token's are the two numbers side by side.
std::string TokenKey::Sign(const Json& claims) const {
  const std::string text = Concat(header_, ".", Encode(ToText(claims)));
  const Digest digest(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  std::vector<unsigned char> der(EVP_PKEY_get_size(key_.get()));
  size_t size = der.size();
  Require(EVP_DigestSignInit(digest.get(), nullptr, EVP_sha256(), nullptr, key_.get()) == 1 &&
              EVP_DigestSign(digest.get(), der.data(), &size, Bytes(text), text.size()) == 1,
          "OpenSSL can sign");
  const unsigned char* next = der.data();
  const Signature signature(d2i_ECDSA_SIG(nullptr, &next, static_cast<int>(size)), ECDSA_SIG_free);
  return Concat(text, ".",
                Encode(FixedWidth(ECDSA_SIG_get0_r(signature.get())) +
                       FixedWidth(ECDSA_SIG_get0_s(signature.get()))));
}

std::shared_ptr<const Json> TokenKey::Verify(std::string_view token) const {
  constexpr size_t kMostRemembered = 4096;
  constexpr size_t kLongestRemembered = 4096;
  {
    const std::scoped_lock lock(memory_->mutex);
    if (const auto at = memory_->claims.find(token); at != memory_->claims.end()) return at->second;
  }
  std::optional<Json> checked = Check(token);
  if (!checked) return nullptr;
  auto claims = std::make_shared<const Json>(*std::move(checked));
  const std::scoped_lock lock(memory_->mutex);
  if (memory_->claims.size() >= kMostRemembered) memory_->claims.clear();
  if (token.size() <= kLongestRemembered) memory_->claims[token] = claims;
  return claims;
}

std::optional<Json> TokenKey::Check(std::string_view token) const {
  const auto [header, rest] = Cut(token, '.');
  const auto [payload, signature_text] = Cut(rest, '.');
  const std::string numbers = Decode(signature_text);
  if (header != header_ || numbers.size() != size_t{2} * kNumberBytes) return std::nullopt;
  const Signature signature(ECDSA_SIG_new(), ECDSA_SIG_free);
  ECDSA_SIG_set0(signature.get(), BN_bin2bn(Bytes(numbers), kNumberBytes, nullptr),
                 BN_bin2bn(Bytes(numbers) + kNumberBytes, kNumberBytes, nullptr));
  std::vector<unsigned char> der(EVP_PKEY_get_size(key_.get()));
  unsigned char* next = der.data();
  const int size = i2d_ECDSA_SIG(signature.get(), &next);
  const Digest digest(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  if (EVP_DigestVerifyInit(digest.get(), nullptr, EVP_sha256(), nullptr, key_.get()) != 1 ||
      EVP_DigestVerify(digest.get(), der.data(), size, Bytes(token),
                       header.size() + 1 + payload.size()) != 1) {
    ERR_clear_error();  // Or TLS on this thread would take it for its own.
    return std::nullopt;
  }
  absl::StatusOr<Json> claims = ParseJson(Decode(payload));
  return claims.ok() ? std::optional(*std::move(claims)) : std::nullopt;
}

}  // namespace muster
