#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apiserver/net/loop.h"
#include "apiserver/rest/selection.h"
#include "store/state/event.h"

namespace muster {

class WatchHub;

// The frames that have been made of one event, so that each is made once however many watch.
class Frames {
 public:
  explicit Frames(const Event& event) : event_(event) {}

  const Event& event() const { return event_; }

  // `type` is what the event is to a watcher, for whom an object may enter or leave a selection.
  const std::string& Get(Format format, const Resource& resource, EventType type);

 private:
  struct Frame {
    Format format;
    const Resource* resource;
    EventType type;
    std::string bytes;
  };

  const Event& event_;
  absl::InlinedVector<Frame, 2> frames_;
};

// The body of one watch. It sends the initial state, catches up from the log, and then takes
// events from its hub. A client that reads slowly falls back to the log, so it costs no memory.
class Watcher final : public BodyStream {
 public:
  // `hub` must outlive the response. With `past`, that is the newest state that the watch will
  // ever know, and it shows no Secret's values.
  static absl::StatusOr<HttpResponse> Open(const Call& call, WatchHub& hub,
                                           std::optional<State> past = {});

  Watcher(WatchHub& hub, Selection selection, Format format, const ListOptions& options,
          std::optional<State> past);
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  ~Watcher() override;

  const Selection& selection() const { return selection_; }

  Flow Read(std::string& out) override;

  // The hub calls this with each new event that may be of interest.
  void Offer(Frames& frames);

  // Ends the body after what has been buffered.
  void End();

 private:
  enum class Phase : uint8_t { kInitial, kCatchingUp, kLive, kEnded };

  void SendInitialSlice();
  absl::Status CatchUpSlice();
  void Send(Frames& frames);
  bool CanShow(const Object& object);
  void SendBookmark(bool ends_initial_events);
  void Fail(const absl::Status& error);
  void OnBookmarkTime();

  WatchHub& hub_;
  const Selection selection_;
  Format format_;
  const ListOptions options_;
  const std::optional<Revision> stops_at_;  // Set for a watch of the past.
  Phase phase_ = Phase::kCatchingUp;
  std::optional<State> initial_;
  std::string last_initial_key_;
  Revision position_ = 0;  // Everything up to here has been sent, or was of no interest.
  std::string buffer_;
  Loop::Timer bookmark_timer_;
  Loop::Timer timeout_timer_;
};

}  // namespace muster
