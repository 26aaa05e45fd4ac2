#include <spdlog/spdlog.h>
#include <unistd.h>

#include "cmd/commands/commands.h"
#include "cmd/server/instance.h"
#include "cmd/server/signals.h"
#include "controller/record/recorder.h"
#include "store/base/text.h"
#include "store/value/names.h"

namespace muster {
namespace {

struct RecordOptions {
  ServeOptions serving{.listen = "127.0.0.1:0"};
  record::Wanted wanted;
};

std::vector<std::string> WordsOf(const std::vector<std::string>& lists) {
  std::vector<std::string> words;
  for (const std::string& list : lists) {
    for (const std::string_view word : Split(list, ',')) words.emplace_back(Trim(word));
  }
  return words;
}

// A new recording must reach its source, so that a mistake leaves no folder. An old one waits.
absl::StatusOr<std::unique_ptr<Instance>> ServeRecording(
    ServeOptions options, const Endpoint& source,
    const absl::StatusOr<record::Identity>& identity) {
  std::error_code unknown;
  const bool is_old = std::filesystem::exists(DataFolder::KubeconfigIn(options.data_dir), unknown);
  if (!is_old || absl::IsUnauthenticated(identity.status())) RETURN_IF_ERROR(identity.status());
  options.recorded_source = identity.value_or(record::Identity{source.url});
  auto instance = Instance::Serve(options);
  if (absl::IsAlreadyExists(instance.status())) RETURN_IF_ERROR(identity.status());
  if (instance.ok() && (*instance)->url() == source.url)
    return BadInput("the kubeconfig names this recording itself");
  return instance;
}

absl::StatusOr<int> Record(const SessionOptions& session, RecordOptions options) {
  if (session.data_dir.empty()) return BadInput("give --data-dir, a folder for the recording");
  if (const std::string& name = options.wanted.namespace_name;
      !name.empty() && !CheckDnsLabel(name).empty())
    return BadInput("-n: {} is not the name of a namespace", Quoted(name));
  options.serving.data_dir = session.data_dir;
  ASSIGN_OR_RETURN(Endpoint source,
                   LoadKubeconfig(KubeconfigPaths(session.kubeconfig), session.context));
  record::Wanted& wanted = options.wanted;
  wanted.kinds = WordsOf(wanted.kinds);
  wanted.excluded_kinds = WordsOf(wanted.excluded_kinds);
  wanted.fallback_namespace = source.namespace_name.empty() ? "default" : source.namespace_name;
  const auto identity = record::Identify(*MakeHttpsClient(source), source.url);

  const HeldSignals signals({SIGINT, SIGTERM});
  RaiseFileLimit();
  ASSIGN_OR_RETURN(const auto instance, ServeRecording(options.serving, source, identity));
  Store& store = instance->store();
  const auto file = std::filesystem::path(session.data_dir) / "positions.json";
  ASSIGN_OR_RETURN(record::Positions positions,
                   record::LoadPositions(file, store.log(), store.Snapshot().revision()));
  spdlog::info("recording {}; to read it, export KUBECONFIG={}", source.url,
               std::filesystem::absolute(instance->kubeconfig()).string());
  absl::Status outcome;
  {
    std::once_flag once;
    const record::Recorder recorder(store, file, std::move(positions), std::move(source), wanted,
                                    [&](absl::Status status) {
                                      std::call_once(once, [&] { outcome = std::move(status); });
                                      kill(getpid(), SIGTERM);
                                    });
    signals.Await();
    spdlog::info("stopping");
  }
  RETURN_IF_ERROR(outcome);
  return 0;
}

}  // namespace

void AddRecord(Command& program) {
  Command command = program.Add(
      "record", "Follow any cluster, read-only, into a data folder",
      {"muster record --kubeconfig ~/.kube/config --data-dir prod",
       "muster record --context staging --data-dir staging --exclude-kinds leases --retention 7d"});
  auto& options = command.Keep<RecordOptions>();
  const SessionOptions& session =
      command.Kubeconfig("The cluster to record; by default $KUBECONFIG or ~/.kube/config");
  command.DataDir("The recording; made if missing");
  command.Texts("--kinds", "KIND,...", options.wanted.kinds, "Only these, such as pods,nodes");
  command.Texts("--exclude-kinds", "KIND,...", options.wanted.excluded_kinds, "All but these");
  command.Text("-n,--namespace", "NAME", options.wanted.namespace_name,
               "Only this namespace, and the kinds that have none");
  command.Text("--listen", "HOST:PORT", options.serving.listen,
               "Where the recording is served; by default a free port on loopback");
  command.Retains(options.serving.retention);
  command.Runs([&] { return Record(session, options); });
}

}  // namespace muster
