#include "cmd/client/print.h"
#include "cmd/commands/commands.h"
#include "store/base/time.h"

namespace muster {
namespace {

void PrintRecording(const Json& status) {
  if (status["recordedFrom"].text().empty()) return;
  const Json::Array& gaps = status["gaps"].items();
  fmt::print("\n");
  PrintTable({{fmt::format("This is a read-only recording of {}, with {}.",
                           status["recordedFrom"].text(), gaps.empty() ? "no gaps" : "gaps")}});
  if (gaps.empty()) return;
  std::vector<Row> rows = {{"KIND", "GAPS", "LAST FROM", "NOTICED", "REVISION", "REASON"}};
  for (const Json& gap : gaps) {
    rows.push_back({gap["kind"].text(), std::to_string(gap["count"].integer()),
                    gap["since"].is_null() ? "unknown" : gap["since"].text(), gap["noticed"].text(),
                    std::to_string(gap["revision"].integer()), gap["reason"].text()});
  }
  PrintTable(rows);
}

std::string DescribeLeader(const Json& status, bool is_in_process) {
  if (is_in_process) return "none: no server is running";
  if (status["leader"].boolean()) return "this server";
  return status["leaderUrl"].text().empty() ? "none at the moment" : status["leaderUrl"].text();
}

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
      {"Leader", DescribeLeader(status, session.is_in_process)},
  });
  PrintRecording(status);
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
