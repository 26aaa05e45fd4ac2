// Has the conversion webhook make the views that custom objects lack: after a version was added,
// or if it was down when they were written.
#include "controller/housekeeping/housekeeping.h"
#include "controller/runtime/reconciler.h"
#include "store/custom/custom_resource.h"
#include "store/extend/conversion.h"

namespace muster {
namespace {

// Any served version that a webhook converts; or nullptr.
ResourcePtr ConvertedResource(const ObjectPtr& definition) {
  if (definition == nullptr) return nullptr;
  const std::vector<ResourcePtr> versions = ResourcesDefinedBy(definition);
  if (versions.empty() || versions[0]->custom->conversion == nullptr) return nullptr;
  const auto storage =
      std::ranges::find(versions, versions[0]->custom->storage_version, &Resource::api_version);
  return storage != versions.end() ? *storage : versions[0];
}

bool HasWebhook(const Object& definition) { return Has(definition.bytes, "Webhook"); }

class ViewKeeper final : public Reconciler {
 public:
  using Reconciler::Reconciler;

 private:
  void Notice(const Event& event, const State& state) override {
    const Object& object = *event.object;
    if (object.Is(kDefinitions)) {
      // Compiling is slow, so most definitions are told apart without it.
      const ResourcePtr resource =
          HasWebhook(object) ? ConvertedResource(state.Find(object.key)) : nullptr;
      if (resource == nullptr) return void(converted_.erase(object.name()));
      converted_[object.name()] = resource;
      for (const ObjectPtr& each : state.List(resource->Prefix())) {
        if (LacksSomeView(*resource, *each)) Wake(each->key);
      }
    } else if (!converted_.empty()) {
      const auto resource = converted_.find(Key::Parse(object.key).resource);
      if (resource != converted_.end() && LacksSomeView(*resource->second, object))
        Wake(object.key);
    }
  }

  Plan Reconcile(const Object& object, const State& /*state*/, Moment /*now*/) override {
    const Key key = Key::Parse(object.key);
    const auto resource = converted_.find(key.resource);
    if (resource == converted_.end() || !LacksSomeView(*resource->second, object)) return {};
    return {.writes = {{.verb = Verb::kPatch,
                        .resource = resource->second,
                        .namespace_name = std::string(key.namespace_name),
                        .name = std::string(key.name),
                        .patch = Json::Object()}}};
  }

  // Readers wait for it, so it must notice soon that the webhook is back.
  Duration LongestBackOff() const override { return std::chrono::seconds(2); }

  StringMap<ResourcePtr> converted_;  // By storage name.
};

}  // namespace

std::unique_ptr<Controller> MakeViewKeeper(std::string_view name) {
  return std::make_unique<ViewKeeper>(name);
}

}  // namespace muster
