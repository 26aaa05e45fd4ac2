#include "proof/clients.h"

#include <fmt/format.h>

#include "proof/api_form.h"
#include "store/base/text.h"

namespace muster::proof {
namespace {

constexpr int kNamesPerKind = 4;
constexpr std::array kColours = {"red", "blue"};

template <typename Choices>
auto OneOf(Random& random, const Choices& choices) {
  return choices.at(random.Below(choices.size()));
}

bool OneIn(Random& random, int chances) { return random.Below(chances) == 0; }

}  // namespace

Answer Line::Ask(const Question& question, std::string_view page) const {
  const ClientRequest request = RequestOf(question, page);
  int status = kUnknown;
  std::string body;
  const Instant called = recorder_.Now();
  const bool is_whole = transport_.Exchange(request, [&](int code, std::string_view part) {
    status = code;
    body += part;
    return true;
  });
  const Instant returned = recorder_.Now();
  Answer answer = is_whole ? AnswerOf(question, status, body) : Answer();
  recorder_.Add({question, answer, called, returned});
  return answer;
}

bool Line::Watch(Question watch, const std::function<bool(const Answer&)>& receive) const {
  const Instant called = recorder_.Now();
  std::string unread;
  return transport_.Exchange(RequestOf(watch), [&](int status, std::string_view part) {
    const Instant returned = recorder_.Now();
    unread += part;
    const size_t end = unread.rfind('\n');
    if (end == std::string::npos) return true;
    const Answer answer = AnswerOf(watch, status, unread.substr(0, end));
    unread.erase(0, end + 1);
    recorder_.Add({watch, answer, called, returned});
    if (!answer.changes.empty()) watch.revision = answer.changes.back().version.revision;
    return receive(answer);
  });
}

bool Worker::Step(const Line& line) {
  const std::string kind(OneOf(random_, kKinds));
  const std::string key = fmt::format("{}n{}", kind, random_.Below(kNamesPerKind));
  const uint64_t percent = random_.Below(100);
  if (percent < 60) return Ask(line, Signed(ChooseWrite(kind, key)));
  if (percent < 62) return CreateGang(line);
  if (percent < 78) return Ask(line, {Action::kGet, key});
  if (percent < 83 && !next_page_.empty())
    return TurnPage(line, open_list_, std::exchange(next_page_, ""));
  // Beyond the watch window, history does not promise a Lease's renewals.
  if (percent < 88 && kind != kLeaseKeys && newest_ > 0)
    return Ask(line, {Action::kPastList, kind, EarlierRevision()});
  return TurnPage(line,
                  {.action = Action::kList,
                   .key = kind,
                   .revision = OneIn(random_, 2) ? EarlierRevision() : 0,
                   .colour = OneIn(random_, 3) ? OneOf(random_, kColours) : "",
                   .limit = static_cast<int>(random_.Below(3))},
                  "");
}

Question Worker::Signed(Question write) {
  // Of one length, so that a write need not make its object larger.
  write.token = fmt::format("{}-{:05}", name_, ++writes_);
  if (write.colour.empty()) write.colour = OneOf(random_, kColours);
  return write;
}

Question Worker::ChooseWrite(std::string_view kind, const std::string& key) {
  using enum Action;
  Question write{OneOf(random_, std::array{kCreate, kCreate, kUpdate, kUpdate, kUpdate, kPatch,
                                           kPatch, kDelete}),
                 key};
  if (kind == kPodKeys) {
    // Clients race each other to bind some pods, and the scheduler for the others.
    if (write.action == kUpdate) write.action = OneIn(random_, 3) ? kDelete : kBind;
    if (write.action == kBind || OneIn(random_, 2)) write.node = OneOf(random_, kNodes);
  }
  if (write.action != kCreate && write.action != kBind && OneIn(random_, 2))
    write.revision = versions_[key];
  return write;
}

bool Worker::CreateGang(const Line& line) {
  const std::string gang = fmt::format("gang-{}-{}", name_, writes_);
  for (int member = 0; member < kGangSize; ++member) {
    const std::string key = fmt::format("{}{}-{}", kPodKeys, gang, member);
    if (!Ask(line, Signed({.action = Action::kCreate, .key = key, .gang = gang}))) return false;
  }
  return true;
}

bool Worker::TurnPage(const Line& line, Question list, std::string_view page) {
  const Answer answer = line.Ask(list, page);
  if (!answer.next_page.empty() && !answer.objects.empty()) {
    list.revision = answer.revision;
    list.after_key = answer.objects.back().key;
    open_list_ = std::move(list);
    next_page_ = answer.next_page;
  }
  return answer.status != kUnknown;
}

// Either a recent one or any at all.
Revision Worker::EarlierRevision() {
  if (newest_ == 0) return 0;
  const Revision span = OneIn(random_, 2) ? std::min<Revision>(newest_, 30) : newest_;
  return newest_ - static_cast<Revision>(random_.Below(span));
}

bool Worker::Ask(const Line& line, const Question& question) {
  const Answer answer = line.Ask(question);
  for (const Version& object : answer.objects) {
    versions_[object.key] = object.revision;
    newest_ = std::max(newest_, object.revision);
  }
  return answer.status != kUnknown;
}

void Follower::Run(const Line& line) {
  bool resumes = position_ != 0;
  for (bool is_connected = true; is_connected; resumes = false) {
    if (position_ == 0) {
      const Answer list = line.Ask({.action = Action::kList, .key = kind_, .colour = colour_});
      if (!list.is_success() || list.revision == 0) return;
      MoveTo(list.revision);
    }
    const Question watch{
        .action = Action::kWatch, .key = kind_, .revision = position_, .colour = colour_};
    is_connected = line.Watch(watch, [&](const Answer& answer) {
      MoveTo(answer.changes.empty() ? 0 : answer.changes.back().version.revision);
      if (position_ == 0) return false;
      if (std::exchange(resumes, false)) ++resumptions_;
      if (!OneIn(random_, 8)) return true;
      if (OneIn(random_, 2))
        position_ -= static_cast<Revision>(random_.Below(std::min<Revision>(position_, 120)));
      return false;
    });
  }
}

void Follower::MoveTo(Revision revision) {
  position_ = revision;
  reached_ = std::max(reached_.load(), revision);
}

}  // namespace muster::proof
