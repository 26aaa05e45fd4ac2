#include "controller/replay/why.h"

#include "controller/replay/settings.h"
#include "controller/scheduler/model/fleet.h"
#include "controller/scheduler/model/pod_fields.h"
#include "store/log/past.h"
#include "store/log/steady.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/state/settings.h"

namespace muster {
namespace {

using corev1::Pod;
using corev1::PodSpec;

// Derives decisions at rising revisions.
class Deriver {
 public:
  Deriver(const Log& log, const State& present) : log_(log), present_(present) {}

  absl::StatusOr<Derivation> Derive(const ObjectPtr& pod, Revision revision) {
    RETURN_IF_ERROR(MoveTo(revision));
    const SchedulerSettings then = SchedulerSettings::Of(settings_.get());
    const SchedulerSettings today = SchedulerSettings::Of(present_.Find(kSettingsKey).get());
    const std::string_view scheduler =
        BytesAt(pod->bytes, {Pod::kSpecFieldNumber, PodSpec::kSchedulerNameFieldNumber});
    return Derivation{.revision = revision,
                      .pod = pod,
                      .explanation = Explain(*fleet_, pod),
                      .rules = then.rules,
                      .had_other_policy = then.policy != today.policy,
                      .is_other_schedulers = fleet_->policy().Find(scheduler) == nullptr};
  }

 private:
  void Observe(const Event& event) {
    if (event.object->key == kSettingsKey) settings_ = event.object;
    fleet_->Observe(event);
  }

  absl::Status MoveTo(Revision revision) {
    const Revision from = std::exchange(revision_, revision);
    // A binding mostly follows its preemption closely, and a fleet is slow to build.
    if (fleet_ != nullptr && revision - from < static_cast<Revision>(present_.size() / 2)) {
      return log_.Scan(from, revision, SecretValues::kHidden, [&](const Event& event) {
        if (Fleet::Reads(Key::Parse(event.object->key).resource)) Observe(event);
        return true;
      });
    }
    fleet_ = std::make_unique<Fleet>();
    ASSIGN_OR_RETURN(const std::vector<ObjectPtr> objects,
                     log_.ObjectsAt(revision, Fleet::Reads, present_));
    for (const ObjectPtr& object : objects) Observe({.object = object});
    return absl::OkStatus();
  }

  const Log& log_;
  const State& present_;
  std::unique_ptr<Fleet> fleet_;
  ObjectPtr settings_;
  Revision revision_ = 0;
};

}  // namespace

absl::StatusOr<std::optional<Why>> FindWhy(const Log& log, const State& present,
                                           std::string_view key, Revision revision) {
  ASSIGN_OR_RETURN(std::optional<PodLife> life,
                   ReadSteadily(log, [&] { return ReadPodLife(log, present, key, revision); }));
  if (!life) return std::nullopt;
  Why why{.life = *std::move(life)};
  Deriver deriver(log, present);
  if (!why.life.preemptions.empty()) {
    const PodLife::Preemption& last = why.life.preemptions.back();
    ASSIGN_OR_RETURN(why.preemption, deriver.Derive(last.nomination.before, last.decided_at));
  }
  ObjectPtr pod = why.life.last.object;
  if (const auto& end = why.life.binding ? why.life.binding : why.life.withdrawal) {
    RETURN_IF_ERROR(Within(fmt::format("the pod was on its node by revision {}", end->revision()),
                           log.CheckKept(end->revision() - 1)));
    pod = end->before != nullptr ? end->before : BoundTo(*end->object, "");
    revision = end->revision() - 1;
  }
  ASSIGN_OR_RETURN(why.placement, deriver.Derive(pod, revision));
  return why;
}

}  // namespace muster
