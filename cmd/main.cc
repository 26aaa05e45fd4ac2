#include <google/protobuf/stubs/logging.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <cstdio>

#include "cmd/client/print.h"
#include "cmd/commands/commands.h"
#include "store/base/files.h"

namespace muster {
namespace {

void Declare(Command& program) {
  program.Describe(
      "Muster is a Kubernetes control plane in one program.",
      "muster " MUSTER_VERSION " for Kubernetes 1.34, " MUSTER_PLATFORM,
      "Try:\n  muster run -- kubectl get nodes\n  muster serve --simulate --machines "
      "'node-{1..3}'\n\n`muster COMMAND --help` has each command's flags and examples.");
  for (const auto add : {AddServe, AddRun, AddRecord, AddKubeconfig, AddApply, AddGet, AddMinions,
                         AddStatus, AddLog, AddHistory, AddDiff, AddExport, AddImport, AddWhy,
                         AddReplay, AddPlan, AddBackup, AddRestore, AddVerify}) {
    add(program);
  }
}

int Fail(const absl::Status& error) {
  PrintMessage(MessageOf(error));
  return absl::IsInvalidArgument(error) ? kWrongUsage : kFailed;
}

int Main(int argc, char** argv) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("muster"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l: %v", spdlog::pattern_time_type::utc);
  // It would log each body that is not UTF-8, and the client is told anyway.
  const google::protobuf::LogSilencer quiet;
  const absl::StatusOr<int> outcome = Command::Execute(Declare, argc, argv);
  const int status = outcome.ok() ? *outcome : Fail(outcome.status());
  return std::fflush(stdout) == 0 ? status : Fail(FileError("write to", "standard output"));
}

}  // namespace
}  // namespace muster

int main(int argc, char** argv) {
  try {
    return muster::Main(argc, argv);
  } catch (const std::exception& error) {  // From libraries, such as a failure to print.
    return muster::Fail(absl::InternalError(error.what()));
  }
}
