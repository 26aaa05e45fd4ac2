#include "store/extend/attempt.h"

#include "store/access/access.h"
#include "store/cel/kubernetes/condition.h"
#include "store/cel/kubernetes/library.h"
#include "store/cel/kubernetes/objects.h"
#include "store/codec/protobuf.h"
#include "store/custom/custom_resource.h"
#include "store/extend/controller_users.h"
#include "store/extend/conversion.h"
#include "store/state/index.h"
#include "store/value/api_version.h"
#include "store/value/selector.h"

namespace muster {
namespace {

using cel::TypePtr;

TypePtr Record(const char* name, std::vector<std::pair<std::string_view, TypePtr>> fields) {
  return cel::Type::Object(name, [fields = std::move(fields)](std::string_view wanted) {
    const auto found =
        std::ranges::find(fields, wanted, [](const auto& each) { return each.first; });
    return found != fields.end() ? found->second : nullptr;
  });
}

TypePtr RequestType() {
  const TypePtr text = cel::Type::Named("string");
  const TypePtr kind = Record("kind", {{"group", text}, {"version", text}, {"kind", text}});
  const TypePtr resource =
      Record("resource", {{"group", text}, {"version", text}, {"resource", text}});
  const TypePtr user = Record("user", {{"username", text},
                                       {"uid", text},
                                       {"groups", cel::Type::Named("list(string)")},
                                       {"extra", cel::Type::Named("map(string,list(string))")}});
  return Record("request", {{"kind", kind},
                            {"resource", resource},
                            {"subResource", text},
                            {"requestKind", kind},
                            {"requestResource", resource},
                            {"requestSubResource", text},
                            {"name", text},
                            {"namespace", text},
                            {"operation", text},
                            {"userInfo", user},
                            {"dryRun", cel::Type::Named("bool")},
                            {"options", cel::Type::Named("dyn")}});
}

bool Covers(const Repeated<std::string>& list, std::string_view item) {
  return Contains(list, item) || Contains(list, "*");
}

Json Triple(std::string_view api_version, const char* key, std::string_view value) {
  return Json::Object({{"group", Has(api_version, "/") ? Cut(api_version, '/').first : ""},
                       {"version", VersionOf(api_version)},
                       {key, value}});
}

Json Describe(const User& user) {
  Json info = Json::Object({{"username", user.name}, {"groups", Json::List(user.groups)}});
  if (!user.uid.empty()) info.Slot("uid") = user.uid;
  for (const auto& [key, values] : user.extra) info.Slot("extra").Slot(key) = Json::List(values);
  return info;
}

Json OptionsOf(const ExtensionSession& session, std::string_view operation) {
  const Request& request = session.request;
  if (operation == "CONNECT") return {};
  const bool deletes = operation == "DELETE";
  Json options = Json::Object({{"apiVersion", "meta.k8s.io/v1"},
                               {"kind", deletes                 ? "DeleteOptions"
                                        : operation == "CREATE" ? "CreateOptions"
                                                                : "UpdateOptions"}});
  if (session.is_dry_run) options.Slot("dryRun") = Json::Array{"All"};
  if (!deletes && !request.manager.empty()) options.Slot("fieldManager") = request.manager;
  const DeleteOptions& deletion = request.deletion;
  if (deletion.grace_seconds) options.Slot("gracePeriodSeconds") = *deletion.grace_seconds;
  if (deletion.propagation != Propagation::kDefault) {
    options.Slot("propagationPolicy") = deletion.propagation == Propagation::kOrphan ? "Orphan"
                                        : deletion.propagation == Propagation::kBackground
                                            ? "Background"
                                            : "Foreground";
  }
  return options;
}

bool HasLabels(const Selector& selector, std::string_view object) {
  return selector.MatchesWith(
      [&](std::string_view key) { return MetadataView(object).Label(key); });
}

}  // namespace

std::vector<cel::Variable> AdmissionAttempt::Variables() {
  static const TypePtr kRequest = RequestType();
  const TypePtr any = cel::Type::Named("dyn");
  return {{"object", any},
          {"oldObject", any},
          {"request", kRequest},
          {"authorizer", cel::Type::Named("Authorizer")},
          {"authorizer.requestResource", cel::Type::Named("ResourceCheck")}};
}

AdmissionAttempt::AdmissionAttempt(const ExtensionSession& session, std::string_view operation,
                                   std::string object, std::string old)
    : session_(session),
      request_(session.request),
      operation_(operation),
      object_(std::move(object)),
      old_(std::move(old)) {}

std::string_view AdmissionAttempt::name() const {
  return request_.name.empty() ? MetadataView(object_).name() : request_.name;
}

std::string_view AdmissionAttempt::subresource() const {
  return request_.subresource != nullptr ? request_.subresource->name : "";
}

bool AdmissionAttempt::Names(const admission::Rule& rule, const Resource& resource) const {
  return Covers(rule.api_groups(), resource.group) && Covers(rule.api_versions(), resource.version);
}

const Resource* AdmissionAttempt::Match(const admission::RuleWithOperations& rule,
                                        std::string_view match_policy) {
  const Resource& own = *request_.resource;
  const auto is_named = [&](std::string_view each) {
    const auto [resource, part] = Cut(each, '/');
    return IsOneOf(resource, {"*", own.plural}) && IsOneOf(part, {"*", subresource()});
  };
  if (!Covers(rule.operations(), operation_) ||
      std::ranges::none_of(rule.rule().resources(), is_named) ||
      !IsOneOf(rule.rule().scope(), {"", "*", own.is_namespaced ? "Namespaced" : "Cluster"}))
    return nullptr;
  if (Names(rule.rule(), own)) return &own;
  if (match_policy == "Exact" ||
      (own.custom == nullptr && !IsOneOf(own.plural, {"events", "horizontalpodautoscalers"})))
    return nullptr;
  if (!equivalents_) {
    equivalents_ = AllResources(session_.context.state());
    std::erase_if(*equivalents_,
                  [&](const ResourcePtr& each) { return each->storage_name != own.storage_name; });
  }
  const auto other = std::ranges::find_if(
      *equivalents_, [&](const ResourcePtr& each) { return Names(rule.rule(), *each); });
  return other != equivalents_->end() ? other->get() : nullptr;
}

bool AdmissionAttempt::IsSelected(const metav1::LabelSelector& namespaces,
                                  const metav1::LabelSelector& objects) const {
  if (const Selector selector(objects); !selector.empty()) {
    const auto has = [&](const std::string& each) {
      return !each.empty() && HasLabels(selector, each);
    };
    if (operation_ == "CONNECT" || (!has(object_) && !has(old_))) return false;
  }
  const Selector selector(namespaces);
  if (selector.empty()) return true;
  if (request_.resource->storage_name == kNamespaces)
    return HasLabels(selector, object_.empty() ? old_ : object_);
  if (!request_.resource->is_namespaced) return true;
  const ObjectPtr& home = session_.context.Get({kNamespaces, "", request_.namespace_name});
  return HasLabels(selector, home != nullptr ? std::string_view(home->bytes) : "");
}

absl::StatusOr<const AdmissionAttempt::Form*> AdmissionAttempt::As(const Resource& resource) {
  const auto known =
      std::ranges::find(forms_, &resource, [](const auto& each) { return each->resource; });
  if (known != forms_.end()) return known->get();
  if (user_ == nullptr)
    user_ = request_.user != nullptr ? request_.user : UserOfController(request_.actor.name);
  auto form = std::make_unique<Form>(&resource, Json(), Json(), Describe(resource));
  for (const auto& [bytes, tree] : {std::pair(&old_, &form->old), {&object_, &form->object}}) {
    if (bytes->empty()) continue;
    if (&resource == request_.resource.get() || request_.has_own_type()) {
      *tree = ToTree(request_.type(), *bytes, request_.type_meta());
    } else {
      ASSIGN_OR_RETURN(const std::string converted,
                       ConvertObject(session_, *request_.resource, resource, *bytes));
      *tree = ToTree(*resource.type, converted, resource.type_meta());
    }
  }
  if (operation_ == "CONNECT") form->object = request_.patch;
  return forms_.emplace_back(std::move(form)).get();
}

Json AdmissionAttempt::Describe(const Resource& resource) const {
  const Resource& own = *request_.resource;
  const auto kind_in = [&](const Resource& version) {
    if (operation_ == "CONNECT") return Triple("v1", "kind", request_.patch["kind"].text());
    const TypeMeta meta = request_.has_own_type() ? request_.type_meta() : version.type_meta();
    return Triple(meta.api_version, "kind", meta.kind);
  };
  Json request = Json::Object({{"kind", kind_in(resource)},
                               {"resource", Triple(resource.api_version, "resource", own.plural)},
                               {"requestKind", kind_in(own)},
                               {"requestResource", Triple(own.api_version, "resource", own.plural)},
                               {"operation", operation_},
                               {"userInfo", muster::Describe(*user_)},
                               {"dryRun", session_.is_dry_run},
                               {"options", OptionsOf(session_, operation_)}});
  const std::string_view home = own.storage_name == kNamespaces ? name() : request_.namespace_name;
  for (const auto& [key, text] : {std::pair("subResource", subresource()),
                                  {"requestSubResource", subresource()},
                                  {"name", name()},
                                  {"namespace", home}}) {
    if (!text.empty()) request.Slot(key) = text;
  }
  return request;
}

std::vector<cel::Value> AdmissionAttempt::ValuesOf(const Form& form) const {
  const State& state = session_.context.state();
  const Resource& own = *request_.resource;
  return {cel::ValueOf(form.object), cel::ValueOf(form.old), cel::ValueOf(form.request),
          cel::AuthorizerOf(state, request_.user.get()),
          cel::ResourceCheckOf(state, request_.user.get(),
                               {.group = own.group,
                                .resource = own.plural,
                                .subresource = subresource(),
                                .namespace_name = request_.namespace_name,
                                .name = name()})};
}

absl::Status AdmissionAttempt::Replace(const Form& form, const Json& object) {
  if (object_.empty())
    return BadInput("it attempted to modify the object, which is not supported for this operation");
  const Resource& resource = request_.has_own_type() ? *request_.resource : *form.resource;
  ASSIGN_OR_RETURN(Decoded decoded,
                   FromTree(request_.has_own_type() ? request_.type() : *resource.type, object));
  if (!request_.has_own_type()) {
    if (resource.traits().prune)
      decoded.bytes = resource.traits().prune(decoded.bytes, decoded.complaints);
    const std::unique_ptr<Message> message(resource.rules->prototype().New());
    Require(message->ParseFromString(decoded.bytes), "decoded objects parse");
    resource.rules->DefaultAny(*message);
    decoded.bytes = message->SerializeAsString();
  }
  if (&resource != request_.resource.get()) {
    ASSIGN_OR_RETURN(decoded.bytes,
                     ConvertObject(session_, resource, *request_.resource, decoded.bytes));
  }
  object_ = std::move(decoded.bytes);
  forms_.clear();
  return absl::OkStatus();
}

MatchConditions::MatchConditions(const Repeated<admission::MatchCondition>& written,
                                 std::span<const cel::Variable> variables, const Path& at) {
  constexpr int kMostConditions = 64;
  at.FewEnough(written.size(), kMostConditions);
  ViewSet names;
  at.Each(written, [&](const admission::MatchCondition& condition, const Path& here) {
    programs_.push_back(
        CompileReporting(condition.expression(), variables, {"bool"}, here["expression"]));
    if (here["name"].PresentAndMatches(CheckQualifiedName, condition.name()))
      here["name"].Unique(names, condition.name());
  });
}

absl::StatusOr<bool> MatchConditions::Hold(std::span<const cel::Value> values) const {
  cel::Meter budget(cel::kSharedBudget / 4);
  absl::StatusOr<bool> all = true;
  for (const absl::StatusOr<cel::Program>& program : programs_) {
    const cel::Value result = RunIfCompiled(program, values, budget);
    if (!result.is_error() && !result.is_true()) return false;
    if (result.is_error() && all.ok())
      all = BadInput("a match condition resulted in error: {}", result.text());
  }
  return all;
}

absl::StatusOr<cel::Program> CompileReporting(std::string_view text,
                                              std::span<const cel::Variable> variables,
                                              std::initializer_list<std::string_view> results,
                                              const Path& at) {
  absl::StatusOr<cel::Program> program = cel::CompileAs(text, variables, results);
  if (at.Present(Trim(text)) && !program.ok()) at.Invalid(text, MessageOf(program.status()));
  return program;
}

cel::Value RunIfCompiled(const absl::StatusOr<cel::Program>& program,
                         std::span<const cel::Value> values, cel::Meter& budget) {
  return program.ok() ? program->Run(values, budget)
                      : cel::Value::Error(std::string(MessageOf(program.status())));
}

}  // namespace muster
