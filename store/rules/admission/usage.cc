#include "store/rules/admission/usage.h"

#include "store/codec/protobuf.h"
#include "store/rules/kinds/volume.h"
#include "store/rules/pod/pod.h"
#include "store/rules/pod/totals.h"
#include "store/rules/resource_list.h"
#include "store/schema/proto/resource_v1.pb.h"
#include "store/state/index.h"
#include "store/value/selector.h"

namespace muster {
namespace {

using corev1::PersistentVolumeClaim;
using corev1::Pod;
using corev1::ResourceQuotaSpec;
using Scope = corev1::ScopedResourceSelectorRequirement;

constexpr Millis kOne = 1000;
constexpr std::string_view kClaims = "persistentvolumeclaims";
constexpr std::string_view kDeviceClaims = "resourceclaims.resource.k8s.io";
constexpr std::string_view kOfStorageClass = ".storageclass.storage.k8s.io/";
constexpr std::string_view kOfDeviceClass = ".deviceclass.resource.k8s.io/devices";

// Quotas could count these by their bare names before there was `count/`.
bool HasBareCount(std::string_view kind) {
  return IsOneOf(kind, {"configmaps", kClaims, "replicationcontrollers", "resourcequotas", kSecrets,
                        kServices});
}

bool IsComputeResource(std::string_view name) {
  return IsOneOf(name, {kCpu, kMemory, "ephemeral-storage"});
}

void AddPod(const Pod& pod, Usage& usage) {
  if (HasFinished(pod)) return;
  usage["pods"] = kOne;
  for (const auto& [name, millis] : RequestTotalsOf(pod)) {
    usage[Concat("requests.", name)] = millis;
    if (IsComputeResource(name) || name.starts_with("hugepages-"))
      usage[std::string(name)] = millis;
  }
  for (const auto& [name, millis] : LimitTotalsOf(pod)) {
    if (IsComputeResource(name)) usage[Concat("limits.", name)] = millis;
  }
}

void AddService(const corev1::ServiceSpec& spec, Usage& usage) {
  if (spec.type() == "LoadBalancer") usage["services.loadbalancers"] = kOne;
  usage["services.nodeports"] =
      kOne * std::ranges::count_if(spec.ports(), [](auto& port) { return port.node_port() != 0; });
}

void AddClaim(const PersistentVolumeClaim& claim, Usage& usage) {
  const Quantity size = std::max(AmountOf(claim.spec().resources().requests(), kStorage),
                                 AmountOf(claim.status().allocated_resources(), kStorage));
  const Millis millis = kOne * size.Units();
  usage["requests.storage"] = millis;
  const std::string_view storage_class = StorageClassOf(claim);
  if (storage_class.empty()) return;
  usage[Concat(storage_class, kOfStorageClass, kClaims)] = kOne;
  usage[Concat(storage_class, kOfStorageClass, "requests.storage")] = millis;
}

// A request is charged the most that it could be given.
void AddDevices(const resourcev1::ResourceClaim& claim, Usage& usage) {
  constexpr int64_t kMostDevicesInClaim = 32;
  for (const auto& request : claim.spec().devices().requests()) {
    Usage most;
    const auto consider = [&](const auto& choice) {
      Millis& amount = most[Concat(choice.device_class_name(), kOfDeviceClass)];
      amount = std::max(amount, kOne * (choice.allocation_mode() == "All" ? kMostDevicesInClaim
                                                                          : choice.count()));
    };
    if (request.has_exactly()) consider(request.exactly());
    std::ranges::for_each(request.first_available(), consider);
    for (const auto& [name, amount] : most) usage[name] += amount;
  }
}

bool AcceptsClass(const Scope& scope, std::string_view name) {
  const auto op = Requirement::ParseOperator(scope.operator_());
  return op &&
         Requirement{.op = *op, .values = {scope.values().begin(), scope.values().end()}}.Accepts(
             name.empty() ? std::nullopt : std::optional(name));
}

template <typename Affinity>
bool CrossesNamespaces(const Affinity& affinity) {
  const auto crosses = [](const corev1::PodAffinityTerm& term) {
    return !term.namespaces().empty() || term.has_namespace_selector();
  };
  return std::ranges::any_of(affinity.required_during_scheduling_ignored_during_execution(),
                             crosses) ||
         std::ranges::any_of(affinity.preferred_during_scheduling_ignored_during_execution(),
                             crosses, &corev1::WeightedPodAffinityTerm::pod_affinity_term);
}

bool IsIn(const Scope& scope, const corev1::PodSpec& pod) {
  const std::string& name = scope.scope_name();
  if (name == "Terminating") return pod.has_active_deadline_seconds();
  if (name == "NotTerminating") return !pod.has_active_deadline_seconds();
  if (name == "BestEffort") return QosClassOf(pod) == "BestEffort";
  if (name == "NotBestEffort") return QosClassOf(pod) != "BestEffort";
  if (name == "PriorityClass") return AcceptsClass(scope, pod.priority_class_name());
  return name == "CrossNamespacePodAffinity" &&
         (CrossesNamespaces(pod.affinity().pod_affinity()) ||
          CrossesNamespaces(pod.affinity().pod_anti_affinity()));
}

bool IsIn(const Scope& scope, const PersistentVolumeClaim& claim) {
  if (scope.scope_name() != "VolumeAttributesClass") return false;
  bool has_class = false;
  for (const std::string_view name : AttributesClassesOf(claim)) {
    if (!name.empty() && AcceptsClass(scope, name)) return true;
    has_class |= !name.empty();
  }
  return !has_class && AcceptsClass(scope, "");
}

bool IsInScopes(const ResourceQuotaSpec& quota, std::string_view kind, const Message& object) {
  const auto is_in = [&](const Scope& scope) {
    if (kind == kPods) return IsIn(scope, static_cast<const Pod&>(object).spec());
    return kind == kClaims && IsIn(scope, static_cast<const PersistentVolumeClaim&>(object));
  };
  const auto is_in_named = [&](const std::string& name) {
    Scope scope;
    scope.set_scope_name(name);
    scope.set_operator_("Exists");
    return is_in(scope);
  };
  return std::ranges::all_of(quota.scopes(), is_in_named) &&
         std::ranges::all_of(quota.scope_selector().match_expressions(), is_in);
}

}  // namespace

std::string_view KindThatUses(std::string_view name) {
  if (ConsumePrefix(name, "count/"))
    return IsOneOf(name, {"events", "events.events.k8s.io"}) ? "" : name;
  if (HasBareCount(name)) return name;
  if (IsOneOf(name, {"services.loadbalancers", "services.nodeports"})) return kServices;
  if (name == "requests.storage" || Has(name, kOfStorageClass)) return kClaims;
  if (name.ends_with(kOfDeviceClass)) return kDeviceClaims;
  if (ConsumePrefix(name, "limits.")) return IsComputeResource(name) ? kPods : "";
  return name == kPods || IsComputeResource(name) || name.starts_with("requests.") ||
                 name.starts_with("hugepages-")
             ? kPods
             : "";
}

bool IsMeasured(std::string_view kind) {
  return IsOneOf(kind, {kPods, kServices, kClaims, kDeviceClaims});
}

Usage UsageOf(const ResourceQuotaSpec& quota, std::string_view kind, const Message& object) {
  if (!IsInScopes(quota, kind, object)) return {};
  Usage usage = {{Concat("count/", kind), kOne}};
  if (HasBareCount(kind)) usage[std::string(kind)] = kOne;
  if (kind == kPods) AddPod(static_cast<const Pod&>(object), usage);
  if (kind == kServices) AddService(static_cast<const corev1::Service&>(object).spec(), usage);
  if (kind == kClaims) AddClaim(static_cast<const PersistentVolumeClaim&>(object), usage);
  if (kind == kDeviceClaims)
    AddDevices(static_cast<const resourcev1::ResourceClaim&>(object), usage);
  return usage;
}

Usage UsageOf(const ResourceQuotaSpec& quota, const Object& object) {
  const std::string_view kind = Key::Parse(object.key).resource;
  if (kind == kPods) return UsageOf(quota, kind, Parse<Pod>(object.bytes));
  if (kind == kServices) return UsageOf(quota, kind, Parse<corev1::Service>(object.bytes));
  if (kind == kClaims) return UsageOf(quota, kind, Parse<PersistentVolumeClaim>(object.bytes));
  if (kind == kDeviceClaims)
    return UsageOf(quota, kind, Parse<resourcev1::ResourceClaim>(object.bytes));
  return UsageOf(quota, kind, metav1::ObjectMeta::default_instance());  // It is only counted.
}

void Accumulate(Usage& total, const Usage& part, int factor) {
  for (const auto& [name, amount] : part) {
    if (const auto at = total.find(name); at != total.end()) at->second += factor * amount;
  }
}

Usage CountUsage(const corev1::ResourceQuota& quota, Usage names,
                 absl::FunctionRef<std::vector<ObjectPtr>(std::string)> list) {
  StringSet kinds;
  for (auto& [name, amount] : names) {
    amount = 0;
    kinds.emplace(KindThatUses(name));
  }
  for (const std::string& kind : kinds) {
    for (const ObjectPtr& object : list(Key{kind, quota.metadata().namespace_(), ""}.ToString()))
      Accumulate(names, UsageOf(quota.spec(), *object));
  }
  return names;
}

std::string SpellUsage(const ResourceQuotaSpec& quota, std::string_view name, Millis amount) {
  return FromMillis(amount, AmountOf(quota.hard(), name).format()).ToString();
}

}  // namespace muster
