// What stands in for kubelets, disks and load balancers under --simulate.
#pragma once

#include <memory>

#include "store/engine/controller.h"
#include "store/metering/meter.h"

namespace muster {

// Makes every Node Ready, and gives it an address.
std::unique_ptr<Controller> MakeNodeSimulator(std::string_view name);

// Starts, restarts and stops the pods that are bound, as their annotations say.
std::unique_ptr<Controller> MakePodSimulator(std::string_view name);

// Gives each Service of type LoadBalancer an address, unless it names a class.
std::unique_ptr<Controller> MakeLoadBalancerSimulator(std::string_view name);

// Creates and deletes the volumes of the classes that name it as their provisioner.
std::unique_ptr<Controller> MakeVolumeSimulator(std::string_view name);

// Creates a default storage class of that provisioner.
Request SimulatedStorageClass();

// Reads what pods use from their annotations.
std::shared_ptr<const Meter> MakeSimulatedMeter();

}  // namespace muster
