#include "apiserver/watch/hub.h"

#include "apiserver/watch/watcher.h"
#include "store/custom/custom_resource.h"
#include "store/state/index.h"
#include "store/state/metadata_fields.h"

namespace muster {

WatchHub::WatchHub(Store& store, Loop& loop) : store_(store), loop_(loop) {
  subscriber_ =
      std::make_shared<Store::Subscriber>([this](const std::shared_ptr<const Batch>& batch) {
        loop_.Post([this, batch] {
          for (const Event& event : batch->events) Deliver(event);
        });
      });
  // On the loop, so that no batch is delivered before the revision is known.
  std::promise<void> subscribed;
  loop_.Post([&] {
    revision_ = first_revision_ = store.Subscribe(subscriber_).revision();
    subscribed.set_value();
  });
  subscribed.get_future().wait();
}

void WatchHub::Add(Watcher& watcher) {
  const auto [index, key] = PlaceOf(watcher);
  index[key].insert(&watcher);
}

void WatchHub::Remove(Watcher& watcher) {
  const auto [index, key] = PlaceOf(watcher);
  Watchers& watchers = index[key];
  watchers.erase(&watcher);
  if (watchers.empty()) index.erase(key);
}

Revision WatchHub::LastChangeOf(const Resource& resource) const {
  const auto at = audiences_.find(resource.storage_name);
  return std::max(first_revision_, at != audiences_.end() ? at->second.last_change : 0);
}

std::pair<WatchHub::Index&, std::string_view> WatchHub::PlaceOf(const Watcher& watcher) {
  const Selection& selection = watcher.selection();
  Audience& audience = audiences_[selection.resource().storage_name];
  if (!selection.name().empty()) return {audience.by_name, selection.name()};
  if (!selection.node().empty() && selection.resource().storage_name == kPods)
    return {audience.by_node, selection.node()};
  return {audience.by_namespace, selection.namespace_name()};
}

void WatchHub::Deliver(const Event& event) {
  const Key key = Key::Parse(event.object->key);
  Audience& audience = audiences_[key.resource];
  revision_ = audience.last_change = event.revision();
  Frames frames(event);
  const auto offer = [&](const Index& index, std::string_view under) {
    const auto at = index.empty() ? index.end() : index.find(under);
    if (at == index.end()) return;
    for (Watcher* watcher : at->second) watcher->Offer(frames);
  };
  offer(audience.by_namespace, "");
  if (!key.namespace_name.empty()) offer(audience.by_namespace, key.namespace_name);
  offer(audience.by_name, key.name);
  // A pod never leaves its node, so the one it has now is the only one that can be concerned.
  if (!audience.by_node.empty()) offer(audience.by_node, NodeOfPod(event.object->bytes));
  if (key.resource == kDefinitions && event.before != nullptr &&
      (event.after() == nullptr || GenerationOf(*event.before) != GenerationOf(*event.object)))
    EndWatchesOf(key.name);
}

void WatchHub::EndWatches() {
  for (const auto& [storage_name, audience] : audiences_) EndWatchesOf(storage_name);
}

void WatchHub::EndWatchesOf(std::string_view storage_name) {
  const auto found = audiences_.find(storage_name);
  if (found == audiences_.end()) return;
  const Audience& audience = found->second;
  for (const Index* index : {&audience.by_name, &audience.by_namespace, &audience.by_node}) {
    for (const auto& [under, watchers] : *index) {
      for (Watcher* watcher : watchers) watcher->End();
    }
  }
}

}  // namespace muster
