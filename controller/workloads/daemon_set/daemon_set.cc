#include "controller/workloads/daemon_set/daemon.h"
#include "controller/workloads/owner.h"
#include "controller/workloads/replica.h"
#include "controller/workloads/template_history.h"
#include "controller/workloads/workloads.h"
#include "store/codec/protobuf.h"
#include "store/codec/repeated_field.h"
#include "store/state/index.h"
#include "store/state/metadata_fields.h"
#include "store/value/share.h"

namespace muster {
namespace {

using appsv1::DaemonSet;
using enum Daemon::Fit;

// A node, and the DaemonSet's pods for it.
struct Post {
  std::string_view node;
  Daemon::Fit fit = kUnwanted;
  std::vector<const Replica*> pods;  // The ready ones first, and then the oldest.
  // Of those that are to go on running, one with the newest template and one with an older.
  const Replica* updated = nullptr;
  const Replica* outdated = nullptr;
};

// One look at a DaemonSet whose history is settled.
class Round {
 public:
  Round(DaemonSet& set, const Daemon& daemon, std::vector<Replica>& pods, const State& state,
        WallTime now, Plan& plan)
      : set_(set), daemon_(daemon), now_(now), plan_(plan) {
    std::ranges::stable_sort(pods, {}, [&](const Replica& pod) {
      return std::tuple(!pod.is_ready(), CreationOf(*pod.object), daemon.IsUpdated(*pod.object));
    });
    for (const Replica& pod : pods) {
      if (!pod.has_ended() || !pod.is_terminating)
        nodeless_[NodeOfDaemon(*pod.object)].push_back(&pod);
    }
    size_t nodes = 0;
    state.Scan(Concat(kNodes, "/"), {}, [&](const ObjectPtr& node) {
      ++nodes;
      Post post{node->name(), daemon.FitOn(*node)};
      if (auto here = nodeless_.extract(post.node)) post.pods = std::move(here.mapped());
      if (post.fit == kWanted || !post.pods.empty()) posts_.push_back(std::move(post));
      return true;
    });
    plan.RestAfter(nodes);
  }

  void Count() {
    const auto count = [&](auto holds) {
      return static_cast<int32_t>(std::ranges::count_if(posts_, holds));
    };
    const auto count_running = [&](auto holds) {
      return count([&](const Post& post) {
        return post.fit == kWanted && !post.pods.empty() && holds(*post.pods.front());
      });
    };
    appsv1::DaemonSetStatus& status = *set_.mutable_status();
    status.set_observed_generation(set_.metadata().generation());
    status.set_desired_number_scheduled(
        count([](const Post& post) { return post.fit == kWanted; }));
    status.set_number_misscheduled(count([](const Post& post) { return post.fit != kWanted; }));
    status.set_current_number_scheduled(count_running([](const Replica&) { return true; }));
    status.set_number_ready(count_running([](const Replica& pod) { return pod.is_ready(); }));
    status.set_number_available(
        count_running([&](const Replica& pod) { return IsAvailable(pod); }));
    status.set_updated_number_scheduled(
        count_running([&](const Replica& pod) { return daemon_.IsUpdated(*pod.object); }));
    status.set_number_unavailable(status.desired_number_scheduled() - status.number_available());
  }

  void Act(int64_t room) {
    room_ = room;
    const auto& strategy = set_.spec().update_strategy();
    const auto share = [&](const util::IntOrString& of) {
      return ShareOf(of, set_.status().desired_number_scheduled(), Rounding::kUp);
    };
    const bool is_rolling = strategy.type() == "RollingUpdate";
    const int64_t surge = is_rolling ? share(strategy.rolling_update().max_surge()) : 0;
    for (Post& post : posts_) Staff(post, surge > 0);
    // Those that are bound to a node that is gone are the pod collector's.
    for (const auto& [node, pods] : nodeless_) {
      for (const Replica* pod : pods) {
        if (pod->node.empty()) Delete(*pod);
      }
    }
    if (surge > 0) {
      Overlap(surge);
    } else if (is_rolling) {
      Replace(std::max<int64_t>(share(strategy.rolling_update().max_unavailable()), 1));
    }
  }

 private:
  bool IsAvailable(const Replica& pod) const {
    return pod.IsAvailable(set_.spec().min_ready_seconds(), now_, plan_);
  }

  // Leaves the node one pod, or during a surge one of each age.
  void Staff(Post& post, bool surges) {
    for (const Replica* pod : post.pods) {
      if (pod->is_terminating) continue;
      const Replica*& place = daemon_.IsUpdated(*pod->object) ? post.updated : post.outdated;
      const bool is_taken =
          surges ? place != nullptr : post.updated != nullptr || post.outdated != nullptr;
      if (pod->has_ended() && post.fit != kUnwanted) RemarkOnEnded(*pod, post.node);
      post.fit == kUnwanted || pod->has_ended() || is_taken ? Delete(*pod) : void(place = pod);
    }
    const bool is_vacant =
        surges ? std::ranges::all_of(post.pods, &Replica::is_terminating) : post.pods.empty();
    if (is_vacant) Create(post);
  }

  void Replace(int64_t allowance) {
    for (const Post& post : posts_) {
      const Replica* pod = post.updated != nullptr ? post.updated : post.outdated;
      if (pod != nullptr && IsAvailable(*pod)) continue;
      if (post.fit == kWanted) --allowance;
      if (post.outdated != nullptr) Delete(*post.outdated);
    }
    for (const Post& post : posts_) {
      if (post.outdated != nullptr && IsAvailable(*post.outdated) && allowance-- > 0)
        Delete(*post.outdated);
    }
  }

  void Overlap(int64_t allowance) {
    std::vector<const Post*> waiting;
    for (const Post& post : posts_) {
      if (post.outdated == nullptr) continue;
      const bool old_works = IsAvailable(*post.outdated);
      if (post.updated != nullptr) {
        IsAvailable(*post.updated) || !old_works ? Delete(*post.outdated) : void(--allowance);
      } else if (post.fit == kWanted) {
        old_works ? waiting.push_back(&post) : Create(post);
      }
    }
    for (int64_t i = 0; i < std::min(allowance, std::ssize(waiting)); ++i) Create(*waiting[i]);
  }

  void Create(const Post& post) {
    if (post.fit == kWanted && room_-- > 0)
      plan_.writes.push_back(CreateRequest(daemon_.PodFor(post.node)));
  }

  void Delete(const Replica& pod) {
    if (!pod.is_terminating) plan_.writes.push_back(DeleteRequest(*pod.object));
  }

  void RemarkOnEnded(const Replica& pod, std::string_view node) {
    const bool has_failed = pod.phase == "Failed";
    plan_.remarks.push_back(
        {has_failed, has_failed ? "FailedDaemonPod" : "SucceededDaemonPod",
         fmt::format("Found {} daemon pod {} on node {}, will try to {} it", Lower(pod.phase),
                     Cut(pod.object->key, '/').second, node, has_failed ? "kill" : "delete")});
  }

  DaemonSet& set_;
  const Daemon& daemon_;
  const WallTime now_;
  Plan& plan_;
  int64_t room_ = 0;
  std::vector<Post> posts_;
  absl::btree_map<std::string, std::vector<const Replica*>, std::less<>> nodeless_;
};

bool ChangesFit(const Event& node) {
  const auto labels = [](const Object& each) {
    return AllOfField(each.metadata().bytes(), metav1::ObjectMeta::kLabelsFieldNumber);
  };
  const auto spec = [](const Object& each) {
    return BytesAt(each.bytes, {corev1::Node::kSpecFieldNumber});
  };
  return node.type != EventType::kModified || labels(*node.before) != labels(*node.object) ||
         spec(*node.before) != spec(*node.object);
}

class DaemonSets final : public Owner {
 public:
  explicit DaemonSets(std::string_view name)
      : Owner(name, "daemonset-controller", ResourceOf<DaemonSet>(),
              {kPods, kControllerRevisions}) {}

 private:
  Selector SelectorOf(const Object& workload) const override {
    return Selector(Parse<DaemonSet>(workload.bytes).spec().selector());
  }

  void NoticeOther(const Event& event, const State& /*state*/) override {
    if (event.object->Is(kNodes) && ChangesFit(event)) WakeAll();
  }

  Plan Reconcile(const Object& object, const State& state, Moment now) override {
    Plan plan;
    const TemplateHistory history(object, Claim(object, kControllerRevisions, state, plan),
                                  kRevisionLabel);
    std::vector<Replica> pods = ReplicasOf(Claim(object, kPods, state, plan));
    if (!plan.writes.empty() || object.metadata().is_terminating()) return plan;

    auto set = Parse<DaemonSet>(object.Versioned());
    const appsv1::DaemonSetStatus before = set.status();
    int32_t collisions = before.collision_count();
    const Object* newest = history.Settle(set.spec().template_(), collisions, state, plan);
    if (!plan.writes.empty()) return plan;
    if (newest == nullptr) {
      set.mutable_status()->set_collision_count(collisions);
    } else {
      const auto hash_of = [](const Object& each) { return each.metadata().Label(kRevisionLabel); };
      const Daemon daemon(object, set, hash_of(*newest).value_or(""));
      Round round(set, daemon, pods, state, now.wall, plan);
      round.Count();
      round.Act(Pauses(object, set.status().desired_number_scheduled(), now.uptime, plan)
                    ? 0
                    : RoomBeside(pods));
      history.Trim(
          set.spec().revision_history_limit(),
          [&](const Object& revision) {
            return std::ranges::any_of(pods, [&](const Replica& pod) {
              return hash_of(*pod.object) == hash_of(revision);
            });
          },
          plan);
    }
    if (!Equivalent(before, set.status())) plan.writes.push_front(UpdateRequest(set, "status"));
    return plan;
  }
};

}  // namespace

std::unique_ptr<Controller> MakeDaemonSetController(std::string_view name) {
  return std::make_unique<DaemonSets>(name);
}

}  // namespace muster
