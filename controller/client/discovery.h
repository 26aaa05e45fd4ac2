#pragma once

#include <map>
#include <string>
#include <vector>

#include "controller/client/client.h"

namespace muster {

// A resource as a server describes it.
struct RemoteResource {
  // The path of the collection, or of `name` in it.
  std::string Path(std::string_view namespace_name, std::string_view name = {}) const;

  // "replicaset.apps", as kubectl writes it before a name.
  std::string Label() const;

  std::string api_version;
  std::string plural;
  std::string kind;
  bool is_namespaced = false;
  std::vector<std::string> short_names;
};

// Asks a server what it has, each thing once.
class Discovery {
 public:
  // `root` comes before each path, as "/at/15m" does.
  explicit Discovery(Client& client, std::string root = "")
      : client_(client), root_(std::move(root)) {}

  absl::StatusOr<RemoteResource> FindKind(const std::string& api_version, const std::string& kind);

  // `word` is what people type: a plural, a kind or a short name, perhaps with a dot and a group.
  absl::StatusOr<RemoteResource> FindWord(std::string_view word);

 private:
  absl::StatusOr<const std::vector<RemoteResource>*> ResourcesOf(const std::string& api_version);

  Client& client_;
  std::string root_;
  std::map<std::string, std::vector<RemoteResource>> by_version_;
};

}  // namespace muster
