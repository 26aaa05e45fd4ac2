#pragma once

#include <memory>
#include <optional>

#include "store/access/user.h"
#include "store/base/string_map.h"
#include "store/engine/store.h"

namespace muster {

// Writes event lines, whose keys docs/history.md lists, for one reader. This reads the disk.
class LineWriter {
 public:
  struct Options {
    bool explains = false;  // Adds `changes` and `origin`.
    bool is_brief = false;  // Gives only the kind, namespace and name of each object.
  };

  // `log` must outlive this object.
  LineWriter(const Log& log, State present, std::shared_ptr<const User> reader, Options options)
      : log_(log), present_(std::move(present)), reader_(std::move(reader)), options_(options) {}

  // The changes are those since `event.before`, or else since the key's previous revision.
  absl::Status Add(Appender& out, const Event& event);

  // The same with `others` as `earlierActors`, unless the event is a change to noise alone.
  absl::Status AddSummary(Appender& out, const Event& event, const Json::Array& others);

 private:
  absl::StatusOr<Json> Explain(const Event& event);
  absl::StatusOr<Json> ChangesOf(const Event& event);
  absl::StatusOr<Json> OriginOf(const Event& event);
  Json QuietTree(const Object& object);
  const Resource& ResourceFor(const Object& object);
  void AddLine(Appender& out, const Event& event, const Json& more);

  const Log& log_;
  const State present_;
  const std::shared_ptr<const User> reader_;
  const Options options_;
  StringMap<ResourcePtr> resources_;  // By kind and origin, since a custom one is slow to make.
  // The object of the last line, since the next is often compared with it.
  Revision last_revision_ = 0;
  Json last_tree_;
  absl::flat_hash_map<Revision, Json> origins_;  // By cause.
};

}  // namespace muster
