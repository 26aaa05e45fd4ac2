// The objects that the reference scheduler reads. Nothing in this folder is kept from one decision
// to the next, and none of it uses the real scheduler's code.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "store/state/event.h"
#include "store/value/json.h"

namespace muster::reference {

// By resource: millicores of cpu, and whole units of the rest.
using Amounts = std::map<std::string, int64_t>;

int64_t AmountOf(const Amounts& amounts, const std::string& resource);

// Returns the condition of that type, or null.
const Json& ConditionOf(const Json& pod, std::string_view type);

struct Pod {
  Pod(std::string object_key, const Json& object);

  std::string key, namespace_name, node, nominated_node;
  std::string created, started;  // Times of one format, which sort as text.
  Json labels, owners, spec;
  int64_t priority = 0;
  bool is_terminating = false;
  bool is_preempted = false;  // And so terminating.
  bool is_finished = false;
  Amounts requests;
  // What NodeResourcesFit scores with, before and after the pod is bound.
  Amounts assumed_when_new, assumed_when_bound;
};

struct Node {
  explicit Node(const Json& object);

  std::string name, created;
  Json labels, spec;
  Amounts allocatable;
  std::map<std::string, int64_t> image_bytes;
};

// A node with the pods that are on it, and those that are promised room there.
struct Host {
  const Node* node = nullptr;
  std::vector<const Pod*> pods, nominees;
};

struct World {
  void Apply(const Event& event);

  // In order of name. They point into this object.
  std::vector<Host> Hosts() const;

  // The objects other than pods and nodes whose keys start with `prefix`.
  std::vector<const Json*> List(const std::string& prefix) const;

  std::map<std::string, Pod> pods;
  std::map<std::string, Node> nodes;
  std::map<std::string, Json> others;
  Json profile;  // The first of the KubeSchedulerConfiguration, or null.
};

// The object as the event left it.
Json TreeOf(const Object& object);

}  // namespace muster::reference
