#include "store/extend/webhooks.h"

#include "store/codec/json_text.h"
#include "store/codec/protobuf.h"
#include "store/extend/service_address.h"
#include "store/patch/patch.h"
#include "store/state/compiled.h"

namespace muster {
namespace {

using admission::MutatingWebhook;
using Form = AdmissionAttempt::Form;

template <typename Written>
struct Webhook {
  std::string id;
  Written written;
  MatchConditions conditions;
};

template <typename Configuration>
auto WebhooksOf(const ObjectPtr& stored) {
  using Webhooks = std::vector<Webhook<std::decay_t<decltype(Configuration().webhooks(0))>>>;
  return CompiledFrom<Webhooks>(stored, [&] {
    auto webhooks = std::make_shared<Webhooks>();
    std::vector<Cause> ignored;
    const auto configuration = Parse<Configuration>(stored->bytes);
    for (const auto& each : configuration.webhooks()) {
      webhooks->push_back(
          {Concat(stored->key, "/", each.name()), each,
           MatchConditions(each.match_conditions(), AdmissionAttempt::Variables(), Path(ignored))});
    }
    return webhooks;
  });
}

absl::Status Denial(std::string_view webhook, const Json& status) {
  const std::string& why =
      status["message"].text().empty() ? status["reason"].text() : status["message"].text();
  std::vector<Cause> causes;
  causes.reserve(status["details"]["causes"].items().size());
  for (const Json& cause : status["details"]["causes"].items())
    causes.push_back({cause["reason"].text(), cause["message"].text(), cause["field"].text()});
  const Json& about = status["details"];
  return ApiError(static_cast<int>(std::clamp<int64_t>(status["code"].integer(), 400, 599)),
                  status["reason"].text(),
                  Concat("admission webhook ", Quoted(webhook), " denied the request",
                         why.empty() ? " without explanation" : ": ", why),
                  {about["group"].text(), about["kind"].text(), about["name"].text()}, causes);
}

absl::Status InternalError(std::string_view message) {
  return ApiError(500, "InternalError", Concat("Internal error occurred: ", message));
}

Json ReviewOf(const Form& form, const Repeated<std::string>& versions) {
  Json review = Json::Object({{"kind", "AdmissionReview"},
                              {"apiVersion", Concat("admission.k8s.io/", ReviewVersion(versions))},
                              {"request", form.request}});
  review.Slot("request").Slot("object") = form.object;
  review.Slot("request").Slot("oldObject") = form.old;
  return review;
}

template <typename Written>
bool HasStrayPatch(const Json& response, const Written& written) {
  const std::string& type = response["patchType"].text();
  const bool has_patch = !response["patch"].text().empty();
  if (ReviewVersion(written.admission_review_versions()) != "v1") return false;
  return has_patch && std::is_same_v<Written, MutatingWebhook> ? type != "JSONPatch"
                                                               : has_patch || !type.empty();
}

// What a webhook that allowed the write said, and of which form of it.
struct Consent {
  const Form* form = nullptr;  // nullptr if it does not match, or was passed over.
  Json response;
};

template <typename Written>
absl::StatusOr<Consent> Ask(const Webhook<Written>& webhook, AdmissionAttempt& attempt) {
  const Written& written = webhook.written;
  const ExtensionSession& session = attempt.session();
  const Resource* version = nullptr;
  for (const std::string_view policy :
       {std::string_view("Exact"), std::string_view(written.match_policy())}) {
    for (const auto& rule : written.rules())
      version = version != nullptr ? version : attempt.Match(rule, policy);
  }
  if (version == nullptr ||
      !attempt.IsSelected(written.namespace_selector(), written.object_selector()))
    return Consent();
  ASSIGN_OR_RETURN(const Form* form, attempt.As(*version));
  const bool may_fail = written.failure_policy() == "Ignore";
  const absl::StatusOr<bool> applies =
      written.match_conditions().empty() ? true : webhook.conditions.Hold(attempt.ValuesOf(*form));
  if (!applies.ok() && !may_fail)
    return Forbidden(session.request.resource->About(attempt.name()), MessageOf(applies.status()));
  if (!applies.value_or(false)) return Consent();

  absl::StatusOr<HttpPool::Request> request =
      RequestTo(written.client_config(), session.context.state(),
                session.dialogue != nullptr ? session.dialogue->seed() : 0,
                std::chrono::seconds(written.timeout_seconds()));
  if (absl::IsUnimplemented(request.status())) {
    session.context.Warn(Concat("webhook ", Quoted(written.name()),
                                " was passed over: ", MessageOf(request.status())));
    return Consent();
  }
  if (request.ok() && session.dialogue == nullptr) return AwaitingWebhooks();
  std::optional<absl::StatusOr<Json>> response =
      request.ok() ? session.dialogue->Ask(webhook.id, *std::move(request),
                                           ReviewOf(*form, written.admission_review_versions()))
                   : request.status();
  if (!response) return AwaitingWebhooks();
  if (response->ok() && HasStrayPatch(**response, written))
    response = Failure("its patch is not allowed, or does not come with the patchType JSONPatch");
  if (!response->ok()) {
    if (may_fail && !absl::IsResourceExhausted(response->status())) return Consent();
    return InternalError(Concat("failed calling webhook ", Quoted(written.name()), ": ",
                                MessageOf(response->status())));
  }
  for (const Json& warning : (**response)["warnings"].items()) session.context.Warn(warning.text());
  if (!(**response)["allowed"].boolean()) return Denial(written.name(), (**response)["status"]);
  return Consent{form, **std::move(response)};
}

absl::Status ApplyPatch(const Consent& consent, AdmissionAttempt& attempt) {
  ASSIGN_OR_RETURN(const Json patch,
                   ParseJson(FromBase64(consent.response["patch"].text()).value_or("")));
  if (patch.is_null() || patch == Json(Json::Array())) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Json patched, JsonPatch(consent.form->object, patch));
  return attempt.Replace(*consent.form, patched);
}

// Returns whether the webhook was called.
absl::StatusOr<bool> Mutate(const Webhook<MutatingWebhook>& webhook, AdmissionAttempt& attempt) {
  ASSIGN_OR_RETURN(const Consent consent, Ask(webhook, attempt));
  if (consent.response["patch"].text().empty()) return consent.form != nullptr;
  const absl::Status status = ApplyPatch(consent, attempt);
  if (status.ok()) return true;
  return IsAwaitingWebhooks(status)
             ? status
             : InternalError(Concat("the patch of admission webhook ",
                                    Quoted(webhook.written.name()),
                                    " cannot be applied: ", MessageOf(status)));
}

}  // namespace

absl::Status AskMutatingWebhooks(AdmissionAttempt& attempt) {
  struct Repeat {
    std::shared_ptr<const Webhook<MutatingWebhook>> webhook;
    std::string object;  // As it left it.
  };
  std::vector<Repeat> repeats;
  for (const ObjectPtr& stored :
       attempt.session().context.state().List(Concat(kMutatingWebhooks, "/"))) {
    const auto webhooks = WebhooksOf<admission::MutatingWebhookConfiguration>(stored);
    for (const Webhook<MutatingWebhook>& webhook : *webhooks) {
      ASSIGN_OR_RETURN(const bool was_called, Mutate(webhook, attempt));
      if (was_called && webhook.written.reinvocation_policy() == "IfNeeded")
        repeats.push_back({{webhooks, &webhook}, attempt.object()});
    }
  }
  for (const auto& [webhook, object] : repeats) {
    if (object != attempt.object()) RETURN_IF_ERROR(Mutate(*webhook, attempt).status());
  }
  return absl::OkStatus();
}

absl::Status AskValidatingWebhooks(AdmissionAttempt& attempt) {
  absl::Status refusal;
  bool awaits = false;
  for (const ObjectPtr& stored :
       attempt.session().context.state().List(Concat(kValidatingWebhooks, "/"))) {
    const auto webhooks = WebhooksOf<admission::ValidatingWebhookConfiguration>(stored);
    for (const auto& webhook : *webhooks) {
      const absl::Status status = Ask(webhook, attempt).status();
      IsAwaitingWebhooks(status) ? void(awaits = true) : refusal.Update(status);
    }
  }
  return awaits ? AwaitingWebhooks() : refusal;
}

}  // namespace muster
