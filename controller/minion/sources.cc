#include "controller/minion/sources.h"

#include <algorithm>

#include "controller/minion/sync.h"
#include "store/base/files.h"
#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/engine/store.h"
#include "store/schema/proto/internal.pb.h"

namespace muster {
namespace {

using internal::StaticMinion;

constexpr size_t kMaxMachines = 2'000'000;

std::vector<Minion> Sorted(std::vector<Minion> minions) {
  std::ranges::sort(minions);
  minions.erase(std::ranges::unique(minions).begin(), minions.end());
  return minions;
}

absl::Status Expand(std::string_view pattern, std::vector<Minion>& minions) {
  if (!Has(pattern, "{")) {
    if (minions.size() == kMaxMachines)
      return BadInput("there are more than {} names", kMaxMachines);
    ASSIGN_OR_RETURN(minions.emplace_back(), ParseMinion(pattern));
    return absl::OkStatus();
  }
  const auto [before, rest] = Cut(pattern, '{');
  const auto [range, after] = Cut(rest, '}');
  auto [first_text, last_text] = Cut(range, '.');
  const auto first = ParseInteger<uint32_t>(first_text);
  const auto last =
      ConsumePrefix(last_text, ".") ? ParseInteger<uint32_t>(last_text) : std::nullopt;
  if (!Has(rest, "}") || !first || !last || *first > *last)
    return BadInput("{} needs a rising range of numbers, such as {{1..40}}", Quoted(pattern));
  const size_t width = first_text.starts_with('0') ? first_text.size() : 1;
  for (uint64_t number = *first; number <= *last; ++number)
    RETURN_IF_ERROR(Expand(fmt::format("{}{:0{}}{}", before, number, width, after), minions));
  return absl::OkStatus();
}

class LoggedSource final : public Registry {
 public:
  LoggedSource(std::optional<std::vector<Minion>> from_flag, Store& store)
      : from_flag_(std::move(from_flag)), store_(store) {}

  absl::StatusOr<std::vector<Minion>> List() override {
    std::vector<Minion> added;
    std::vector<Minion> removed;
    for (const ObjectPtr& word : store_.Snapshot().List(ResourceOf<StaticMinion>().Prefix())) {
      (Parse<StaticMinion>(word->bytes).removed() ? removed : added)
          .push_back({std::string(word->name())});
    }
    if (!from_flag_) return added;
    std::vector<Minion> kept;
    std::ranges::set_difference(*from_flag_, removed, std::back_inserter(kept));
    return kept;
  }

  absl::Status Insert(std::string_view name) override { return Note(name, false); }
  absl::Status Delete(std::string_view name) override { return Note(name, true); }

 private:
  absl::Status Note(std::string_view name, bool is_removed) {
    StaticMinion word;
    word.mutable_metadata()->set_name(std::string(name));
    word.set_removed(is_removed);
    const bool exists = store_.Snapshot().Find(KeyOf<StaticMinion>("", name).ToString()) != nullptr;
    Request request = exists ? UpdateRequest(word) : CreateRequest(word);
    request.actor = RegistryActor();
    return store_.Write(std::move(request)).status();
  }

  std::optional<std::vector<Minion>> from_flag_;
  Store& store_;
};

class FileSource final : public Registry {
 public:
  explicit FileSource(std::filesystem::path path) : path_(std::move(path)) {}

  absl::StatusOr<std::vector<Minion>> List() override {
    ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path_));
    std::vector<Minion> minions;
    int number = 0;
    for (const std::string_view line : Split(text, '\n')) {
      ++number;
      const std::string_view name = Trim(Cut(line, '#').first);
      if (name.empty()) continue;
      absl::StatusOr<Minion> minion = ParseMinion(name);
      if (!minion.ok())
        return Within(fmt::format("{}, line {}", path_.string(), number), minion.status());
      minions.push_back(*std::move(minion));
    }
    return Sorted(std::move(minions));
  }

  absl::Status Insert(std::string_view name) override {
    return BadInput("add {} to {} instead", name, path_.string());
  }
  absl::Status Delete(std::string_view name) override {
    return BadInput("{} lists {}; take it out there first", path_.string(), name);
  }

 private:
  std::filesystem::path path_;
};

}  // namespace

absl::StatusOr<Minion> ParseMinion(std::string_view name) {
  Minion minion{Lower(name)};
  const std::string_view problem = CheckDnsSubdomain(minion.name);
  if (!problem.empty()) return BadInput("the name {} {}", Quoted(name), problem);
  return minion;
}

absl::StatusOr<std::vector<Minion>> ExpandMachines(std::string_view list) {
  std::vector<Minion> minions;
  for (const std::string_view pattern : Split(list, ',')) {
    if (!Trim(pattern).empty()) RETURN_IF_ERROR(Expand(Trim(pattern), minions));
  }
  return Sorted(std::move(minions));
}

std::unique_ptr<Registry> MakeStaticSource(std::vector<Minion> from_flag, Store& store) {
  return std::make_unique<LoggedSource>(std::move(from_flag), store);
}

std::unique_ptr<Registry> MakeAddedSource(Store& store) {
  return std::make_unique<LoggedSource>(std::nullopt, store);
}

std::unique_ptr<Registry> MakeFileSource(std::filesystem::path path) {
  return std::make_unique<FileSource>(std::move(path));
}

}  // namespace muster
