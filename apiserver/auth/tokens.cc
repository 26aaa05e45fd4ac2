#include "apiserver/auth/tokens.h"

#include "store/base/random.h"
#include "store/codec/protobuf.h"
#include "store/schema/proto/meta_v1.pb.h"
#include "store/state/index.h"
#include "store/value/timestamp.h"

namespace muster {
namespace {

constexpr std::string_view kOwnClaims = "kubernetes.io";
constexpr Duration kLeeway = std::chrono::minutes(1);

int64_t Seconds(WallTime time) {
  return std::chrono::floor<std::chrono::seconds>(time.time_since_epoch()).count();
}

Json Reference(const Object& object) {
  return Json::Object({{"name", object.name()}, {"uid", object.metadata().uid()}});
}

// `kind` is the claim's name, from which that of the resource follows.
absl::Status CheckAlive(const State& state, const Json& claims, std::string_view kind) {
  const Json& reference = claims[kind];
  const std::string_view namespace_name =
      kind == "node" ? std::string_view() : claims["namespace"].text();
  const ObjectPtr& object =
      state.Find(Key{Concat(kind, "s"), namespace_name, reference["name"].text()}.ToString());
  if (object != nullptr && object->metadata().uid() == reference["uid"].text() &&
      (!object->metadata().is_terminating() ||
       TimeOf(Parse<metav1::ObjectMeta>(object->metadata().bytes()).deletion_timestamp()) +
               kLeeway >
           WallNow()))
    return absl::OkStatus();
  return Failure("service account token has been invalidated: its {} is gone", kind);
}

User UserOf(const Json& claims) {
  const Json& own = claims[kOwnClaims];
  User user{claims["sub"].text(), AccountGroups(own["namespace"].text()),
            own["serviceaccount"]["uid"].text()};
  user.groups.emplace_back(kAuthenticatedGroup);
  const auto add = [&](std::string_view name, const std::string& value) {
    if (!value.empty()) user.extra[Concat("authentication.kubernetes.io/", name)] = {value};
  };
  add("credential-id", "JTI=" + claims["jti"].text());
  for (const std::string_view kind : {"pod", "node"}) {
    for (const std::string_view part : {"name", "uid"})
      add(Concat(kind, "-", part), own[kind][part].text());
  }
  return user;
}

}  // namespace

std::string IssueToken(const TokenKey& key, const State& state, const Object& account,
                       const TokenTerms& terms) {
  const std::string_view namespace_name = account.metadata().namespace_name();
  Json own = Json::Object({{"namespace", namespace_name}, {"serviceaccount", Reference(account)}});
  if (terms.bound != nullptr) {
    const std::string_view resource = Key::Parse(terms.bound->key).resource;
    own.Slot(resource.substr(0, resource.size() - 1)) = Reference(*terms.bound);
    if (const auto name = resource == kPods ? NodeOfPod(terms.bound->bytes) : ""; !name.empty()) {
      const ObjectPtr& node = state.Find(Key{kNodes, "", name}.ToString());
      own.Slot("node") = node != nullptr ? Reference(*node) : Json::Object({{"name", name}});
    }
  }
  const int64_t now = Seconds(WallNow());
  Json claims =
      Json::Object({{"iss", kIssuer},
                    {"sub", Concat(kServiceAccountPrefix, namespace_name, ":", account.name())},
                    {"aud", Json::List(terms.audiences)},
                    {"iat", now},
                    {"nbf", now},
                    {"jti", Random().Uid()},
                    {std::string(kOwnClaims), std::move(own)}});
  if (terms.expires) claims.Slot("exp") = Seconds(*terms.expires);
  return key.Sign(claims);
}

absl::StatusOr<Bearer> CheckToken(const TokenKey& key, const State& state, std::string_view token,
                                  const std::vector<std::string>& audiences) {
  const std::shared_ptr<const Json> claims = key.Verify(token);
  if (claims == nullptr) return Failure("invalid bearer token");
  if (const Json* expires = claims->Find("exp");
      expires != nullptr && expires->integer() < Seconds(WallNow() - kLeeway))
    return Failure("service account token has expired");
  Bearer bearer{UserOf(*claims)};
  for (const std::string& audience : audiences) {
    if (Contains((*claims)["aud"].items(), Json(audience))) bearer.audiences.push_back(audience);
  }
  if (bearer.audiences.empty()) return Failure("the token is meant for another audience");
  const Json& own = (*claims)[kOwnClaims];
  RETURN_IF_ERROR(CheckAlive(state, own, "serviceaccount"));
  // Only the first counts: beside a pod, the node is just for information.
  for (const std::string_view kind : {"pod", "secret", "node"}) {
    if (own.Find(kind) == nullptr) continue;
    RETURN_IF_ERROR(CheckAlive(state, own, kind));
    break;
  }
  return bearer;
}

std::optional<Json> DescribeIssuer(const TokenKey& key, std::string_view path) {
  constexpr std::string_view kKeysPath = "/openid/v1/jwks";
  if (path == kKeysPath) return Json::Object({{"keys", Json::Array(1, key.public_key())}});
  if (path != "/.well-known/openid-configuration") return std::nullopt;
  return Json::Object({{"issuer", kIssuer},
                       {"jwks_uri", Concat(kIssuer, kKeysPath)},
                       {"response_types_supported", Json::Array(1, "id_token")},
                       {"subject_types_supported", Json::Array(1, "public")},
                       {"id_token_signing_alg_values_supported", Json::Array(1, "ES256")}});
}

}  // namespace muster
