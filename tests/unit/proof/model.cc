#include "proof/model.h"

#include <algorithm>

namespace muster::proof {
namespace {

bool Selects(const Question& question, const Version* version) {
  return version != nullptr && version->key.starts_with(question.key) &&
         (question.colour.empty() || version->fields.colour == question.colour);
}

}  // namespace

Effect EffectOf(const Question& write, const Version* before) {
  const Fields fresh{.value = write.token, .colour = write.colour, .gang = write.gang};
  if (before == nullptr) {
    const bool creates = write.action == Action::kCreate ||
                         (write.action == Action::kUpdate && write.key.starts_with(kLeaseKeys));
    return {creates ? kCreated : kNotFound, fresh};
  }
  if (write.action == Action::kCreate) return {kConflict};
  if (write.revision != 0 && write.revision != before->revision) return {kConflict};
  if (write.action == Action::kUpdate) return {kOk, fresh};

  Fields fields = before->fields;
  fields.mark = write.token;
  if (write.action != Action::kBind) {
    fields.colour = write.colour;
    return {kOk, fields};
  }
  if (!fields.node.empty()) return {kConflict};
  fields.node = write.node;
  return {kCreated, fields};
}

Model::Model(std::map<Revision, Change> changes) : changes_(std::move(changes)) {
  for (const auto& [revision, change] : changes_)
    revisions_by_key_[change.version.key].push_back(revision);
}

const Version* Model::Get(const std::string& key, Revision revision) const {
  const auto revisions = revisions_by_key_.find(key);
  if (revisions == revisions_by_key_.end()) return nullptr;
  const auto later = std::ranges::upper_bound(revisions->second, revision);
  if (later == revisions->second.begin()) return nullptr;
  const Change& change = changes_.at(*std::prev(later));
  return change.type == EventType::kDeleted ? nullptr : &change.version;
}

std::optional<Revision> Model::NextChange(const std::string& key, Revision revision) const {
  const auto revisions = revisions_by_key_.find(key);
  if (revisions == revisions_by_key_.end()) return std::nullopt;
  const auto later = std::ranges::upper_bound(revisions->second, revision);
  return later != revisions->second.end() ? std::optional(*later) : std::nullopt;
}

std::vector<Version> Model::List(const Question& list, Revision revision) const {
  std::vector<Version> objects;
  for (auto at = revisions_by_key_.upper_bound(std::max(list.key, list.after_key));
       at != revisions_by_key_.end() && at->first.starts_with(list.key); ++at) {
    if (const Version* object = Get(at->first, revision); Selects(list, object))
      objects.push_back(*object);
  }
  return objects;
}

std::vector<Change> Model::Watch(const Question& watch, size_t count) const {
  std::vector<Change> events;
  for (auto at = changes_.upper_bound(watch.revision);
       at != changes_.end() && events.size() < count; ++at) {
    const auto& [revision, change] = *at;
    const Version* before = Get(change.version.key, revision - 1);
    const bool was_selected = Selects(watch, before);
    if (Selects(watch, Get(change.version.key, revision))) {
      events.push_back({was_selected ? EventType::kModified : EventType::kAdded, change.version});
    } else if (was_selected) {
      // An object that leaves a selection is shown as it last was within it.
      events.push_back(
          {EventType::kDeleted, change.type == EventType::kDeleted ? change.version : *before});
      events.back().version.revision = revision;
    }
  }
  return events;
}

}  // namespace muster::proof
