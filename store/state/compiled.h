#pragma once

#include <absl/container/flat_hash_map.h>

#include <mutex>

#include "store/state/object.h"

namespace muster {

// Returns the `T` that `make()` gives for this version of an object. It is made once, and kept for
// as long as the object is. Thread-safe.
template <typename T, typename Make>
std::shared_ptr<const T> CompiledFrom(const ObjectPtr& object, Make make) {
  struct Entry {
    std::weak_ptr<const Object> source;
    std::shared_ptr<const T> compiled;
  };
  static std::mutex mutex;
  static absl::flat_hash_map<const Object*, Entry> cache;
  std::unique_lock lock(mutex);
  if (const auto at = cache.find(object.get()); at != cache.end() && !at->second.source.expired())
    return at->second.compiled;
  lock.unlock();
  std::shared_ptr<const T> compiled = make();
  lock.lock();
  absl::erase_if(cache, [](const auto& entry) { return entry.second.source.expired(); });
  return cache.try_emplace(object.get(), Entry{object, std::move(compiled)}).first->second.compiled;
}

}  // namespace muster
