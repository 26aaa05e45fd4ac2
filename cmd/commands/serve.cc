#include <spdlog/spdlog.h>
#include <unistd.h>

#include "cmd/commands/commands.h"
#include "cmd/server/instance.h"
#include "cmd/server/signals.h"

namespace muster {
namespace {

absl::StatusOr<int> Serve(const ServeOptions& options) {
  RaiseFileLimit();
  const HeldSignals signals({SIGINT, SIGTERM});
  absl::Status ending;
  {
    ASSIGN_OR_RETURN(const std::unique_ptr<Instance> instance,
                     Instance::Serve(options, [&](absl::Status status) {
                       ending = std::move(status);
                       kill(getpid(), SIGTERM);
                     }));
    spdlog::info("serving {}; export KUBECONFIG={}", instance->url(),
                 std::filesystem::absolute(instance->kubeconfig()).string());
    signals.Await();
    spdlog::info("stopping");
  }
  RETURN_IF_ERROR(ending);
  return 0;
}

}  // namespace

void AddServe(Command& program) {
  Command command =
      program.Add("serve", "Run the control plane until SIGINT or SIGTERM",
                  {"muster serve --simulate --machines 'node-{1..3}'",
                   "muster serve --data-dir /var/lib/muster --machines-file machines.txt",
                   "muster serve --listen 127.0.0.1:0 --controllers none"});
  auto& options = command.Keep<ServeOptions>();
  command.Serves(options, [&] { return Serve(options); });
}

}  // namespace muster
