#include "cmd/commands/commands.h"

namespace muster {
namespace {

absl::Status VerifyLog(Session& session) {
  ASSIGN_OR_RETURN(const Json verified, session.client->Call({.target = "/muster/v1/verify"}));
  if (session.PrintData(verified)) return absl::OkStatus();
  const auto number = [&](std::string_view key) { return verified[key].integer(); };
  fmt::print("Revisions {} to {} are whole: {} events, {} checkpoints, {} objects\n",
             number("oldestRevision"), number("revision"), number("events"), number("checkpoints"),
             number("objects"));
  return absl::OkStatus();
}

}  // namespace

void AddVerify(Command& program) {
  program
      .Add("verify", "Check every record of the log, and fail if it is damaged",
           {"muster verify", "muster verify --data-dir /backups/monday"})
      .Asks(VerifyLog);
}

}  // namespace muster
