// What clients asked and what they were told. It knows nothing of faults or of transports.
#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "store/state/event.h"

namespace muster::proof {

// An object's key is one of these and its name. The clients use one namespace.
inline constexpr std::string_view kConfigMapKeys = "configmaps/";
inline constexpr std::string_view kSecretKeys = "secrets/";
inline constexpr std::string_view kLeaseKeys = "leases/";
inline constexpr std::string_view kPodKeys = "pods/";
inline constexpr std::array kKinds = {kConfigMapKeys, kSecretKeys, kLeaseKeys, kPodKeys};

inline constexpr int kGangSize = 3;

// The parts of an object that the model follows.
struct Fields {
  bool operator==(const Fields&) const = default;

  std::string value;   // The token of the last create or update.
  std::string mark;    // The token of the last patch or binding since then.
  std::string colour;  // A label to select by.
  std::string node;
  std::string gang;
  bool is_terminating = false;
};

struct Version {
  bool operator==(const Version&) const = default;

  std::string key;
  Revision revision = 0;
  std::string uid;
  Fields fields;
};

struct Change {
  bool operator==(const Change&) const = default;

  EventType type = EventType::kAdded;
  Version version;
};

enum class Action : uint8_t {
  kCreate,
  kUpdate,
  kPatch,
  kBind,
  kDelete,
  kGet,
  kList,      // One page.
  kPastList,  // From history, so also beyond the watch window.
  kWatch,     // The events that arrived together.
  kAudit,     // A read of the log, which tells the model the order of all changes.
};

struct Question {
  bool is_write() const { return action <= Action::kDelete; }

  Action action = Action::kGet;
  std::string key;  // Of a list or a watch, the kind.
  // A write's precondition, a list's exact revision, or what a watch or an audit starts after.
  Revision revision = 0;
  std::string token;   // Unique to this write.
  std::string colour;  // To write, or to select.
  std::string node;    // To bind to. A pod that is created with one is left to clients to bind.
  std::string gang;
  std::string after_key;  // The last of the page before.
  int limit = 0;
};

// HTTP statuses, and one for an operation that was cut off, and so may or may not have happened.
enum Code : uint16_t {
  kUnknown = 0,
  kOk = 200,
  kCreated = 201,
  kNotFound = 404,
  kConflict = 409,
  kGone = 410,
  kUnavailable = 503,
  kDiskFull = 507,
};

struct Answer {
  bool is_success() const { return status == kOk || status == kCreated; }

  int status = kUnknown;
  std::vector<Version> objects;  // A deletion has only a uid, and a binding has none.
  std::vector<Change> changes;
  Revision revision = 0;  // Of a list.
  std::string next_page;
  std::string message;  // Of a refusal.
};

struct Instant {
  int64_t tick = 0;   // Orders the calls and returns of all clients.
  Duration served{};  // How long servers have run. Downtime and jumps of the clock do not count.
};

struct Operation {
  Question question;
  Answer answer;
  Instant called;
  Instant returned;
};

struct Ticks {
  int64_t first = 0;
  int64_t last = 0;
};

// Audits must not overlap, must between them show every revision, and one must come last.
struct History {
  std::vector<Operation> operations;
  Duration retention = Duration::max();
  std::vector<Ticks> full_disk;     // When a server had reason to think its disk nearly full.
  bool may_be_unavailable = false;  // A replica may refuse anything, if that has no effect.
};

// Thread-safe.
class Recorder {
 public:
  explicit Recorder(std::function<Duration()> served) : served_(std::move(served)) {}

  Instant Now() { return {++ticks_, served_()}; }

  void Add(Operation operation) {
    const std::scoped_lock lock(mutex_);
    operations_.push_back(std::move(operation));
  }

  std::vector<Operation> Take() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(operations_, {});
  }

 private:
  const std::function<Duration()> served_;
  std::atomic<int64_t> ticks_ = 0;
  std::mutex mutex_;
  std::vector<Operation> operations_;
};

}  // namespace muster::proof
