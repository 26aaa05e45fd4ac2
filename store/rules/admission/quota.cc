#include "store/rules/admission/quota.h"

#include "store/codec/protobuf.h"
#include "store/rules/admission/usage.h"
#include "store/rules/pod/pod.h"
#include "store/rules/resource_list.h"
#include "store/state/index.h"

namespace muster {
namespace {

using corev1::ResourceQuota;

// A container that names no amount could use any, so a quota on cpu or memory insists on one.
std::string UnstatedAmounts(const ResourceQuota& quota, const corev1::PodSpec& pod) {
  if (pod.resources().ByteSizeLong() > 0) return {};
  std::vector<std::string> lines;
  for (const std::string_view name :
       {"cpu", "limits.cpu", "limits.memory", "memory", "requests.cpu", "requests.memory"}) {
    if (Lookup(quota.spec().hard(), name) == nullptr) continue;
    std::vector<std::string_view> lacking;
    ForEachContainer(pod, [&](const corev1::Container& container) {
      const auto& resources = container.resources();
      if (Lookup(name.starts_with("limits.") ? resources.limits() : resources.requests(),
                 name.ends_with(kCpu) ? kCpu : kMemory) == nullptr)
        lacking.push_back(container.name());
    });
    std::ranges::sort(lacking);
    if (!lacking.empty()) lines.push_back(Concat(name, " for: ", Join(lacking, ",")));
  }
  return Join(lines, "; ");
}

// Returns the words of the refusal, or nothing if there is room.
std::string Excess(const ResourceQuota& quota, const Usage& used, const Usage& growth) {
  std::vector<std::string> requested;
  std::vector<std::string> taken;
  std::vector<std::string> limited;
  for (const auto& [name, more] : growth) {
    const util::Quantity* hard = Lookup(quota.spec().hard(), name);
    if (hard == nullptr || used.at(name) + more <= MillisOf(*hard)) continue;
    requested.push_back(Concat(name, "=", SpellUsage(quota.spec(), name, more)));
    taken.push_back(Concat(name, "=", SpellUsage(quota.spec(), name, used.at(name))));
    limited.push_back(Concat(name, "=", hard->text()));
  }
  if (requested.empty()) return {};
  return Concat("exceeded quota: ", quota.metadata().name(), ", requested: ", Join(requested, ","),
                ", used: ", Join(taken, ","), ", limited: ", Join(limited, ","));
}

// Charges only ever add. Unless a controller has written the status, nothing takes away again.
bool IsTended(const ResourceQuota& quota) {
  return FindBy(quota.metadata().managed_fields(), &metav1::ManagedFieldsEntry::subresource,
                "status") != nullptr;
}

// Adds `growth` to the quota's status, or returns the words of the refusal.
std::string Charge(ResourceQuota& quota, const Usage& growth, Context& context) {
  Usage used;
  bool is_known = true;
  for (const auto& [name, more] : growth) {
    const util::Quantity* amount = Lookup(quota.status().used(), name);
    is_known &= amount != nullptr;
    used[name] = amount != nullptr ? MillisOf(*amount) : 0;
  }
  if (!is_known || (!IsTended(quota) && !Excess(quota, used, growth).empty())) {
    used = CountUsage(quota, std::move(used),
                      [&](std::string prefix) { return context.List(std::move(prefix)); });
  }
  if (std::string excess = Excess(quota, used, growth); !excess.empty()) return excess;
  Accumulate(used, growth);
  corev1::ResourceQuotaStatus& status = *quota.mutable_status();
  *status.mutable_hard() = quota.spec().hard();
  for (const auto& [name, amount] : used)
    Slot(status.mutable_used(), name).set_text(SpellUsage(quota.spec(), name, amount));
  return {};
}

// A sum that the status still holds is kept right, since its limit may come back.
bool Tracks(const ResourceQuota& quota, std::string_view name) {
  return !KindThatUses(name).empty() && (Lookup(quota.spec().hard(), name) != nullptr ||
                                         Lookup(quota.status().used(), name) != nullptr);
}

}  // namespace

absl::Status ChargeQuotas(const Resource& resource, std::string_view namespace_name,
                          const Message& object, const Message* old, Context& context) {
  const std::string_view kind = resource.storage_name;
  if (old != nullptr && (!IsMeasured(kind) || context.subresource() == "status"))
    return absl::OkStatus();
  for (const ObjectPtr& stored : context.List(ResourceOf<ResourceQuota>().Prefix(namespace_name))) {
    auto quota = Parse<ResourceQuota>(stored->bytes);
    const auto refuse = [&](std::string_view why) {
      const std::string bytes = object.SerializeAsString();
      return Forbidden(resource.About(MetadataView(bytes).name()), why);
    };
    Usage growth = UsageOf(quota.spec(), kind, object);
    if (kind == kPods && old == nullptr && !growth.empty()) {
      const std::string unstated =
          UnstatedAmounts(quota, static_cast<const corev1::Pod&>(object).spec());
      if (!unstated.empty())
        return refuse(Concat("failed quota: ", stored->name(), ": must specify ", unstated));
    }
    if (old != nullptr) Accumulate(growth, UsageOf(quota.spec(), kind, *old), -1);
    absl::erase_if(
        growth, [&](const auto& each) { return each.second <= 0 || !Tracks(quota, each.first); });
    if (growth.empty()) continue;
    if (const std::string excess = Charge(quota, growth, context); !excess.empty())
      return refuse(excess);
    context.Amend(*stored, quota.SerializeAsString());
  }
  return absl::OkStatus();
}

}  // namespace muster
