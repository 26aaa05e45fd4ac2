#include "store/extend/controller_users.h"

#include <array>

namespace muster {

std::shared_ptr<const User> UserOfController(std::string_view controller) {
  constexpr auto kIrregular = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"daemonset", "daemon-set-controller"},
      {"garbage-collector", "generic-garbage-collector"},
      {"horizontalpodautoscaling", "horizontal-pod-autoscaler"},
      {"node-ipam", "node-controller"},
      {"node-lifecycle", "node-controller"},
      {"persistentvolume-binder", "persistent-volume-binder"},
      {"pod-garbage-collector", "pod-garbage-collector"},
      {"replicationcontroller", "replication-controller"},
      {"root-ca-publisher", "root-ca-cert-publisher"},
      {"serviceaccount", "service-account-controller"},
      {"taint-eviction", "node-controller"},
  });
  if (controller == "scheduler")
    return std::make_shared<User>(
        User{"system:kube-scheduler", {std::string(kAuthenticatedGroup)}});
  std::string account = Concat(controller, "-controller");
  for (const auto& [name, other] : kIrregular) {
    if (name == controller) account = other;
  }
  return std::make_shared<User>(User::OfAccount("kube-system", account));
}

}  // namespace muster
