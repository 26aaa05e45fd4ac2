#include "cmd/client/why_text.h"

#include <fmt/core.h>

#include <map>
#include <span>

#include "cmd/client/print.h"
#include "controller/plan/counted.h"
#include "store/base/text.h"

namespace muster {
namespace {

constexpr size_t kNodesRanked = 4;
constexpr size_t kNodesNamed = 3;
constexpr size_t kPodsNamed = 10;
constexpr size_t kReasonsShown = 10;

using Nodes = std::span<const Json>;

template <typename... Args>
void Say(fmt::format_string<Args...> format, Args&&... args) {
  fmt::print("{}\n", Printable(fmt::format(format, std::forward<Args>(args)...)));
}

// "a, b and c", or "a, b and 7 more".
std::string Listed(const Json::Array& texts, size_t limit = kPodsNamed) {
  std::vector<std::string> parts;
  for (const Json& each : std::span(texts).first(std::min(limit, texts.size())))
    parts.push_back(each.text());
  if (texts.size() > limit) parts.push_back(fmt::format("{} more", texts.size() - limit));
  if (parts.size() < 2) return Join(parts, "");
  return Concat(Join(std::span(parts).first(parts.size() - 1), ", "), " and ", parts.back());
}

std::string When(const Json& stamp) {
  constexpr size_t kThroughSeconds = 19;
  return fmt::format("at {}Z (revision {})", stamp["time"].text().substr(0, kThroughSeconds),
                     stamp["revision"].integer());
}

// It may or may not be a sentence already.
std::string Refusal(const Json& why) {
  const std::string& refusal = why["refusal"].text();
  return refusal.ends_with('.') ? refusal : refusal + ".";
}

bool Fits(const Json& node) { return node["rejected"].is_null(); }

// They come first, the best at the front.
Nodes Fitting(const Json& why) {
  const Json::Array& nodes = why["nodes"].items();
  return {nodes.begin(), std::ranges::find_if_not(nodes, Fits)};
}

const Json* FindNode(const Json& why, std::string_view name) {
  for (const Json& node : why["nodes"].items()) {
    if (node["name"].text() == name) return &node;
  }
  return nullptr;
}

std::string Obstacles(const Json& node) {
  const std::string& name = node["name"].text();
  if (node["obstacles"].items().empty())
    return Concat(name, ": ", Listed(node["rejected"].items()));
  return Concat(name, " ", Listed(node["obstacles"].items()));
}

std::string Behind(const Json& node, const Json& winner) {
  const std::string& name = node["name"].text();
  const std::string& best = winner["name"].text();
  if (const int64_t gap = winner["total"].integer() - node["total"].integer(); gap > 0) {
    std::vector<std::string> differences;
    for (const auto& [plugin, score] : winner["scores"].members()) {
      if (const int64_t lead = node["scores"][plugin].integer() - score.integer(); lead != 0)
        differences.push_back(fmt::format("{} {:+}", plugin, lead));
    }
    return fmt::format("{} fits, but is {} behind {}: {}.", name, Counted(gap, "point"), best,
                       Join(differences, ", "));
  }
  const std::string tie =
      fmt::format("{} fits, and ties with {} at {} points.", name, best, node["total"].integer());
  if (node["pods"] == winner["pods"])
    return tie +
           " They have as many pods, so the tie goes to the older, and then to the first name.";
  return fmt::format("{} A tie goes to the fewest pods: {} has {}, and {} has {}.", tie, best,
                     winner["pods"].integer(), name, node["pods"].integer());
}

void PrintStanding(const Json& why) {
  const std::string& pod = why["pod"].text();
  const std::string& standing = why["standing"].text();
  const std::string& node = why["node"].text();
  const Json& bound = why["bound"];
  const std::string_view is = why["withdrawn"].is_null() ? "is" : "was";
  if (standing == "Scheduled") {
    Say("{} was bound to {} {}.", pod, node, When(bound));
  } else if (standing == "BoundByOther") {
    Say("{} was bound to {} {} by {}, not by Muster's scheduler.", pod, node, When(bound),
        bound["actor"].text());
  } else if (standing == "BoundElsewhere") {
    Say("{} was bound to {} {} in the recorded cluster, not by Muster's scheduler.", pod, node,
        When(bound));
  } else if (standing == "FoundBound") {
    Say("{} was on {} already when it was first recorded {}, so the ranking is of that moment.",
        pod, node, When(bound));
  } else if (standing == "WaitingElsewhere") {
    Say("{} {} waiting in the recorded cluster for {}, as of revision {}.", pod, is,
        why["schedulerName"].text(), why["derivedAt"].integer());
  } else if (standing == "CreatedBound") {
    Say("{} was created with nodeName {} {} by {}, so no scheduler chose.", pod, node, When(bound),
        bound["actor"].text());
  } else if (standing == "Gated") {
    Say("{} {} held back by the scheduling gate{} {}, as of revision {}.", pod, is,
        why["gates"].items().size() == 1 ? "" : "s", Listed(why["gates"].items()),
        why["derivedAt"].integer());
  } else if (standing == "OtherScheduler") {
    Say("{} {} waiting for the scheduler {}, which is not Muster's, as of revision {}.", pod, is,
        why["schedulerName"].text(), why["derivedAt"].integer());
  } else {
    Say("{} {} waiting, as of revision {}.", pod, is, why["derivedAt"].integer());
  }
}

void PrintRulesOf(const Json& decision, std::string_view what) {
  if (decision["otherPolicy"].boolean())
    Say("Another scheduler policy than today's was in force for {}, and is used here.", what);
  if (decision["otherRules"].boolean()) {
    Say("Another version of the scheduler's rules ({}) was in force for {}; today's are used here.",
        decision["rules"].integer(), what);
  }
}

void PrintPreemption(const Json& preemption, const Json& why) {
  const Json::Array& victims = preemption["victims"].items();
  Say("To make room on {}, the scheduler evicted {} {}.", preemption["node"].text(),
      Listed(victims), When(preemption));
  if (preemption["derivedAt"].is_null()) return;
  if (preemption["rules"] != why["rules"] || preemption["otherPolicy"] != why["otherPolicy"])
    PrintRulesOf(preemption, "that");
  const Json& derived = preemption["wouldPreempt"];
  if (derived.is_null()) {
    Say("Derived again, it would evict nothing.");
  } else if (derived["node"] != preemption["node"] ||
             !std::ranges::is_permutation(derived["victims"].items(), victims)) {
    Say("Derived again, it would evict {} on {}.", Listed(derived["victims"].items()),
        derived["node"].text());
  }
}

void PrintLife(const Json& why) {
  PrintStanding(why);
  PrintRulesOf(why, "this");
  for (const Json& preemption : why["preemptions"].items()) PrintPreemption(preemption, why);
  if (const Json& preempted = why["preempted"]; !preempted.is_null())
    Say("It was preempted for {} {}.", preempted["by"].text(), When(preempted));
  if (const Json& ended = why["withdrawn"]; !ended.is_null() && ended != why["deleted"])
    Say("Its wait was ended by {} {}.", ended["actor"].text(), When(ended));
  if (const Json& deleted = why["deleted"]; !deleted.is_null())
    Say("It was deleted by {} {}.", deleted["actor"].text(), When(deleted));
  if (const int64_t earlier = why["earlierLife"].integer(); earlier != 0)
    Say("An earlier pod had this name; --at {} explains that one.", earlier);
}

void PrintChoice(const Json& why) {
  const std::string& standing = why["standing"].text();
  const std::string& choice = why["choice"].text();
  const std::string& node = why["node"].text();
  if (!why["refusal"].text().empty()) Say("No node is chosen: {}", Refusal(why));
  if (standing == "Scheduled" && choice == node) {
    if (why["choseNominated"].boolean())
      Say("It had been nominated for that node, so the scores did not count.");
  } else if (!node.empty()) {
    Say("{} would {}choose {}.{}", standing == "Scheduled" ? "Derived again, it" : "Muster",
        choice == node ? "also " : "", choice.empty() ? "no node" : choice,
        choice == node ? "" : " " + AnswerForNode(why, node));
  } else if (!choice.empty()) {
    Say("{} would choose {}{}.", standing == "Waiting" ? "It fits, and the scheduler" : "Muster",
        choice, standing == "Waiting" ? ", but had not come to it or was not running" : "");
  } else if (!why["nominatedNode"].text().empty()) {
    Say("It is nominated for {}, and waits for room or for its volumes.",
        why["nominatedNode"].text());
  }
  if (const int64_t nominated = why["nominatedAt"].integer(); nominated != 0)
    Say("--at {} explains its nomination.", nominated);
  if (const Json& would = why["wouldPreempt"]; !would.is_null()) {
    Say("Evicting {} would make room on {}.", Listed(would["victims"].items()),
        would["node"].text());
  }
}

// A column for each node, since the plugins' names are too long for columns.
void PrintScores(const std::vector<const Json*>& nodes) {
  std::vector<Row> rows;
  const auto add_row = [&](std::string title, const auto& cell_of) {
    Row& row = rows.emplace_back(Row{std::move(title)});
    for (const Json* node : nodes) {
      const Json& cell = cell_of(*node);
      row.push_back(cell.is_string() ? cell.text() : std::to_string(cell.integer()));
    }
  };
  add_row("SCORE", [](const Json& node) { return node["name"]; });
  for (const Json::Member& score : (*nodes.front())["scores"].members())
    add_row(score.key, [&](const Json& node) { return node["scores"][score.key]; });
  add_row("Total", [](const Json& node) { return node["total"]; });
  add_row("Pods", [](const Json& node) { return node["pods"]; });
  fmt::print("\n");
  PrintTable(rows);
}

void PrintRanking(const Json& why) {
  const Nodes fitting = Fitting(why);
  const int64_t nodes = std::ssize(why["nodes"].items());
  if (nodes == 0) return Say("The cluster has no nodes.");
  Say("{} of {} fit{}.", fitting.size(), Counted(nodes, "node"), fitting.size() == 1 ? "s" : "");
  if (fitting.empty()) return Say("The nearest miss: {}.", Obstacles(why["nodes"].items().front()));

  const auto tied = std::ranges::count_if(
      fitting, [&](const Json& node) { return node["total"] == fitting.front()["total"]; });
  if (tied > 1)
    Say("{} tie for the best score; then the fewest pods win, then the oldest, then the first "
        "name.",
        tied);
  std::vector<const Json*> shown;
  for (const Json& node : fitting) {
    if (shown.size() < kNodesRanked || node["name"] == why["node"]) shown.push_back(&node);
  }
  PrintScores(shown);
}

void PrintRejections(const Json& why) {
  std::map<std::string_view, Json::Array> by_reason;
  for (const Json& node : why["nodes"].items()) {
    for (const Json& reason : node["rejected"].items())
      by_reason[reason.text()].push_back(node["name"]);
  }
  if (by_reason.empty()) return;
  std::vector<std::pair<std::string_view, Json::Array>> groups(by_reason.begin(), by_reason.end());
  std::ranges::stable_sort(groups, std::greater(),
                           [](const auto& each) { return each.second.size(); });
  std::vector<Row> rows = {{"REJECTED", "REASON", "NODES"}};
  for (const auto& [reason, names] :
       std::span(groups).first(std::min(kReasonsShown, groups.size())))
    rows.push_back({std::to_string(names.size()), std::string(reason), Listed(names, kNodesNamed)});
  fmt::print("\n");
  PrintTable(rows);
  if (groups.size() > kReasonsShown)
    Say("-o json has {} more.",
        Counted(static_cast<int64_t>(groups.size() - kReasonsShown), "rarer reason"));
}

}  // namespace

std::string AnswerForNode(const Json& why, std::string_view name) {
  const Json* node = FindNode(why, name);
  if (node == nullptr)
    return fmt::format("There was no node {} at revision {}.", name, why["derivedAt"].integer());
  if (!Fits(*node)) {
    return fmt::format("{} does not fit: {}.{}", name, Listed((*node)["rejected"].items()),
                       (*node)["obstacles"].items().empty()
                           ? ""
                           : Concat(" It ", Listed((*node)["obstacles"].items()), "."));
  }
  const Json* winner = FindNode(why, why["choice"].text());
  if (winner == nullptr)
    return fmt::format("{} fits, but no node is chosen: {}", name, Refusal(why));
  if (winner == node) return fmt::format("{} is the scheduler's choice.", name);
  if (why["choseNominated"].boolean()) {
    return fmt::format("{} fits, but the pod was nominated for {}, so the scores do not count.",
                       name, why["choice"].text());
  }
  return Behind(*node, *winner);
}

void PrintWhy(const Json& why, std::string_view node) {
  PrintLife(why);
  if (node.empty()) {
    PrintChoice(why);
    PrintRanking(why);
    return PrintRejections(why);
  }
  Say("{}", AnswerForNode(why, node));
  const Json* asked = FindNode(why, node);
  const Json* winner = FindNode(why, why["choice"].text());
  if (asked == nullptr || !Fits(*asked)) return;
  PrintScores(winner != nullptr && winner != asked ? std::vector{winner, asked}
                                                   : std::vector{asked});
}

}  // namespace muster
