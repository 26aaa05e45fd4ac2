#pragma once

#include <condition_variable>
#include <mutex>
#include <span>

#include "store/extend/dialogue.h"

namespace muster {

// Puts the questions of writes to webhooks. Thread-safe.
class Switchboard {
 public:
  // Calls `done` once all have been answered, or else with false: on any thread, perhaps at once.
  void Ask(std::vector<std::shared_ptr<Dialogue>> dialogues,
           std::function<void(bool is_answered)> done);

  // Gives up on what is under way, and waits for each `done`. Until Open, nothing is asked.
  void Close();
  void Open();

 private:
  void Finish(const std::function<void(bool)>& done);

  std::mutex mutex_;  // Guards the next two.
  bool is_closed_ = false;
  size_t under_way_ = 0;
  std::condition_variable finishes_;
  HttpPool pool_;
};

}  // namespace muster
