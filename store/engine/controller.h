#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "store/state/state.h"
#include "store/write/request.h"

namespace muster {

// What a controller acts on. Its state includes writes that are not yet on disk.
class Cluster {
 public:
  virtual ~Cluster() = default;

  virtual const State& state() const = 0;
  virtual Moment now() const = 0;

  using Later = std::function<void(absl::StatusOr<Outcome>)>;

  // Commits the write at once, or refuses it. Controllers observe it after this step. If it fails
  // with AwaitingWebhooks it goes on by itself, and `later` gets its outcome between two steps.
  virtual absl::StatusOr<Outcome> Write(Request request, Later later) = 0;
  absl::StatusOr<Outcome> Write(Request request) { return Write(std::move(request), {}); }

  // Commits all of the writes, in order and as one transaction, or none. They rest on the state of
  // this moment, so after AwaitingWebhooks they are dropped. The answers are kept for a next try.
  virtual absl::Status WriteTogether(std::vector<Request> requests) = 0;
};

// A plain object that turns events and the time into writes. It does no I/O and reads no clock,
// so a test can drive it without threads.
class Controller {
 public:
  static constexpr Uptime kNow = Uptime::min();
  static constexpr Uptime kNever = Uptime::max();

  virtual ~Controller() = default;

  // The actor of its writes.
  virtual std::string_view name() const = 0;

  // Gets each object that exists at the start, as if added, and then every change, in order.
  // `state` may be a few events ahead.
  virtual void Observe(const Event& event, const State& state) = 0;

  // When it next has work, if no event comes first.
  virtual Uptime NextStep() const = 0;

  // Does a little of that work. It has observed everything in the cluster's state.
  virtual void Step(Cluster& cluster) = 0;
};

}  // namespace muster
