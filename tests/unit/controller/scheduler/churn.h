#pragma once

#include "manifest_maker.h"
#include "support.h"

namespace muster {

// Makes random changes of every sort that could matter to the scheduler.
class Churn {
 public:
  // `cluster` must outlive this object.
  Churn(TestCluster& cluster, int seed, int nodes);

  // From now on, half of the new pods are in gangs, whose names end in their minimums.
  void FormGangs() { forms_gangs_ = true; }

  void Change();
  void AddNode();
  void RemoveNode();
  void AddPod();

 private:
  // The key of some object, or an empty string.
  std::string AnyKey(std::string_view prefix);

  void ChangeNode();
  void ChangePod();
  void RemovePod();
  void ReplaceSelectingObject();
  void ChangePolicy();

  TestCluster& cluster_;
  ManifestMaker make_;
  bool forms_gangs_ = false;
  std::vector<std::string> pod_specs_;  // Few, so that pods are alike and what is cached is used.
};

}  // namespace muster
