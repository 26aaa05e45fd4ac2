#include "cmd/client/session.h"

#include <thread>

#include "cmd/server/instance.h"
#include "store/base/text.h"
#include "store/codec/json_text.h"
#include "store/codec/yaml.h"

namespace muster {
namespace {

// The kernel frees a large state much faster than its trees do.
void KeepUntilExit(State state) {
  static auto* const kKept = new State();
  *kKept = std::move(state);
}

class InProcessClient final : public Client {
 public:
  explicit InProcessClient(std::unique_ptr<Instance> instance) : instance_(std::move(instance)) {}
  InProcessClient(const InProcessClient&) = delete;
  InProcessClient& operator=(const InProcessClient&) = delete;

  ~InProcessClient() override { KeepUntilExit(instance_->store().Snapshot()); }

  absl::Status Exchange(const ClientRequest& request, const Receive& receive) override {
    instance_->api().Ask({.method = request.method,
                          .target = request.target,
                          .headers = {{"accept", request.accept},
                                      {"content-type", request.content_type},
                                      {"user-agent", "muster"}},
                          .body = request.body,
                          .is_too_large = request.body.size() > kMaxBodyBytes,
                          .user = std::make_shared<User>(Administrator())},
                         receive);
    return absl::OkStatus();
  }

 private:
  std::unique_ptr<Instance> instance_;
};

absl::StatusOr<Session> Connect(const SessionOptions& options,
                                const std::vector<std::filesystem::path>& kubeconfigs) {
  ASSIGN_OR_RETURN(const Endpoint endpoint, LoadKubeconfig(kubeconfigs, options.context));
  return Session{options, MakeHttpsClient(endpoint), endpoint.namespace_name};
}

absl::StatusOr<Session> OpenFolder(const SessionOptions& options,
                                   const std::filesystem::path& path) {
  using namespace std::chrono_literals;
  // A server that is starting or stopping has the folder, but does not answer at its kubeconfig.
  const auto deadline = std::chrono::steady_clock::now() + 30s;
  while (true) {
    ASSIGN_OR_RETURN(std::optional<DataFolder> folder, DataFolder::ClaimForCommand(path));
    if (folder) {
      ASSIGN_OR_RETURN(auto instance, Instance::Open(*std::move(folder)));
      return Session{.options = options,
                     .client = std::make_unique<InProcessClient>(std::move(instance)),
                     .is_in_process = true};
    }
    absl::StatusOr<Session> session = Connect(options, {DataFolder::KubeconfigIn(path)});
    absl::Status status =
        session.ok() ? session->client->Text({.target = "/readyz"}).status() : session.status();
    if (status.ok()) return session;
    if (std::chrono::steady_clock::now() > deadline) return status;
    std::this_thread::sleep_for(20ms);
  }
}

}  // namespace

absl::StatusOr<Session> Session::Open(const SessionOptions& options) {
  const bool names_cluster = !options.kubeconfig.empty() || !options.context.empty();
  if (names_cluster && !options.data_dir.empty())
    return BadInput("give {} or --data-dir, not both",
                    options.kubeconfig.empty() ? "--context" : "--kubeconfig");
  if (names_cluster || (options.data_dir.empty() &&
                        (options.is_kubectl_plugin || !Environment("KUBECONFIG").empty())))
    return Connect(options, KubeconfigPaths(options.kubeconfig));
  ASSIGN_OR_RETURN(const std::filesystem::path path, DataFolderPath(options.data_dir));
  ASSIGN_OR_RETURN(Session session, OpenFolder(options, path));
  session.folder = path;
  return session;
}

std::string Session::Namespace(const std::string& given) const {
  return !given.empty() ? given : !context_namespace.empty() ? context_namespace : "default";
}

bool Session::PrintData(const Json& json) const {
  if (options.output == "json") fmt::print("{}\n", Indented(ToText(json), 4));
  if (options.output == "yaml") fmt::print("{}", ToYaml(json));
  return IsOneOf(options.output, {"json", "yaml"});
}

}  // namespace muster
