#include <deque>

#include "controller/housekeeping/housekeeping.h"

namespace muster {
namespace {

// All Events live equally long, so a plain queue does; there are too many for a timer each.
class EventExpiry final : public Controller {
 public:
  explicit EventExpiry(std::string_view name) : name_(name) {}

  std::string_view name() const override { return name_; }

  void Observe(const Event& event, const State& /*state*/) override {
    if (event.after() == nullptr || !event.object->Is("events")) return;
    queue_.push_back({event.time.uptime + std::chrono::hours(1), event.object});
    if (queue_.size() < sweeps_at_) return;
    // Or an Event that was deleted or replaced would take memory for the rest of its hour.
    std::erase_if(queue_, [](const Expiry& each) { return each.version.expired(); });
    sweeps_at_ = 2 * queue_.size() + kFewestToSweep;
  }

  Uptime NextStep() const override { return queue_.empty() ? kNever : queue_.front().due; }

  void Step(Cluster& cluster) override {
    const ObjectPtr event = queue_.front().version.lock();
    queue_.pop_front();
    if (event != nullptr && cluster.state().Find(event->key) == event)
      cluster.Write(DeleteRequest(*event)).IgnoreError();
  }

 private:
  static constexpr size_t kFewestToSweep = 1024;

  struct Expiry {
    Uptime due;
    std::weak_ptr<const Object> version;
  };

  std::string name_;
  std::deque<Expiry> queue_;
  size_t sweeps_at_ = kFewestToSweep;
};

}  // namespace

std::unique_ptr<Controller> MakeEventExpiry(std::string_view name) {
  return std::make_unique<EventExpiry>(name);
}

}  // namespace muster
