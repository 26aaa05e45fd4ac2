// The controllers that furnish namespaces and clear away what is no longer wanted.
#pragma once

#include <memory>
#include <string>

#include "store/engine/controller.h"

namespace muster {

// Keeps the service account `default` in every namespace.
std::unique_ptr<Controller> MakeServiceAccountController(std::string_view name);

// Keeps the ConfigMap `kube-root-ca.crt` in every namespace.
std::unique_ptr<Controller> MakeRootCaPublisher(std::string_view name, std::string certificate_pem);

// Empties a namespace that has been deleted, and then lets it go.
std::unique_ptr<Controller> MakeNamespaceController(std::string_view name);

// Deletes objects whose owners are gone, and serves the orphan and foreground policies.
std::unique_ptr<Controller> MakeGarbageCollector(std::string_view name);

// Establishes CustomResourceDefinitions, and deletes the objects of one that is deleted.
std::unique_ptr<Controller> MakeDefinitionKeeper(std::string_view name);

// Has conversion webhooks make the views that custom objects lack.
std::unique_ptr<Controller> MakeViewKeeper(std::string_view name);

// Deletes each Event an hour after it was last written, or after the start.
std::unique_ptr<Controller> MakeEventExpiry(std::string_view name);

}  // namespace muster
