#include "controller/housekeeping/housekeeping.h"
#include "controller/runtime/owning.h"
#include "store/codec/protobuf.h"
#include "store/custom/custom_resource.h"
#include "store/rules/conditions.h"
#include "store/schema/proto/apiextensions_v1.pb.h"

namespace muster {
namespace {

using apiextensionsv1::CustomResourceDefinition;
using Names = apiextensionsv1::CustomResourceDefinitionNames;

std::string_view GroupOf(const Object& definition) { return Cut(definition.name(), '.').second; }

std::vector<std::string> WordsOf(const Names& names) {
  std::vector<std::string> words = {names.plural(), names.singular(), names.kind(),
                                    names.list_kind()};
  words.insert(words.end(), names.short_names().begin(), names.short_names().end());
  return words;
}

// Returns a name that another definition of the group has been given, or nothing.
std::string FindClash(const Object& definition, const Names& wanted, const State& state) {
  const std::vector<std::string> own = WordsOf(wanted);
  for (const ObjectPtr& other : state.List(Concat(kDefinitions, "/"))) {
    if (other.get() == &definition || GroupOf(*other) != GroupOf(definition)) continue;
    const auto status = Parse<apiextensionsv1::CustomResourceDefinitionStatus>(
        BytesAt(other->bytes, {CustomResourceDefinition::kStatusFieldNumber}));
    const std::vector<std::string> taken = WordsOf(status.accepted_names());
    if (const auto clash = std::ranges::find_first_of(own, taken); clash != own.end())
      return *clash;
  }
  return "";
}

class DefinitionKeeper final : public Reconciler {
 public:
  using Reconciler::Reconciler;

 private:
  void Notice(const Event& event, const State& /*state*/) override {
    const Object& object = *event.object;
    if (object.Is(kDefinitions)) {
      Wake(object.key);
      event.after() != nullptr&& object.metadata().is_terminating()
          ? void(terminating_.emplace(object.name()))
          : void(terminating_.erase(object.name()));
      for (const std::string& key : std::exchange(clashing_, {})) Wake(key);
    } else if (const std::string_view resource = Key::Parse(object.key).resource;
               !terminating_.empty() && terminating_.contains(resource)) {
      Wake(Key{kDefinitions, "", resource}.ToString());
    }
  }

  Plan Reconcile(const Object& object, const State& state, Moment now) override {
    if (object.metadata().is_terminating()) {
      Plan plan;
      if (DeleteAll(state, Concat(object.name(), "/"), plan) == 0)
        plan.writes.push_back(RemoveFinalizer(object, kCleanupFinalizer));
      return plan;
    }
    auto definition = Parse<CustomResourceDefinition>(object.Versioned());
    const auto before = definition.status();
    auto& status = *definition.mutable_status();
    if (const std::string clash = FindClash(object, definition.spec().names(), state);
        clash.empty()) {
      *status.mutable_accepted_names() = definition.spec().names();
      SetCondition(status.mutable_conditions(),
                   {"NamesAccepted", "True", "NoConflicts", "no conflicts found"}, now.wall);
      SetCondition(
          status.mutable_conditions(),
          {"Established", "True", "InitialNamesAccepted", "the initial names have been accepted"},
          now.wall);
    } else {
      clashing_.push_back(object.key);
      SetCondition(status.mutable_conditions(),
                   {"NamesAccepted", "False", "NameConflict", Quoted(clash) + " is already in use"},
                   now.wall);
      if (!IsTrue(status.conditions(), "Established"))
        SetCondition(status.mutable_conditions(),
                     {"Established", "False", "NotAccepted", "not all names are accepted"},
                     now.wall);
    }
    if (Equivalent(before, status)) return {};
    return {.writes = {UpdateRequest(definition, "status")}};
  }

  StringSet terminating_;              // By name, which is their objects' storage name.
  std::vector<std::string> clashing_;  // Keys of those that wait for a name to become free.
};

}  // namespace

std::unique_ptr<Controller> MakeDefinitionKeeper(std::string_view name) {
  return std::make_unique<DefinitionKeeper>(name);
}

}  // namespace muster
