// How commands ask for event lines.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "cmd/flags/command.h"
#include "store/base/text.h"

namespace muster {

// The flags that choose objects by kind and name: "pods", "pods web" or "pod/web".
struct ObjectOptions {
  std::string kind;
  std::string name;
  ScopeOptions scope;
};

// A request to one of the paths under /muster/v1 that answer with event lines.
class LineQuery {
 public:
  explicit LineQuery(std::string_view path) : target_(Concat("/muster/v1/", path, "?")) {}

  // An empty value is left out.
  LineQuery& With(std::string_view name, std::string_view value);
  LineQuery& With(const ObjectOptions& objects);

  // Prints the lines as they are. Fails if the server does, even midway.
  absl::Status PrintRaw(Client& client) const;

  // The same with -o json. Otherwise asks for brief lines, and lets `print` show each.
  absl::Status Print(Session& session, const std::function<void(const Json& line)>& print);

 private:
  absl::Status ForEach(Client& client,
                       const std::function<absl::Status(std::string_view line)>& visit) const;

  std::string target_;
};

}  // namespace muster
