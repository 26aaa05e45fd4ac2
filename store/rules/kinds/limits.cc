// LimitRanges and ResourceQuotas. What they do to other objects is in store/rules/admission.
#include "store/base/string_map.h"
#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/rules/admission/usage.h"
#include "store/rules/kinds.h"
#include "store/rules/resource_list.h"

namespace muster {
namespace {

using corev1::LimitRange;
using corev1::LimitRangeItem;
using corev1::ResourceQuota;

bool IsContainerResource(std::string_view name) {
  return IsOneOf(name, {kCpu, kMemory, "ephemeral-storage"}) || name.starts_with("hugepages-");
}

bool IsQuotaResource(std::string_view name) {
  std::string_view requested = name;
  if (ConsumePrefix(requested, "requests."))
    return IsContainerResource(requested) || requested == "storage";
  return !KindThatUses(name).empty();
}

// `is_standard` says whether the name may go without a domain.
void ValidateName(std::string_view name, bool is_standard, const Path& at) {
  if (at.Matches(CheckQualifiedName, name) && !is_standard && !Has(name, "/"))
    at.Invalid(name, "must be a standard resource type or fully qualified");
}

struct Bound {
  std::string_view field;
  const ResourceList& amounts;
};

// Reports at `blamed` each resource of which `low` has more than `high`.
void ValidateOrder(const Bound& low, const Bound& high, const Bound& blamed, const Path& at) {
  for (const util::QuantityEntry& entry : low.amounts) {
    const util::Quantity* above = Lookup(high.amounts, entry.key());
    if (above == nullptr || Quantity::Of(entry.value().text()) <= Quantity::Of(above->text()))
      continue;
    at[blamed.field]
        .Key(entry.key())
        .Invalid(Lookup(blamed.amounts, entry.key())->text(),
                 Concat(low.field, " value ", entry.value().text(), " is greater than ", high.field,
                        " value ", above->text()));
  }
}

void ValidateRatios(const LimitRangeItem& item, const Path& at) {
  for (const util::QuantityEntry& entry : item.max_limit_request_ratio()) {
    const Millis ratio = MillisOf(entry.value());
    if (ratio < 1000) at.Key(entry.key()).Invalid(entry.value().text(), "is less than 1");
    const util::Quantity* least = Lookup(item.min(), entry.key());
    const util::Quantity* most = Lookup(item.max(), entry.key());
    if (least != nullptr && most != nullptr && MillisOf(*least) > 0 &&
        ratio > MillisOf(*most) * 1000 / MillisOf(*least))
      at.Key(entry.key()).Invalid(entry.value().text(), "is greater than max/min");
  }
}

void ValidateItem(const LimitRangeItem& item, const Path& at) {
  const std::string& type = item.type();
  ValidateName(type, IsOneOf(type, {"Pod", "Container", "PersistentVolumeClaim"}), at["type"]);
  const Bound min{"min", item.min()};
  const Bound max{"max", item.max()};
  const Bound limit{"default", item.default_()};
  const Bound request{"defaultRequest", item.default_request()};
  for (const Bound& bound :
       {min, max, limit, request, {"maxLimitRequestRatio", item.max_limit_request_ratio()}}) {
    if (type == "Pod" && bound.field.starts_with("default") && !bound.amounts.empty())
      at[bound.field].Forbidden("may not be specified when `type` is 'Pod'");
    for (const util::QuantityEntry& entry : bound.amounts) {
      const std::string& name = entry.key();
      ValidateName(name,
                   IsOneOf(type, {"Pod", "Container"}) ? IsContainerResource(name)
                                                       : name == "storage" || IsQuotaResource(name),
                   at[bound.field].Key(name));
    }
  }
  if (type == "PersistentVolumeClaim" && Lookup(item.min(), "storage") == nullptr &&
      Lookup(item.max(), "storage") == nullptr)
    at["limits"].Required("either minimum or maximum storage value is required");
  ValidateOrder(min, max, min, at);
  ValidateRatios(item, at["maxLimitRequestRatio"]);
  if (type == "Pod") return;
  ValidateOrder(min, request, request, at);
  ValidateOrder(request, max, request, at);
  ValidateOrder(request, limit, request, at);
  ValidateOrder(min, limit, limit, at);
  ValidateOrder(limit, max, limit, at);
  for (const util::QuantityEntry& entry : item.default_request()) {
    const std::string& name = entry.key();
    if ((IsExtendedResource(name) || name.starts_with("hugepages-")) &&
        Lookup(item.default_(), name) != nullptr &&
        AmountOf(item.default_(), name) != Quantity::Of(entry.value().text()))
      at["defaultRequest"].Key(name).Invalid(entry.value().text(), "must equal the default limit");
  }
}

class ForLimitRanges final : public KindRules<LimitRange> {
 public:
  ForLimitRanges() : KindRules({.is_created_by_update = true}) {}

 private:
  void Default(LimitRange& range) const override {
    for (LimitRangeItem& item : *range.mutable_spec()->mutable_limits()) {
      for (ResourceList* list :
           {item.mutable_min(), item.mutable_max(), item.mutable_default_(),
            item.mutable_default_request(), item.mutable_max_limit_request_ratio()})
        RoundUpToMillis(*list);
      if (item.type() != "Container") continue;
      FillMissing(*item.mutable_default_(), item.max());
      FillMissing(*item.mutable_default_request(), item.default_());
      FillMissing(*item.mutable_default_request(), item.min());
    }
  }

  void Validate(const LimitRange& range, const LimitRange* /*old*/, const Context& /*context*/,
                const Path& at) const override {
    ViewSet types;
    at["spec.limits"].Each(range.spec().limits(), [&](const auto& item, const Path& here) {
      if (!types.insert(item.type()).second) here["type"].Duplicate(item.type());
      ValidateItem(item, here);
    });
  }
};

void ValidateQuotaAmounts(const ResourceList& list, const Path& at) {
  for (const util::QuantityEntry& entry : list) {
    const std::string& name = entry.key();
    ValidateName(name, IsQuotaResource(name), at.Key(name));
    ValidateAmount(entry, at.Key(name));
    const bool is_count =
        !Has(name, "/") && name != "requests.storage" && !IsOneOf(KindThatUses(name), {"", "pods"});
    if (is_count && !Quantity::Of(entry.value().text()).is_whole())
      at.Key(name).Invalid(entry.value().text(), "must be an integer");
  }
}

bool ScopeTracks(std::string_view scope, std::string_view name) {
  if (Has(name, "/") || !IsQuotaResource(name)) return true;
  if (scope == "VolumeAttributesClass") return KindThatUses(name) == "persistentvolumeclaims";
  if (name == "pods") return true;
  return scope != "BestEffort" && IsOneOf(name.substr(name.find('.') + 1), {kCpu, kMemory});
}

void ValidateScopes(const std::vector<std::string_view>& scopes, const ResourceList& hard,
                    const Path& name_at, const Path& at) {
  ViewSet seen;
  for (const std::string_view scope : scopes) {
    if (!IsOneOf(scope, {"Terminating", "NotTerminating", "BestEffort", "NotBestEffort",
                         "PriorityClass", "CrossNamespacePodAffinity", "VolumeAttributesClass"})) {
      name_at.Invalid(scope, "unsupported scope");
    } else if (seen.insert(scope).second && !std::ranges::all_of(hard, [&](const auto& entry) {
                 return ScopeTracks(scope, entry.key());
               })) {
      at.Invalid(scope, "unsupported scope applied to resource");
    }
  }
  for (const std::string_view scope : {"Terminating", "BestEffort"}) {
    if (seen.contains(scope) && seen.contains(Concat("Not", scope)))
      at.Invalid(scope, "conflicting scopes");
  }
}

void ValidateScopeSelector(const corev1::ResourceQuotaSpec& spec, const Path& at) {
  std::vector<std::string_view> scopes;
  for (const auto& expression : spec.scope_selector().match_expressions()) {
    const std::string& op = expression.operator_();
    scopes.push_back(expression.scope_name());
    if (op != "Exists" && IsOneOf(scopes.back(), {"Terminating", "NotTerminating", "BestEffort",
                                                  "NotBestEffort", "CrossNamespacePodAffinity"}))
      at["operator"].Invalid(op, "must be 'Exists' for this scope");
    if (IsOneOf(op, {"In", "NotIn"})) {
      if (expression.values().empty()) at["values"].Required("'In' and 'NotIn' need a value");
    } else if (!IsOneOf(op, {"Exists", "DoesNotExist"})) {
      at["operator"].Invalid(op, "not a valid selector operator");
    } else if (!expression.values().empty()) {
      at["values"].Invalid("'Exists' and 'DoesNotExist' take no values");
    }
  }
  ValidateScopes(scopes, spec.hard(), at["scopeName"], at);
}

class ForQuotas final : public KindRules<ResourceQuota> {
 public:
  ForQuotas() : KindRules({.delete_returns_object = true}) {}

 private:
  void Default(ResourceQuota& quota) const override {
    RoundUpToMillis(*quota.mutable_spec()->mutable_hard());
  }

  void Validate(const ResourceQuota& quota, const ResourceQuota* old, const Context& context,
                const Path& at) const override {
    if (context.subresource() == "status") {
      ValidateQuotaAmounts(quota.status().hard(), at["status.hard"]);
      return ValidateQuotaAmounts(quota.status().used(), at["status.used"]);
    }
    const auto& scopes = quota.spec().scopes();
    ValidateQuotaAmounts(quota.spec().hard(), at["spec.hard"]);
    ValidateScopes({scopes.begin(), scopes.end()}, quota.spec().hard(), at["spec.scopes"],
                   at["spec.scopes"]);
    ValidateScopeSelector(quota.spec(), at["spec.scopeSelector.matchExpressions"]);
    if (old == nullptr) return;
    const auto& old_scopes = old->spec().scopes();
    at["spec.scopes"].Immutable(ViewSet(scopes.begin(), scopes.end()) ==
                                ViewSet(old_scopes.begin(), old_scopes.end()));
  }

  // Sums over other objects than the selector now picks would let too much in.
  absl::Status Admit(ResourceQuota& quota, const ResourceQuota* old,
                     Context& /*context*/) const override {
    if (old != nullptr && !Equivalent(quota.spec().scope_selector(), old->spec().scope_selector()))
      quota.mutable_status()->clear_used();
    return absl::OkStatus();
  }
};

}  // namespace

const Rules& LimitRangeRules() { return Shared<ForLimitRanges>(); }
const Rules& ResourceQuotaRules() { return Shared<ForQuotas>(); }

}  // namespace muster
