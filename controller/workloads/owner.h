#pragma once

#include "controller/runtime/owning.h"
#include "controller/runtime/selector_book.h"

namespace muster {

// A controller of workloads, which own, adopt and release their dependents by label. A workload is
// woken by its own changes and theirs, and its writes name the last change of its spec as their
// cause, unless they answer the deletion of a dependent.
class Owner : public Reconciler {
 protected:
  // `dependents` are storage names, and constants.
  Owner(std::string_view name, std::string_view component, const Resource& workloads,
        std::vector<std::string_view> dependents);

  // Returns the dependents of one kind. If some must first be adopted or released, it adds that
  // to `plan`, and the caller is to return it.
  std::vector<ObjectPtr> Claim(const Object& workload, std::string_view kind, const State& state,
                               Plan& plan);

  // For pods that keep failing young: whether the plan must create none yet. It then has a timer.
  bool Pauses(const Object& workload, int64_t replicas, Uptime now, Plan& plan) const;

  // For NoticeOther to call.
  void WakeWorkload(std::string_view key);
  void WakeAll();

  // Records the Events of creating and deleting pods.
  void Written(const std::string& key, const Request& request,
               const absl::StatusOr<Outcome>& outcome, Cluster& cluster) override;

 private:
  struct Workload {
    Revision spec_revision = 0;
    std::vector<std::string_view> unsearched;  // The kinds of which there may be orphans to adopt.
    int64_t early_deaths = 0;
    Uptime last_death{};
  };

  virtual Selector SelectorOf(const Object& workload) const = 0;
  // Whether a dependent that the workload selects can be its own.
  virtual bool MayOwn(const Object& /*workload*/, const Object& /*dependent*/) const {
    return true;
  }
  // Hears of changes to any other kind, while there are workloads.
  virtual void NoticeOther(const Event& /*event*/, const State& /*state*/) {}
  // Hears that a workload is gone.
  virtual void Forget(const std::string& /*key*/) {}

  void Notice(const Event& event, const State& state) final;
  void NoticeWorkload(const Event& event);
  void NoticeDependent(const Event& event);
  void WakeController(const Object& dependent, const Event& event);

  const Resource& resource_;
  const std::vector<std::string_view> dependents_;
  SelectorBook selectors_;
  absl::btree_map<std::string, Workload, std::less<>> workloads_;
};

}  // namespace muster
