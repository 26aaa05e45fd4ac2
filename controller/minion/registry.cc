#include "controller/minion/registry.h"

#include <re2/re2.h>

#include <algorithm>

#include "store/base/text.h"

namespace muster {
namespace {

class NameFilter final : public Registry {
 public:
  NameFilter(std::unique_ptr<Registry> source, const std::string& pattern)
      : source_(std::move(source)), pattern_(pattern, RE2::Quiet) {}

  const RE2& pattern() const { return pattern_; }

  absl::StatusOr<std::vector<Minion>> List() override {
    ASSIGN_OR_RETURN(std::vector<Minion> minions, source_->List());
    std::erase_if(minions,
                  [&](const Minion& minion) { return !RE2::FullMatch(minion.name, pattern_); });
    return minions;
  }

  absl::Status Insert(std::string_view name) override {
    if (RE2::FullMatch(std::string(name), pattern_)) return source_->Insert(name);
    return BadInput("{} does not match --minion-regexp {}", Quoted(name),
                    Quoted(pattern_.pattern()));
  }

  absl::Status Delete(std::string_view name) override { return source_->Delete(name); }

 private:
  std::unique_ptr<Registry> source_;
  RE2 pattern_;
};

}  // namespace

absl::StatusOr<bool> Registry::Contains(std::string_view name) {
  ASSIGN_OR_RETURN(const std::vector<Minion> minions, List());
  return std::ranges::binary_search(minions, name, std::less(), &Minion::name);
}

std::vector<std::string> NameClashes(const std::vector<Minion>& minions) {
  std::vector<std::string> names;
  for (size_t i = 1; i < minions.size(); ++i) {
    if (minions[i] == minions[i - 1] && (names.empty() || names.back() != minions[i].name))
      names.push_back(minions[i].name);
  }
  return names;
}

absl::StatusOr<std::unique_ptr<Registry>> FilterByName(std::unique_ptr<Registry> source,
                                                       const std::string& pattern) {
  auto filter = std::make_unique<NameFilter>(std::move(source), pattern);
  if (!filter->pattern().ok()) return BadInput("--minion-regexp: {}", filter->pattern().error());
  return filter;
}

}  // namespace muster
