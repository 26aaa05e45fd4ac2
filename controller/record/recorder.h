#pragma once

#include <map>
#include <set>

#include "controller/record/follower.h"

namespace muster::record {

// Follows a cluster into a store that is a recording of it, until it is destroyed. It keeps a
// Follower for each wanted kind that the source's discovery offers.
class Recorder {
 public:
  // `fail` is called, from another thread, if the recording cannot go on: the folder cannot be
  // written, or the source has turned out to be another cluster.
  Recorder(Store& store, const std::filesystem::path& positions_file, Positions positions,
           Endpoint source, Wanted wanted, Journal::Fail fail);

 private:
  void Run(const std::stop_token& stop);
  absl::Status Round(Client& client, const std::stop_token& stop);
  void Retire(const Offer& offer);
  void Follow(const Offer& offer, const std::stop_token& stop);
  void AwaitFirstLists(bool (*counts)(const RemoteKind&), const std::stop_token& stop);
  void Describe(const RemoteKind& kind);
  void CheckWords(const Offer& offer);
  void AskForDiscovery();
  void SayOnce(const std::string& line);

  Store& store_;
  const Journal::Fail fail_;
  Journal journal_;

  std::mutex mutex_;
  std::condition_variable_any wakes_;
  bool is_discovery_due_ = false;  // Guarded by `mutex_`.

  Commons commons_;
  // The thread's.
  std::map<std::string, Follower> followers_;
  std::set<std::string> said_;
  bool has_announced_ = false;
  std::jthread thread_;
};

}  // namespace muster::record
