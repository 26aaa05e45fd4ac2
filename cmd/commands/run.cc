#include <absl/cleanup/cleanup.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/client/print.h"
#include "cmd/commands/commands.h"
#include "cmd/server/instance.h"
#include "cmd/server/signals.h"
#include "controller/minion/sources.h"
#include "store/base/process.h"

namespace muster {
namespace {

// Returns the exit status that a shell would give.
int RunToEnd(std::vector<std::string> command, const std::filesystem::path& kubeconfig,
             const HeldSignals& signals) {
  const absl::StatusOr<pid_t> child =
      Spawn({std::move(command), {{"KUBECONFIG", kubeconfig.string()}}, signals.before()});
  if (!child.ok()) {
    PrintMessage(MessageOf(child.status()));
    return absl::IsNotFound(child.status()) ? 127 : 126;
  }
  int status = 0;
  while (waitpid(*child, &status, WNOHANG) == 0) {
    // What the terminal sends has reached the child already.
    const siginfo_t signal = signals.Await();
    if (signal.si_signo != SIGCHLD && signal.si_code != SI_KERNEL) kill(*child, signal.si_signo);
  }
  return ExitStatusOf(status);
}

absl::StatusOr<int> Run(ServeOptions options, const std::vector<std::string>& command) {
  const HeldSignals signals({SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGCHLD});
  const bool is_throwaway = options.data_dir.empty();
  if (is_throwaway) {
    std::error_code error;
    const std::filesystem::path parent = std::filesystem::temp_directory_path(error);
    if (error) return Failure("there is no folder for temporary files: {}", error.message());
    options.data_dir = parent / "muster-XXXXXX";
    if (mkdtemp(options.data_dir.data()) == nullptr) return FileError("make", options.data_dir);
  }
  const absl::Cleanup remove = [&] {
    std::error_code ignored;
    if (is_throwaway) std::filesystem::remove_all(options.data_dir, ignored);
  };
  ASSIGN_OR_RETURN(const std::unique_ptr<Instance> instance, Instance::Serve(options));
  instance->store().AwaitQuiet();
  return RunToEnd(command, std::filesystem::absolute(instance->kubeconfig()), signals);
}

}  // namespace

void AddRun(Command& program) {
  Command command = program.Add(
      "run", "Give a command a throwaway simulated cluster, through KUBECONFIG",
      {"muster run -- kubectl get nodes",
       "muster run --machines 'gpu-{1..8}' --node-resources nvidia.com/gpu=8 -- go test ./..."});
  auto& options = command.Keep<ServeOptions>();
  options.listen = "127.0.0.1:0";
  options.simulates = true;
  options.minions.sync.capacity.cpu_millis = 64'000;
  options.minions.sync.capacity.memory = Quantity::Of("256Gi");
  auto& words = command.Keep<std::vector<std::string>>();
  command.Texts("command", "", words, "The command, after --").Required();
  command.Serves(options, [&options, &words, command] {
    if (!command.WasGiven("--machines") && options.minions.machines_file.empty())
      options.minions.machines = ExpandMachines("node-{1..3}").value();
    return Run(options, words);
  });
}

}  // namespace muster
