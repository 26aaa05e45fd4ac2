// The commands, and what each takes from the command line.
#pragma once

#include <string>
#include <vector>

#include "cmd/client/session.h"
#include "cmd/server/options.h"

namespace muster {

// As in kubectl.
struct ScopeOptions {
  std::string namespace_name;
  bool all_namespaces = false;
  std::string selector;
};

struct ApplyOptions {
  std::vector<std::string> files;
  std::string namespace_name;
};

struct GetOptions {
  std::string kind;
  std::string name;
  ScopeOptions scope;
};

struct LogOptions {
  std::string since;
  std::string until;
  bool follows = false;
  std::string kind;
  std::string name;
  std::string actor;
  ScopeOptions scope;
};

struct KubeconfigOptions {
  std::string data_dir;
  std::string user;
  std::vector<std::string> groups;
  std::string node;
  std::string server;  // Empty for the address that the folder's server last had.
};

// An InvalidArgument error means wrong usage, and any other a failure.
absl::Status Serve(const ServeOptions& options);
absl::StatusOr<int> Run(ServeOptions options, const std::vector<std::string>& command);
absl::Status PrintKubeconfig(const KubeconfigOptions& options);
absl::Status Apply(Session& session, const ApplyOptions& options);
absl::Status Get(Session& session, const GetOptions& options);
absl::Status ShowMinions(Session& session);
absl::Status AddMinion(Session& session, const std::string& name);
absl::Status RemoveMinion(Session& session, const std::string& name);
absl::Status ShowStatus(Session& session);
absl::Status ShowLog(Session& session, const LogOptions& options);
absl::Status CheckReplay(Session& session);

}  // namespace muster
