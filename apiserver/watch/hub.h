#pragma once

#include <absl/container/flat_hash_set.h>

#include <memory>

#include "apiserver/net/loop.h"
#include "store/base/string_map.h"
#include "store/engine/store.h"

namespace muster {

class Watcher;

// Offers each durable event to the watchers of one loop that it may concern. Lives on that loop.
class WatchHub {
 public:
  WatchHub(Store& store, Loop& loop);

  void Add(Watcher& watcher);
  void Remove(Watcher& watcher);

  // The last revision that has been offered.
  Revision revision() const { return revision_; }

  // No event of the resource lies between this and revision().
  Revision LastChangeOf(const Resource& resource) const;

  void EndWatches();

  // Takes no more batches from the store. Thread-safe once the loop has stopped.
  void Unsubscribe() { subscriber_.reset(); }

  const Store& store() const { return store_; }
  Loop& loop() { return loop_; }
  Random& random() { return random_; }

 private:
  using Watchers = absl::flat_hash_set<Watcher*>;
  using Index = StringMap<Watchers>;

  // Each watcher is filed once, under the narrowest thing that its selection fixes.
  struct Audience {
    Index by_node;
    Index by_name;
    Index by_namespace;  // Under "" if it watches all.
    Revision last_change = 0;
  };

  std::pair<Index&, std::string_view> PlaceOf(const Watcher& watcher);
  void Deliver(const Event& event);
  // When a definition changes, its watchers must come back to see objects by the new one.
  void EndWatchesOf(std::string_view storage_name);

  const Store& store_;
  Loop& loop_;
  Random random_;
  std::shared_ptr<Store::Subscriber> subscriber_;
  Revision first_revision_ = 0;
  Revision revision_ = 0;
  StringMap<Audience> audiences_;  // By storage name.
};

}  // namespace muster
