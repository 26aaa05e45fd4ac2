#include "cmd/client/print.h"
#include "cmd/commands/commands.h"
#include "store/base/time.h"

namespace muster {
namespace {

absl::Status ShowStatus(Session& session) {
  ASSIGN_OR_RETURN(const Json status, session.client->Call({.target = "/muster/v1/status"}));
  if (session.PrintData(status)) return absl::OkStatus();
  const auto number = [&](std::string_view key) { return status[key].integer(); };
  PrintTable({
      {"Revisions", fmt::format("{} to {}, since {}", number("oldestRevision"), number("revision"),
                                status["oldestTime"].text())},
      {"Retention",
       fmt::format("{} or {}", FormatAge(std::chrono::seconds(number("retentionSeconds"))),
                   FormatBytes(number("retentionBytes")))},
      {"Log", fmt::format("{}, format {}", FormatBytes(number("logBytes")), number("format"))},
      {"Objects", std::to_string(number("objects"))},
      {"Nodes", std::to_string(number("nodes"))},
      {"Pods", fmt::format("{}, of which {} pending", number("pods"), number("pendingPods"))},
      {"Leader", session.is_in_process ? "none: no server is running" : "this server"},
  });
  return absl::OkStatus();
}

}  // namespace

void AddStatus(Command& program) {
  program
      .Add("status", "Show the revisions kept, sizes and pending pods",
           {"muster status", "muster status --data-dir /var/lib/muster -o json"})
      .Asks(ShowStatus);
}

}  // namespace muster
