#include "apiserver/auth/reviews.h"

#include "apiserver/auth/tokens.h"
#include "store/access/access.h"
#include "store/codec/protobuf.h"
#include "store/schema/proto/authentication_v1.pb.h"
#include "store/schema/proto/authorization_v1.pb.h"
#include "store/schema/proto/rbac_v1.pb.h"
#include "store/state/index.h"
#include "store/value/timestamp.h"

namespace muster {
namespace {

namespace authn = authenticationv1;
namespace authz = authorizationv1;

struct Question {
  absl::Status Refuse(const std::vector<Cause>& causes) const {
    return Invalid(
        {Cut(request.type_meta().api_version, '/').first, request.type().name, request.name},
        causes);
  }
  absl::Status Refuse(std::string_view field, std::string_view why) const {
    return Refuse({{"FieldValueInvalid", Concat("Invalid value: ", why), std::string(field)}});
  }

  const Request& request;
  const State& state;
  const TokenKey& key;
};

void Describe(const User& user, authn::UserInfo& info) {
  info.set_username(user.name);
  info.set_uid(user.uid);
  info.mutable_groups()->Assign(user.groups.begin(), user.groups.end());
  for (const auto& [key, values] : user.extra) {
    authn::ExtraValueEntry& entry = *info.add_extra();
    entry.set_key(key);
    entry.mutable_value()->mutable_items()->Assign(values.begin(), values.end());
  }
}

template <typename Spec>
std::vector<std::string> AudiencesOf(const Spec& spec) {
  if (spec.audiences().empty()) return TokenTerms().audiences;
  return {spec.audiences().begin(), spec.audiences().end()};
}

absl::StatusOr<ObjectPtr> FindBound(const Question& question,
                                    const authn::BoundObjectReference& reference) {
  if (!IsOneOf(reference.kind(), {"Pod", "Secret", "Node"}))
    return BadInput("cannot bind token to object of type {}", Quoted(reference.kind()));
  const Request& request = question.request;
  const Resource& resource = *FindKind("v1", reference.kind());
  const std::string namespace_name = resource.is_namespaced ? request.namespace_name : "";
  const ObjectPtr& bound =
      question.state.Find(Key{resource.storage_name, namespace_name, reference.name()}.ToString());
  if (bound == nullptr) return NotFound(resource.About(reference.name()));
  if (!IsOneOf(reference.uid(), {"", bound->metadata().uid()}))
    return Conflict(resource.About(reference.name()), "the UID in the reference is not its UID");
  if (reference.kind() == "Pod" &&
      ToTree(*resource.type, bound->bytes)["spec"]["serviceAccountName"].text() != request.name)
    return BadInput("cannot bind a token for {} to a pod of another account", Quoted(request.name));
  return bound;
}

absl::Status Answer(const Question& question, authn::TokenRequest& asked) {
  constexpr int64_t kDefaultSeconds = 3600;
  constexpr int64_t kFewestSeconds = 600;
  constexpr int64_t kMostSeconds = int64_t{1} << 32;
  const Request& request = question.request;
  const ObjectPtr& account = question.state.Find(request.key().ToString());
  if (account == nullptr) return NotFound(request.resource->About(request.name));
  authn::TokenRequestSpec& spec = *asked.mutable_spec();
  if (!spec.has_expiration_seconds()) spec.set_expiration_seconds(kDefaultSeconds);
  if (spec.expiration_seconds() < kFewestSeconds || spec.expiration_seconds() > kMostSeconds)
    return question.Refuse("spec.expirationSeconds",
                           "may not specify a duration less than 10 minutes or over 2^32 seconds");
  ObjectPtr bound;
  if (spec.has_bound_object_ref()) {
    ASSIGN_OR_RETURN(bound, FindBound(question, spec.bound_object_ref()));
    spec.mutable_bound_object_ref()->set_uid(std::string(bound->metadata().uid()));
  }
  if (const std::string_view node = request.user->node();
      !node.empty() && (spec.bound_object_ref().kind() != "Pod" || NodeOfPod(bound->bytes) != node))
    return Forbidden(request.resource->About(request.name),
                     "a node may only request tokens that are bound to its own pods");
  const TokenTerms terms{AudiencesOf(spec),
                         WallNow() + std::chrono::seconds(spec.expiration_seconds()), bound.get()};
  spec.mutable_audiences()->Assign(terms.audiences.begin(), terms.audiences.end());
  asked.mutable_metadata()->set_name(request.name);
  asked.mutable_metadata()->set_namespace_(request.namespace_name);
  SetTime(asked.mutable_metadata()->mutable_creation_timestamp(), WallNow());
  asked.mutable_status()->set_token(IssueToken(question.key, question.state, *account, terms));
  SetTime(asked.mutable_status()->mutable_expiration_timestamp(), *terms.expires);
  return absl::OkStatus();
}

absl::Status Answer(const Question& question, authn::TokenReview& review) {
  if (review.spec().token().empty())
    return BadInput("token is required for TokenReview in authentication");
  const absl::StatusOr<Bearer> bearer =
      CheckToken(question.key, question.state, review.spec().token(), AudiencesOf(review.spec()));
  authn::TokenReviewStatus& status = *review.mutable_status();
  status.set_authenticated(bearer.ok());
  status.set_error(std::string(MessageOf(bearer.status())));
  if (bearer.ok()) {
    Describe(bearer->user, *status.mutable_user());
    status.mutable_audiences()->Assign(bearer->audiences.begin(), bearer->audiences.end());
  }
  return absl::OkStatus();
}

absl::Status Answer(const Question& question, authn::SelfSubjectReview& review) {
  SetTime(review.mutable_metadata()->mutable_creation_timestamp(), WallNow());
  Describe(*question.request.user, *review.mutable_status()->mutable_user_info());
  return absl::OkStatus();
}

template <typename AccessReview>
absl::Status Decide(const Question& question, const User& user, AccessReview& review) {
  const auto& spec = review.spec();
  std::vector<Cause> causes;
  const Path at(causes);
  if (spec.has_resource_attributes() == spec.has_non_resource_attributes())
    at["spec"][spec.has_resource_attributes() ? "nonResourceAttributes" : "resourceAttributes"]
        .Invalid("exactly one of nonResourceAttributes or resourceAttributes must be specified");
  if (user.name.empty() && user.groups.empty())
    at["spec"]["user"].Invalid("at least one of user or group must be specified");
  if (!review.metadata().name().empty() || !review.metadata().labels().empty() ||
      !review.metadata().annotations().empty())
    at["metadata"].Invalid("must be empty");
  if (!causes.empty()) return question.Refuse(causes);
  const authz::ResourceAttributes& about = spec.resource_attributes();
  review.mutable_status()->set_allowed(
      Allows(question.state, user,
             {.verb = spec.has_resource_attributes() ? about.verb()
                                                     : spec.non_resource_attributes().verb(),
              .group = about.group(),
              .resource = about.resource(),
              .subresource = about.subresource(),
              .namespace_name = about.namespace_(),
              .name = about.name(),
              .path = spec.non_resource_attributes().path()}));
  return absl::OkStatus();
}

User SubjectOf(const authz::SubjectAccessReviewSpec& spec) {
  return {spec.user(), {spec.groups().begin(), spec.groups().end()}};
}

absl::Status Answer(const Question& question, authz::SubjectAccessReview& review) {
  return Decide(question, SubjectOf(review.spec()), review);
}

absl::Status Answer(const Question& question, authz::SelfSubjectAccessReview& review) {
  return Decide(question, *question.request.user, review);
}

absl::Status Answer(const Question& question, authz::LocalSubjectAccessReview& review) {
  review.mutable_metadata()->set_namespace_(question.request.namespace_name);
  if (review.spec().has_non_resource_attributes())
    return question.Refuse("spec.nonResourceAttributes", "disallowed on this kind of request");
  if (review.spec().has_resource_attributes() &&
      review.spec().resource_attributes().namespace_() != question.request.namespace_name)
    return question.Refuse("spec.resourceAttributes.namespace", "must match metadata.namespace");
  return Decide(question, SubjectOf(review.spec()), review);
}

absl::Status Answer(const Question& question, authz::SelfSubjectRulesReview& review) {
  if (review.spec().namespace_().empty()) return BadInput("no namespace on request");
  authz::SubjectRulesReviewStatus& status = *review.mutable_status();
  const User& user = *question.request.user;
  status.set_incomplete(!user.node().empty());  // A kubelet's rights are not rules.
  AnyRuleOf(question.state, user, review.spec().namespace_(), [&](std::string_view bytes) {
    const auto rule = Parse<rbacv1::PolicyRule>(bytes);
    if (rule.non_resource_urls().empty()) {
      *status.add_resource_rules() = Parse<authz::ResourceRule>(bytes);  // The fields are the same.
    } else {
      authz::NonResourceRule& shown = *status.add_non_resource_rules();
      *shown.mutable_verbs() = rule.verbs();
      *shown.mutable_non_resource_urls() = rule.non_resource_urls();
    }
    return false;
  });
  return absl::OkStatus();
}

template <typename T, typename... Others>
absl::StatusOr<std::string> AnswerAs(const Question& question) {
  if constexpr (sizeof...(Others) > 0) {
    if (&question.request.type() != &TypeOf<T>()) return AnswerAs<Others...>(question);
  }
  auto message = Parse<T>(question.request.body);
  message.clear_status();
  RETURN_IF_ERROR(Answer(question, message));
  return message.SerializeAsString();
}

}  // namespace

absl::StatusOr<std::string> Review(const Request& request, const State& state,
                                   const TokenKey& key) {
  return AnswerAs<authn::TokenRequest, authn::TokenReview, authn::SelfSubjectReview,
                  authz::SubjectAccessReview, authz::SelfSubjectAccessReview,
                  authz::LocalSubjectAccessReview, authz::SelfSubjectRulesReview>(
      {request, state, key});
}

}  // namespace muster
