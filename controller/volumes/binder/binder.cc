#include "controller/runtime/event_recorder.h"
#include "controller/runtime/reconciler.h"
#include "controller/volumes/binder/step.h"
#include "controller/volumes/binder/waiting_claims.h"
#include "controller/volumes/model/matching.h"
#include "controller/volumes/model/reservation.h"
#include "controller/volumes/volumes.h"

namespace muster {
namespace {

class VolumeBinder final : public Reconciler {
 public:
  using Reconciler::Reconciler;

 private:
  void Notice(const Event& event, const State& /*state*/) override {
    if (event.object->Is(kClaims)) NoticeClaim(event);
    if (event.object->Is(kVolumes)) NoticeVolume(event);
    if (event.object->Is(kStorageClasses)) NoticeClass(event);
  }

  void NoticeClaim(const Event& event) {
    const std::string& key = event.object->key;
    if (const ClaimFacts* old = inventory_.FindClaim(key)) named_.erase({old->volume_name, key});
    inventory_.Observe(event);
    if (const ClaimFacts* claim = inventory_.FindClaim(key))
      named_.insert({claim->volume_name, key});
    WakeClaim(key);
    for (const VolumeFacts* volume : inventory_.VolumesNaming(key)) Wake(volume->object->key);
  }

  void NoticeVolume(const Event& event) {
    const std::string_view name = event.object->name();
    const auto claim_key = [&] {
      const VolumeFacts* volume = inventory_.FindVolume(name);
      return volume != nullptr ? volume->claim_key : std::string();
    };
    const std::string old_claim_key = claim_key();
    inventory_.Observe(event);
    Wake(event.object->key);
    for (const std::string& key : {old_claim_key, claim_key()}) {
      if (!key.empty()) WakeClaim(key);
    }
    for (const ClaimFacts* claim : ClaimsNaming(name)) WakeClaim(claim->object->key);
  }

  void NoticeClass(const Event& event) {
    inventory_.Observe(event);
    for (const ClaimFacts* claim : ClaimsNaming("")) {
      if (!claim->names_class || claim->terms.class_name == event.object->name())
        WakeClaim(claim->object->key);
    }
  }

  void WakeClaim(std::string_view key) {
    waiting_.Review(key);
    Wake(key);
  }

  std::vector<const ClaimFacts*> ClaimsNaming(std::string_view volume_name) const {
    std::vector<const ClaimFacts*> claims;
    for (auto at = named_.lower_bound({std::string(volume_name), ""});
         at != named_.end() && at->first == volume_name; ++at)
      claims.push_back(inventory_.FindClaim(at->second));
    return claims;
  }

  Plan Reconcile(const Object& object, const State& state, Moment now) override {
    const VolumeFacts* volume =
        object.Is(kVolumes) ? inventory_.FindVolume(object.name()) : nullptr;
    if (volume != nullptr && volume->is_free()) return Offer(*volume);
    BinderStep step = volume != nullptr
                          ? NextStepFor(*volume, inventory_)
                          : NextStepFor(*inventory_.FindClaim(object.key), inventory_, state);
    Plan plan;
    if (step.write) plan.writes.push_back(*std::move(step.write));
    if (!step.remark || object.metadata().is_terminating()) return plan;
    if (auto event = recorder_.RequestIfNew(object, *step.remark, state, now.wall))
      plan.writes.push_back(*std::move(event));
    return plan;
  }

  // The claim that is first in line gets its best match, which may leave this one for the next.
  Plan Offer(const VolumeFacts& volume) const {
    const ClaimFacts* claim = waiting_.FirstFor(volume);
    if (claim == nullptr) return {};
    return {.writes = {ReserveVolume(*BestFreeVolume(inventory_, *claim), *claim)},
            .again_after = Duration()};
  }

  VolumeInventory inventory_;
  WaitingClaims waiting_{inventory_};
  // Each claim's `spec.volumeName`, which may be empty, and its key.
  absl::btree_set<std::pair<std::string, std::string>> named_;
  EventRecorder recorder_{"persistentvolume-controller"};
};

}  // namespace

std::unique_ptr<Controller> MakeVolumeBinder(std::string_view name) {
  return std::make_unique<VolumeBinder>(name);
}

}  // namespace muster
