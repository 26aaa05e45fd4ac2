// A sealed batch is a nonce, a tag, and AES-256-GCM of Zstandard of three fields for each event.
#include "store/replica/sealer.h"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <zstd.h>

#include "store/base/text.h"
#include "store/log/record.h"
#include "store/state/index.h"

namespace muster {
namespace {

constexpr int kNonceBytes = 12;
constexpr int kTagBytes = 16;
constexpr int kFrontBytes = kNonceBytes + kTagBytes;

// The last is there only for a Secret, whose record lacks its values.
enum FieldNumber : uint8_t { kRevision = 1, kRecord, kWholeObject };

unsigned char* Bytes(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

std::array<unsigned char, SHA256_DIGEST_LENGTH> Derive(std::string_view purpose,
                                                       std::string_view secret) {
  std::string input = Concat(purpose, secret);
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(Bytes(input), input.size(), digest.data());
  return digest;
}

// Works in place, and returns whether the tag was right.
bool Crypt(const unsigned char* key, bool encrypts, std::string& sealed) {
  const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> owner(EVP_CIPHER_CTX_new(),
                                                                              EVP_CIPHER_CTX_free);
  EVP_CIPHER_CTX* cipher = owner.get();
  unsigned char* tag = Bytes(sealed) + kNonceBytes;
  unsigned char* text = Bytes(sealed) + kFrontBytes;
  int size = 0;
  return EVP_CipherInit(cipher, EVP_aes_256_gcm(), key, Bytes(sealed), encrypts ? 1 : 0) == 1 &&
         EVP_CipherUpdate(cipher, text, &size, text,
                          static_cast<int>(sealed.size() - kFrontBytes)) == 1 &&
         (encrypts || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_SET_TAG, kTagBytes, tag) == 1) &&
         EVP_CipherFinal_ex(cipher, text + size, &size) == 1 &&
         (!encrypts || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_GET_TAG, kTagBytes, tag) == 1);
}

}  // namespace

Sealer::Sealer(std::string_view secret)
    : key_(Derive("muster batches", secret)),
      fingerprint_(fmt::format(
          "{:02x}", fmt::join(std::span(Derive("muster name", secret).data(), 8), ""))) {}

std::string Sealer::Seal(std::span<const Event> events) const {
  std::string plain;
  std::string record;
  {
    Appender out(plain);
    for (const Event& event : events) {
      EncodeRecord(event, {}, record);
      AddIntegerField(out, kRevision, event.revision());
      AddBytesField(out, kRecord, record);
      if (event.object->Is(kSecrets)) AddBytesField(out, kWholeObject, event.object->bytes);
    }
  }
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> kCompressor(
      ZSTD_createCCtx(), ZSTD_freeCCtx);
  std::string sealed(kFrontBytes + ZSTD_compressBound(plain.size()), '\0');
  const size_t size = ZSTD_compressCCtx(kCompressor.get(), sealed.data() + kFrontBytes,
                                        sealed.size() - kFrontBytes, plain.data(), plain.size(), 1);
  Require(ZSTD_isError(size) == 0, "a batch compresses");
  sealed.resize(kFrontBytes + size);
  Require(RAND_bytes(Bytes(sealed), kNonceBytes) == 1 && Crypt(key_.data(), true, sealed),
          "a batch is encrypted");
  return sealed;
}

absl::StatusOr<std::vector<Event>> Sealer::Unseal(std::string sealed) const {
  if (sealed.size() < kFrontBytes || !Crypt(key_.data(), false, sealed))
    return absl::DataLossError("etcd holds a batch that this cluster's keys did not seal");
  const std::string_view packed = std::string_view(sealed).substr(kFrontBytes);
  std::string plain(ZSTD_getFrameContentSize(packed.data(), packed.size()), '\0');
  Require(ZSTD_decompress(plain.data(), plain.size(), packed.data(), packed.size()) == plain.size(),
          "what was sealed unpacks");
  std::vector<Event> events;
  Revision revision = 0;
  for (const WireField& field : WireFields(plain)) {
    if (field.number == kRevision) {
      revision = static_cast<Revision>(field.integer);
    } else if (field.number == kRecord) {
      ASSIGN_OR_RETURN(events.emplace_back(), DecodeRecord(revision, field.bytes));
    } else if (field.number == kWholeObject) {
      ObjectPtr& object = events.back().object;
      object = std::make_shared<Object>(object->key, std::string(field.bytes), revision);
    }
  }
  return events;
}

}  // namespace muster
