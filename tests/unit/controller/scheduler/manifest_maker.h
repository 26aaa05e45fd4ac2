#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "store/base/random.h"

namespace muster {

// Draws parts of manifests, as YAML, from so few names that they often meet.
class ManifestMaker {
 public:
  static constexpr int kExtendedResources = 20;  // More than the scheduler has columns for.

  ManifestMaker(int seed, int node_names) : random_(seed), node_names_(node_names) {}

  int Below(size_t bound) { return static_cast<int>(random_.Below(bound)); }
  bool OneIn(int times) { return Below(times) == 0; }
  std::string Pick(std::initializer_list<std::string_view> choices) {
    return std::string(std::data(choices)[Below(choices.size())]);
  }

  std::string NodeName();
  std::string Namespace() { return Pick({"default", "default", "default", "blue", "green"}); }
  std::string App() { return Pick({"web", "db", "cache"}); }

  // These also serve as merge patches if `absent` is "null". Otherwise it is empty.
  std::string NodeLabels(std::string_view name, std::string_view absent = "");
  std::string PodLabels(std::string_view absent = "");

  std::string NodeSpec();
  std::string Allocatable();
  std::string Images();

  // The members of a spec, without braces or priority.
  std::string PodSpec();
  std::string PodSelector();
  std::string SchedulerProfile();

 private:
  using Part = std::string (ManifestMaker::*)();

  // "name: [parts], " once in so many times, and otherwise nothing.
  std::string MaybeList(int times, std::string_view name, Part part);

  std::string Container();
  std::string NodeTerm();
  std::string PreferredNodeTerm();
  std::string PodTerm();
  std::string PreferredPodTerm();
  std::string Affinity();
  std::string Spread();
  std::string Toleration();

  Random random_;
  int node_names_;
  int containers_ = 0;
};

}  // namespace muster
