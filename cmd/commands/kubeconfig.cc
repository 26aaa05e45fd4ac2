#include "apiserver/pki/authority.h"
#include "cmd/commands/commands.h"
#include "cmd/server/instance.h"
#include "store/base/files.h"
#include "store/codec/json_text.h"
#include "store/codec/yaml.h"

namespace muster {
namespace {

struct KubeconfigOptions {
  std::string user;
  std::vector<std::string> groups;
  std::string node;
  std::string server;  // Empty for the address that the folder's server last had.
};

absl::StatusOr<int> PrintKubeconfig(const std::string& data_dir, const KubeconfigOptions& options) {
  if (options.user.empty() == options.node.empty()) return BadInput("give --user or --node");
  User user{options.user, options.groups};
  if (!options.node.empty())
    user = {Concat(kNodeUserPrefix, options.node), {std::string(kNodesGroup)}};
  const std::string names = user.name + Join(user.groups, "");
  if (!IsUtf8(names) || Printable(names) != names || Contains(user.groups, ""))
    return BadInput("the names of a user and of groups must be printable text");

  ASSIGN_OR_RETURN(const std::filesystem::path folder, DataFolderPath(data_dir));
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
  return 0;
}

}  // namespace

void AddKubeconfig(Command& program) {
  Command command =
      program.Add("kubeconfig", "Print a kubeconfig for a user or a node, good for a year",
                  {"muster kubeconfig --user ci --group deployers > ci.kubeconfig",
                   "muster kubeconfig --node rack-7 --server https://10.0.0.2:6443"});
  auto& options = command.Keep<KubeconfigOptions>();
  const std::string& data_dir = command.DataDir("The folder that has the cluster's keys");
  const Flag user = command.Text("--user", "NAME", options.user, "The user's name");
  command.Texts("--group", "NAME", options.groups, "A group of the user").Needs(user);
  command.Text("--node", "NAME", options.node, "For this node's kubelet");
  command.Text("--server", "URL", options.server, "Where the holder reaches the server");
  command.Runs([&] { return PrintKubeconfig(data_dir, options); });
}

}  // namespace muster
