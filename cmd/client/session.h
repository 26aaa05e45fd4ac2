#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "controller/client/client.h"

namespace muster {

// The flags of every command that asks a cluster.
struct SessionOptions {
  std::string kubeconfig;
  std::string context;
  std::string data_dir;
  bool is_kubectl_plugin = false;  // The default cluster is then kubectl's.
  std::string output;              // "json", "yaml", "wide" or empty.
};

// A command's way to its cluster: over HTTPS, or within the process if the folder has no server.
struct Session {
  static absl::StatusOr<Session> Open(const SessionOptions& options);

  // `given`, or else the context's, or else "default".
  std::string Namespace(const std::string& given) const;

  // Prints `json` if -o asks for data, and returns whether it did.
  bool PrintData(const Json& json) const;

  SessionOptions options;
  std::unique_ptr<Client> client;
  std::string context_namespace;
  bool is_in_process = false;
  std::filesystem::path folder;  // If it was reached through its data folder.
};

}  // namespace muster
