#include <absl/cleanup/cleanup.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/client/print.h"
#include "cmd/commands/commands.h"
#include "cmd/server/instance.h"
#include "cmd/server/signals.h"
#include "controller/minion/sources.h"
#include "store/base/text.h"

namespace muster {
namespace {

std::vector<char*> CStrings(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& each : strings) pointers.push_back(each.data());
  pointers.push_back(nullptr);
  return pointers;
}

// Returns the exit status that a shell would give.
int RunToEnd(std::vector<std::string> command, const std::filesystem::path& kubeconfig,
             const HeldSignals& signals) {
  std::vector<std::string> environment = {"KUBECONFIG=" + kubeconfig.string()};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("KUBECONFIG=")) environment.emplace_back(*entry);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &signals.before());
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  const int error = posix_spawnp(&child, command[0].c_str(), nullptr, &attributes,
                                 CStrings(command).data(), CStrings(environment).data());
  posix_spawnattr_destroy(&attributes);
  if (error != 0) {
    PrintMessage(Concat("cannot run ", command[0], ": ", std::generic_category().message(error)));
    return error == ENOENT ? 127 : 126;
  }
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    // What the terminal sends has reached the child already.
    const siginfo_t signal = signals.Await();
    if (signal.si_signo != SIGCHLD && signal.si_code != SI_KERNEL) kill(child, signal.si_signo);
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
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
