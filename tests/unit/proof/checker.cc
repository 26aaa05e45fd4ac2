// The audits give the model, and each write is matched with its change. Then each operation, in the
// order of their returns, takes the earliest revision that fits its answer and that is no earlier
// than those of the operations that had returned when it was called. The earliest leaves the most
// room for those after it, so the history is strictly serializable exactly if each finds one.
#include "proof/checker.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "proof/model.h"

namespace muster::proof {
namespace {

using enum Rule;

std::string Describe(const Version& version) {
  const Fields& fields = version.fields;
  return fmt::format("{}@{}(value={} mark={} colour={} node={})", version.key, version.revision,
                     fields.value, fields.mark, fields.colour, fields.node);
}

std::string Describe(const Change& change) {
  return fmt::format("{} {}", NameOf(change.type), Describe(change.version));
}

template <typename Item>
std::string Describe(const std::vector<Item>& items) {
  constexpr size_t kMostShown = 8;
  std::string text = "[";
  for (size_t i = 0; i < std::min(items.size(), kMostShown); ++i) text += Describe(items[i]) + " ";
  return text + (items.size() > kMostShown ? "...]" : "]");
}

std::string Describe(const Operation& operation) {
  constexpr auto kActions = std::to_array({"create", "update", "patch", "bind", "delete", "get",
                                           "list", "past list", "watch", "audit"});
  const auto& [question, answer, called, returned] = operation;
  return fmt::format("ticks {}-{}: {} {} (revision={} token={} colour={}) gave {} {} {}",
                     called.tick, returned.tick, kActions.at(static_cast<size_t>(question.action)),
                     question.key, question.revision, question.token, question.colour,
                     answer.status, answer.message,
                     answer.changes.empty() ? Describe(answer.objects) : Describe(answer.changes));
}

bool IsFollowed(const std::string& key) {
  return std::ranges::any_of(kKinds, [&](std::string_view kind) { return key.starts_with(kind); });
}

bool IsAudit(const Operation& operation) {
  return operation.question.action == Action::kAudit && operation.answer.is_success();
}

Revision EndOf(const Operation& stream) {
  const std::vector<Change>& changes = stream.answer.changes;
  return changes.empty() ? stream.question.revision : changes.back().version.revision;
}

// The revisions that one write took. The deletion of a pod takes two.
struct Extent {
  Revision first = 0;
  Revision last = 0;
};

class Checker {
 public:
  Checker(const History& history, Tally& tally)
      : history_(history), tally_(tally), operations_(ByReturn(history)), model_(MergeAudits()) {}

  std::vector<Violation> Run() && {
    IndexChanges();
    CheckTransactions();
    for (const Operation* operation : operations_) {
      if (operation->answer.status == kUnknown) continue;
      const Revision reached = Place(*operation, ReachedBefore(*operation));
      reached_[operation->returned.tick] = std::max(reached, reached_.rbegin()->second);
    }
    ExplainTheRest();
    // These need to know when each revision was made, which is known only now.
    for (const Operation* operation : operations_) {
      if (operation->answer.status == kGone) CheckExpiry(*operation);
      if (IsAudit(*operation)) CheckOmissions(*operation);
    }
    return std::move(violations_);
  }

 private:
  static std::vector<const Operation*> ByReturn(const History& history) {
    std::vector<const Operation*> operations;
    operations.reserve(history.operations.size());
    for (const Operation& operation : history.operations) operations.push_back(&operation);
    std::ranges::sort(operations, {}, [](const Operation* each) { return each->returned.tick; });
    return operations;
  }

  template <typename Subject>
  void Report(Rule rule, const Subject& subject, std::string_view why) {
    violations_.push_back({rule, fmt::format("{}: {}", Describe(subject), why)});
  }

  // Where audits differ the later is believed, so that what was lost shows as lost.
  std::map<Revision, Change> MergeAudits() {
    std::map<Revision, Change> changes;
    for (const Operation* audit : operations_) {
      if (!IsAudit(*audit)) continue;
      if (const auto lost = changes.upper_bound(EndOf(*audit)); lost != changes.end()) {
        Report(kUndone, lost->second, "a later audit ends before it");
        changes.erase(lost, changes.end());
      }
      for (const Change& change : audit->answer.changes) {
        Change& known = changes.try_emplace(change.version.revision, change).first->second;
        if (known != change) Report(kUndone, known, "a later audit has " + Describe(change));
        known = change;
      }
    }
    return changes;
  }

  void IndexChanges() {
    Revision last = 0;
    for (const auto& [revision, change] : model_.changes()) {
      if (revision != std::exchange(last, revision) + 1)
        Report(kErased, change, "no audit has the revision before it");
      if (IsFollowed(change.version.key)) IndexChange(change);
    }
  }

  // Files the change under what a client that made it would know it by.
  void IndexChange(const Change& change) {
    const auto& [key, revision, uid, fields] = change.version;
    const Version* before = model_.Get(key, revision - 1);
    if ((before == nullptr) != (change.type == EventType::kAdded) ||
        (before != nullptr && before->uid != uid))
      return Report(kUnexplained, change, "it does not follow from the change before");
    const Fields old = before != nullptr ? before->fields : Fields();
    if (!old.node.empty() && fields.node != old.node)
      Report(kBoundTwice, change, "it was on " + old.node);

    if (change.type == EventType::kDeleted || fields.is_terminating) {
      unclaimed_deletions_.try_emplace(uid, Extent{revision}).first->second.last = revision;
      return;
    }
    Fields scheduled = old;
    scheduled.node = fields.node;
    if (key.starts_with(kPodKeys) && before != nullptr && fields == scheduled) {
      if (fields.node != old.node) ++tally_["pods bound by the scheduler"];
      return;
    }
    const std::string& token = fields.mark.empty() ? fields.value : fields.mark;
    if (!unclaimed_writes_.try_emplace(token, Extent{revision, revision}).second)
      Report(kUnexplained, change, "its write had already taken effect");
  }

  // The transactions that clients can recognise are a gang's bindings and a pod's deletion.
  void CheckTransactions() {
    std::map<std::string, int> bound_by_gang;
    std::string open;  // The gang or the uid whose transaction must go on.
    for (const auto& [revision, change] : model_.changes()) {
      const auto& [key, unused, uid, fields] = change.version;
      const Version* before = model_.Get(key, revision - 1);
      const bool binds_member = !fields.gang.empty() && !fields.node.empty() && before != nullptr &&
                                before->fields.node.empty();
      const std::string& name = binds_member ? fields.gang : uid;
      if (!open.empty() && open != name)
        Report(kSplitTransaction, change, "it interrupts the transaction of " + open);
      const bool goes_on = binds_member
                               ? ++bound_by_gang[name] < kGangSize
                               : fields.is_terminating && change.type != EventType::kDeleted;
      open = goes_on ? name : "";
      if (goes_on) within_transaction_.insert(revision);
      if (binds_member && !goes_on) ++tally_["gangs bound"];
    }
  }

  Revision ReachedBefore(const Operation& operation) const {
    return std::prev(reached_.lower_bound(operation.called.tick))->second;
  }

  // Returns a revision that the cluster had certainly reached when the operation returned.
  Revision Place(const Operation& operation, Revision earliest) {
    const auto& [question, answer, called, returned] = operation;
    if (answer.status == kUnavailable && history_.may_be_unavailable) {
      ++tally_["requests refused as unavailable"];
      return 0;
    }
    if (question.is_write()) {
      if (answer.is_success()) return PlaceWrite(operation, earliest);
      return answer.status == kDiskFull ? CheckDiskFull(operation) : PlaceRead(operation, earliest);
    }
    if (question.action == Action::kGet) return PlaceRead(operation, earliest);
    if (!answer.is_success()) {
      if (answer.status != kGone) Report(kWrongRefusal, operation, "it is never due");
      return 0;
    }
    if (question.action == Action::kWatch) {
      const std::vector<Change> due = model_.Watch(question, answer.changes.size());
      if (answer.changes != due) Report(kWrongWatch, operation, "the model has " + Describe(due));
      tally_["watch events"] += std::ssize(due);
      return EndOf(operation);
    }
    if (question.action == Action::kAudit)
      return PlaceSnapshot(operation, EndOf(operation), earliest);
    CheckList(operation);
    return question.revision != 0 ? question.revision
                                  : PlaceSnapshot(operation, answer.revision, earliest);
  }

  Revision PlaceWrite(const Operation& write, Revision earliest) {
    const auto& [question, answer, called, returned] = write;
    const auto claimed = question.action == Action::kDelete && !answer.objects.empty()
                             ? unclaimed_deletions_.extract(answer.objects.front().uid)
                             : unclaimed_writes_.extract(question.token);
    if (claimed.empty()) {
      Report(kLostWrite, write, "the log does not have it");
      return 0;
    }
    ++tally_["acknowledged writes"];
    CheckWrite(write, claimed.mapped(), earliest);
    return claimed.mapped().last;
  }

  void CheckWrite(const Operation& write, Extent extent, Revision earliest) {
    const auto& [question, answer, called, returned] = write;
    if (extent.first <= earliest)
      Report(kOutOfOrder, write, fmt::format("revision {} had been reached", earliest));
    made_after_[extent.first] = called.served;
    const Effect effect = EffectOf(question, model_.Get(question.key, extent.first - 1));
    const Version* after = model_.Get(question.key, extent.last);
    bool is_right =
        answer.status == kUnknown ? effect.status < kNotFound : effect.status == answer.status;
    if (question.action == Action::kDelete) {
      is_right &= model_.changes().at(extent.last).version.key == question.key && after == nullptr;
    } else {
      is_right &= after != nullptr && after->revision == extent.last &&
                  after->fields == effect.fields &&
                  (answer.objects.empty() || answer.objects.front() == *after);
    }
    if (!is_right)
      Report(kWrongWrite, write, "the log has " + Describe(model_.changes().at(extent.last)));
  }

  // For a get, and for a refused write, which reads its object.
  Revision PlaceRead(const Operation& operation, Revision earliest) {
    const Question& question = operation.question;
    const Answer& answer = operation.answer;
    const auto first_fit = [&](Revision from) {
      std::optional<Revision> at = from;
      for (; at; at = model_.NextChange(question.key, *at)) {
        const Version* object = model_.Get(question.key, *at);
        if (question.is_write() ? EffectOf(question, object).status == answer.status
            : object == nullptr ? answer.status == kNotFound
                                : answer.objects == std::vector{*object})
          break;
      }
      return at;
    };
    const std::optional<Revision> at = first_fit(earliest);
    if (!at) {
      Report(question.is_write() ? kWrongRefusal
             : first_fit(0)      ? kOutOfOrder
                                 : kWrongRead,
             operation, fmt::format("it is true of no revision from {} on", earliest));
      return 0;
    }
    if (answer.status == kConflict) ++tally_["conflicts"];
    const bool sees_part = !answer.objects.empty() && answer.objects.front().fields.is_terminating;
    if (sees_part) Report(kSplitTransaction, operation, "it shows half of a deletion");
    // Whoever sees a transaction's first change comes after its last.
    Revision reached = *at;
    while (within_transaction_.contains(reached)) ++reached;
    return reached;
  }

  Revision PlaceSnapshot(const Operation& operation, Revision revision, Revision earliest) {
    if (revision < earliest) {
      Report(kOutOfOrder, operation,
             fmt::format("it is at revision {}, but {} had been reached", revision, earliest));
    }
    if (within_transaction_.contains(revision))
      Report(kSplitTransaction, operation, fmt::format("revision {} is within one", revision));
    return revision;
  }

  void CheckList(const Operation& list) {
    const auto& [question, answer, called, returned] = list;
    if (answer.revision > model_.newest() ||
        (question.revision != 0 && answer.revision != question.revision))
      return Report(kWrongRead, list, fmt::format("it is at revision {}", answer.revision));
    std::vector<Version> due = model_.List(question, answer.revision);
    const bool has_more = question.limit > 0 && std::ssize(due) > question.limit;
    if (has_more) due.resize(question.limit);
    if (answer.objects != due) Report(kWrongRead, list, "the model has " + Describe(due));
    if (has_more && answer.next_page.empty()) Report(kWrongRead, list, "it lacks a next page");
    ++tally_[question.action == Action::kPastList ? "past lists"
             : !question.after_key.empty()        ? "later pages"
             : question.revision != 0             ? "exact lists"
                                                  : "lists"];
  }

  Revision CheckDiskFull(const Operation& write) {
    const bool was_full = std::ranges::any_of(history_.full_disk, [&](const Ticks& ticks) {
      return ticks.first <= write.returned.tick && write.called.tick <= ticks.last;
    });
    if (!was_full) Report(kWrongRefusal, write, "the disk had room");
    if (write.question.action == Action::kDelete)
      Report(kWrongRefusal, write, "a deletion needs no room");
    ++tally_["writes refused for a full disk"];
    return 0;
  }

  // What no acknowledged write made must be the work of one that was cut off.
  void ExplainTheRest() {
    std::vector<const Operation*> deletes;
    for (const Operation* write : operations_) {
      if (!write->question.is_write() || write->answer.status != kUnknown) continue;
      if (write->question.action == Action::kDelete) {
        deletes.push_back(write);
      } else if (const auto claimed = unclaimed_writes_.extract(write->question.token)) {
        CheckWrite(*write, claimed.mapped(), ReachedBefore(*write));
        ++tally_["cut-off writes that happened"];
      } else {
        ++tally_["cut-off writes that did not happen"];
      }
    }
    for (const auto& [token, extent] : unclaimed_writes_)
      Report(kUnexplained, model_.changes().at(extent.first), "no write accounts for it");
    ExplainDeletions(std::move(deletes));
  }

  // A delete with a precondition fits one deletion at most, so those are used first. Any other
  // that fits a deletion also fits all later ones of its key, so it does not matter which is used.
  void ExplainDeletions(std::vector<const Operation*> deletes) {
    std::ranges::stable_partition(deletes, [](auto* each) { return each->question.revision != 0; });
    std::set<Revision> revisions;
    for (const auto& [uid, extent] : unclaimed_deletions_) revisions.insert(extent.first);
    for (const Revision revision : revisions) {
      const Change& change = model_.changes().at(revision);
      const Version* before = model_.Get(change.version.key, revision - 1);
      const auto cause = std::ranges::find_if(deletes, [&](const Operation* each) {
        return each->question.key == change.version.key && ReachedBefore(*each) < revision &&
               EffectOf(each->question, before).status == kOk;
      });
      cause != deletes.end() ? void(deletes.erase(cause))
                             : Report(kUnexplained, change, "no delete accounts for it");
    }
  }

  // A revision was made no earlier than the call of the write that made it or one before it.
  bool MayBeOlder(Revision revision, Duration age, const Operation& witness) const {
    const Duration made = std::prev(made_after_.upper_bound(revision))->second;
    return revision <= model_.newest() && witness.returned.served - made >= age;
  }

  void CheckExpiry(const Operation& read) {
    const Action action = read.question.action;
    const bool is_history = action == Action::kPastList || action == Action::kAudit;
    const bool asks_newest = action == Action::kList && read.question.revision == 0;
    // A revision is current until the next is made.
    if (asks_newest || !MayBeOlder(read.question.revision + 1,
                                   is_history ? history_.retention : kWatchWindow, read))
      Report(is_history ? kErased : kWrongRefusal, read, "that revision is not too old");
    ++tally_[is_history                 ? "past reads out of range"
             : action == Action::kWatch ? "expired watches"
                                        : "expired lists"];
  }

  // Retention takes the start of the log. Elsewhere only old renewals may be missing.
  void CheckOmissions(const Operation& audit) {
    Revision next = audit.question.revision + 1;
    for (const Change& shown : audit.answer.changes) {
      if (shown.version.revision < next) return Report(kWrongRead, audit, "it is out of order");
      const bool is_start = &shown == &audit.answer.changes.front();
      for (auto at = model_.changes().lower_bound(next);
           at != model_.changes().end() && at->first < shown.version.revision; ++at) {
        if (IsOldRenewal(at->second, audit)) {
          ++tally_["renewals dropped"];
        } else if (is_start && MayBeOlder(at->first, history_.retention, audit)) {
          ++tally_["events dropped by retention"];
        } else {
          return Report(kErased, audit, "it lacks " + Describe(at->second));
        }
      }
      next = shown.version.revision + 1;
    }
  }

  bool IsOldRenewal(const Change& change, const Operation& witness) const {
    if (change.type != EventType::kModified || !change.version.key.starts_with(kLeaseKeys))
      return false;
    const auto next = model_.NextChange(change.version.key, change.version.revision);
    return next && MayBeOlder(*next, kWatchWindow, witness);
  }

  const History& history_;
  Tally& tally_;
  std::vector<Violation> violations_;
  const std::vector<const Operation*> operations_;
  const Model model_;
  std::map<std::string, Extent> unclaimed_writes_;     // By token.
  std::map<std::string, Extent> unclaimed_deletions_;  // By uid.
  std::set<Revision> within_transaction_;              // All but the last of each.
  std::map<int64_t, Revision> reached_ = {{0, 0}};     // By tick.
  std::map<Revision, Duration> made_after_ = {{0, {}}};
};

}  // namespace

std::vector<Violation> Check(const History& history, Tally& tally) {
  return Checker(history, tally).Run();
}

std::ostream& operator<<(std::ostream& out, Rule rule) {
  constexpr auto kNames = std::to_array(
      {"lost write", "undone", "erased", "unexplained", "out of order", "wrong write", "wrong read",
       "wrong refusal", "bound twice", "split transaction", "wrong watch"});
  return out << kNames.at(static_cast<size_t>(rule));
}

std::ostream& operator<<(std::ostream& out, const Violation& violation) {
  return out << violation.rule << ": " << violation.description;
}

}  // namespace muster::proof
