#include "apiserver/pki/authority.h"
#include "cmd/commands/commands.h"
#include "cmd/server/instance.h"
#include "store/base/files.h"
#include "store/codec/json_text.h"
#include "store/codec/yaml.h"

namespace muster {

absl::Status PrintKubeconfig(const KubeconfigOptions& options) {
  if (options.user.empty() == options.node.empty()) return BadInput("give --user or --node");
  User user{options.user, options.groups};
  if (!options.node.empty())
    user = {Concat(kNodeUserPrefix, options.node), {std::string(kNodesGroup)}};
  const std::string names = user.name + Join(user.groups, "");
  if (!IsUtf8(names) || Printable(names) != names || Contains(user.groups, ""))
    return BadInput("the names of a user and of groups must be printable text");

  ASSIGN_OR_RETURN(const std::filesystem::path folder, DataFolderPath(options.data_dir));
  // Its presence also shows that the authority exists, and will not be made here.
  const absl::StatusOr<std::string> text = ReadTextFile(DataFolder::KubeconfigIn(folder));
  if (!text.ok()) return Within("run `muster serve` on this data folder first", text.status());
  ASSIGN_OR_RETURN(const Json own, ParseDocument(*text, nullptr));
  std::string server = options.server;
  for (const Json& entry : own["clusters"].items()) {
    if (server.empty()) server = entry["cluster"]["server"].text();
  }
  if (!server.starts_with("https://")) return BadInput("--server must start with https://");
  ASSIGN_OR_RETURN(const Authority authority, Authority::LoadOrCreate(DataFolder::PkiIn(folder)));
  fmt::print("{}", authority.Kubeconfig(server, user));
  return absl::OkStatus();
}

}  // namespace muster
