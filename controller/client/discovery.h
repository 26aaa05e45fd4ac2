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

  // `word` is what people type: a plural, a kind or a short name, perhaps with a dot and a group.
  bool IsCalled(std::string_view word) const;

  std::string api_version;
  std::string plural;
  std::string kind;
  bool is_namespaced = false;
  std::vector<std::string> short_names;
  std::vector<std::string> verbs;
};

// Asks a server what it has, each thing once.
class Discovery {
 public:
  explicit Discovery(Client& client, std::stop_token stop = {})
      : client_(client), stop_(std::move(stop)) {}

  absl::StatusOr<RemoteResource> FindKind(const std::string& api_version, const std::string& kind);

  // As RemoteResource::IsCalled. A group that does not answer is passed over.
  absl::StatusOr<RemoteResource> FindWord(std::string_view word);

  // Every "group/version", with "v1" first, and in each group the preferred version first.
  absl::StatusOr<std::vector<std::string>> Versions();

  // Without subresources. There are none if the server lacks that version.
  absl::StatusOr<const std::vector<RemoteResource>*> ResourcesOf(const std::string& api_version);

 private:
  absl::StatusOr<Json> Get(const std::string& path);

  Client& client_;
  std::stop_token stop_;
  std::map<std::string, std::vector<RemoteResource>> by_version_;
};

}  // namespace muster
