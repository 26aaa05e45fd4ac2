// The clients whose history is recorded. Each is for one thread, and outlives many servers.
#pragma once

#include <atomic>
#include <map>

#include "proof/history.h"
#include "proof/transport.h"
#include "store/base/random.h"

namespace muster::proof {

// A way to a server on which everything is recorded.
class Line {
 public:
  Line(Transport& transport, Recorder& recorder) : transport_(transport), recorder_(recorder) {}

  Answer Ask(const Question& question, std::string_view page = {}) const;

  // Passes on each run of events, or the refusal, until `receive` returns false or the watch ends.
  // Returns false if it was cut off.
  bool Watch(Question watch, const std::function<bool(const Answer&)>& receive) const;

 private:
  Transport& transport_;
  Recorder& recorder_;
};

// Reads and writes a few objects at random, so that it often collides with others.
class Worker {
 public:
  // Tokens start with `name`, which no other worker may have.
  Worker(std::string name, uint64_t seed) : name_(std::move(name)), random_(seed) {}

  // Returns false if it was cut off.
  bool Step(const Line& line);

  // Returns `write` with a new token, and a colour if it has none.
  Question Signed(Question write);

 private:
  Question ChooseWrite(std::string_view kind, const std::string& key);
  bool CreateGang(const Line& line);
  bool TurnPage(const Line& line, Question list, std::string_view page);
  Revision EarlierRevision();
  bool Ask(const Line& line, const Question& question);

  const std::string name_;
  Random random_;
  int64_t writes_ = 0;
  Revision newest_ = 0;
  std::map<std::string, Revision> versions_;  // As last seen, by key.
  // A paged list goes on some steps later, perhaps after a restart.
  Question open_list_;
  std::string next_page_;
};

// Follows one kind as an informer does: it lists, watches, resumes from the last revision it saw,
// and lists again when refused. Now and then it hangs up, and goes back to an earlier revision.
class Follower {
 public:
  Follower(std::string_view kind, std::string colour, uint64_t seed)
      : kind_(kind), colour_(std::move(colour)), random_(seed) {}

  // Returns when it is cut off.
  void Run(const Line& line);

  const std::string& kind() const { return kind_; }

  // The newest revision that it has reached. Thread-safe.
  Revision reached() const { return reached_; }

  // How often a watch brought events from where an earlier server's had been cut off.
  int64_t resumptions() const { return resumptions_; }

 private:
  void MoveTo(Revision revision);

  const std::string kind_;
  const std::string colour_;
  Random random_;
  Revision position_ = 0;  // 0 if it must list.
  std::atomic<Revision> reached_ = 0;
  int64_t resumptions_ = 0;
};

}  // namespace muster::proof
