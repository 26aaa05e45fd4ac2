#include "controller/minion/cloud/gce_assertion.h"

#include <absl/strings/escaping.h>
#include <openssl/pem.h>

#include <memory>

#include "store/base/text.h"
#include "store/base/time.h"
#include "store/codec/json_text.h"

namespace muster {

absl::StatusOr<std::string> SignAssertion(const Json& account) {
  const int64_t now =
      std::chrono::floor<std::chrono::seconds>(WallNow()).time_since_epoch().count();
  const Json header =
      Json::Object({{"alg", "RS256"}, {"typ", "JWT"}, {"kid", account["private_key_id"]}});
  const Json claims = Json::Object({{"iss", account["client_email"]},
                                    {"aud", kGoogleTokenUrl},
                                    {"iat", now},
                                    {"exp", now + 3600},
                                    {"scope", "https://www.googleapis.com/auth/compute.readonly"}});
  const std::string text = Concat(absl::WebSafeBase64Escape(ToText(header)), ".",
                                  absl::WebSafeBase64Escape(ToText(claims)));

  const std::unique_ptr<BIO, decltype(&BIO_free)> pem(
      BIO_new_mem_buf(account["private_key"].text().c_str(), -1), BIO_free);
  std::string no_password;  // Or OpenSSL would ask at the terminal.
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      PEM_read_bio_PrivateKey(pem.get(), nullptr, nullptr, no_password.data()), EVP_PKEY_free);
  if (key == nullptr || EVP_PKEY_is_a(key.get(), "RSA") == 0)
    return Failure("its private_key is not an RSA key in PEM");
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(),
                                                                        EVP_MD_CTX_free);
  size_t size = EVP_PKEY_get_size(key.get());
  std::string signature(size, '\0');
  if (EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, key.get()) != 1 ||
      EVP_DigestSign(context.get(), reinterpret_cast<unsigned char*>(signature.data()), &size,
                     reinterpret_cast<const unsigned char*>(text.data()), text.size()) != 1)
    return Failure("its private_key cannot sign");
  return Concat(text, ".", absl::WebSafeBase64Escape(signature));
}

}  // namespace muster
