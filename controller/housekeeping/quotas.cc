#include "controller/housekeeping/policies.h"
#include "controller/runtime/reconciler.h"
#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/rules/admission/usage.h"
#include "store/value/entries.h"

namespace muster {
namespace {

using corev1::ResourceQuota;

// A namespace is counted once for each version of a quota's spec. Events keep the sums from there.
class QuotaController final : public Reconciler {
 public:
  using Reconciler::Reconciler;

 private:
  struct Tally {
    corev1::ResourceQuotaSpec spec;
    StringSet kinds;
    Usage used;
  };

  void Notice(const Event& event, const State& /*state*/) override {
    if (event.object->Is(ResourceOf<ResourceQuota>().storage_name)) {
      if (event.after() == nullptr) tallies_.erase(event.object->key);
      Wake(event.object->key);
    }
    if (tallies_.empty()) return;
    const Key key = Key::Parse(event.object->key);
    if (key.namespace_name.empty()) return;
    const std::string prefix = ResourceOf<ResourceQuota>().Prefix(key.namespace_name);
    for (auto at = tallies_.lower_bound(prefix);
         at != tallies_.end() && at->first.starts_with(prefix); ++at) {
      if (at->second.kinds.contains(key.resource) && Follow(event, at->second)) Wake(at->first);
    }
  }

  // Returns whether the event changed what its object uses.
  static bool Follow(const Event& event, Tally& tally) {
    const auto usage = [&](const Object* object) {
      return object != nullptr ? UsageOf(tally.spec, *object) : Usage();
    };
    const Usage before = usage(event.before.get());
    const Usage after = usage(event.after());
    Accumulate(tally.used, before, -1);
    Accumulate(tally.used, after);
    return before != after;
  }

  static Tally Count(const ResourceQuota& quota, const State& state) {
    Tally tally{.spec = quota.spec()};
    for (const util::QuantityEntry& entry : quota.spec().hard()) {
      const std::string_view kind = KindThatUses(entry.key());
      if (kind.empty()) continue;
      tally.kinds.emplace(kind);
      tally.used[entry.key()] = 0;
    }
    tally.used = CountUsage(quota, std::move(tally.used),
                            [&](const std::string& prefix) { return state.List(prefix); });
    return tally;
  }

  Plan Reconcile(const Object& object, const State& state, Moment /*now*/) override {
    auto quota = Parse<ResourceQuota>(object.Versioned());
    Tally& tally = tallies_[object.key];
    if (!Equivalent(tally.spec, quota.spec())) tally = Count(quota, state);

    corev1::ResourceQuotaStatus status;
    *status.mutable_hard() = quota.spec().hard();
    for (const auto& [name, amount] : tally.used)
      Slot(status.mutable_used(), name).set_text(SpellUsage(quota.spec(), name, amount));
    if (Equivalent(status, quota.status())) return {};
    *quota.mutable_status() = std::move(status);
    return {.writes = {UpdateRequest(quota, "status")}};
  }

  absl::btree_map<std::string, Tally> tallies_;  // By the key of the quota.
};

}  // namespace

std::unique_ptr<Controller> MakeQuotaController(std::string_view name) {
  return std::make_unique<QuotaController>(name);
}

}  // namespace muster
