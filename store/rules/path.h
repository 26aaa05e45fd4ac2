#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "store/value/api_error.h"
#include "store/value/names.h"

namespace muster {

// A field of an object under validation, at which problems are reported. It is spelt out only
// then. A path points to its parent, so keep `at["a.b"]` in a variable, never `at["a"]["b"]`.
class Path {
 public:
  using Choices = std::initializer_list<std::string_view>;

  explicit Path(std::vector<Cause>& causes) : causes_(causes) {}
  Path(const Path&) = delete;
  Path& operator=(const Path&) = delete;

  Path operator[](std::string_view name) const { return {*this, name, kMember}; }
  Path operator[](int index) const { return {*this, {}, index}; }
  Path Key(std::string_view key) const { return {*this, key, kKey}; }

  void Required(std::string_view detail = {}) const;
  void Invalid(std::string_view value, std::string_view detail) const;
  void Invalid(int64_t value, std::string_view detail) const;
  void Invalid(std::string_view detail) const;
  void Forbidden(std::string_view detail) const;
  void Duplicate(std::string_view value) const;
  void NotFound(std::string_view value) const;
  void NotSupported(std::string_view value, Choices choices) const;
  void TooLong(size_t limit_bytes) const;
  void Report(std::string_view reason, std::string_view summary, std::string_view detail) const;

  // Each check reports its own failure, and returns whether it passed.
  bool Present(std::string_view value) const;
  bool Matches(NameCheck check, std::string_view value) const;
  bool PresentAndMatches(NameCheck check, std::string_view value) const {
    return Present(value) && Matches(check, value);
  }
  bool EmptyOrMatches(NameCheck check, std::string_view value) const {
    return value.empty() || Matches(check, value);
  }
  bool OneOf(std::string_view value, Choices choices) const;
  bool PresentAndOneOf(std::string_view value, Choices choices) const {
    return Present(value) && OneOf(value, choices);
  }
  bool AtLeast(int64_t value, int64_t least) const;
  bool Between(int64_t value, int64_t least, int64_t most) const;
  bool Port(int64_t value) const { return Between(value, 1, 65535); }
  bool Protocol(std::string_view value) const { return OneOf(value, {"SCTP", "TCP", "UDP"}); }
  bool FewEnough(int64_t count, int64_t most) const;
  bool Immutable(bool is_unchanged) const;

  // Adds `value` to the set `seen`, which must not have it yet.
  template <typename Set>
  bool Unique(Set& seen, std::string_view value) const {
    const bool is_new = seen.emplace(value).second;
    if (!is_new) Duplicate(value);
    return is_new;
  }

  // Calls `check(item, path)` for each item of a list.
  template <typename List, typename Check>
  void Each(const List& list, Check check) const {
    for (int i = 0; i < list.size(); ++i) check(list[i], (*this)[i]);
  }

  void EachMatches(NameCheck check, const auto& list) const {
    for (int i = 0; i < list.size(); ++i) (*this)[i].Matches(check, list[i]);
  }

  std::string ToString() const;

  // All that has been reported on the object.
  const std::vector<Cause>& causes() const { return causes_; }

 private:
  static constexpr int kMember = -1;
  static constexpr int kKey = -2;

  Path(const Path& parent, std::string_view name, int index)
      : causes_(parent.causes_), parent_(&parent), name_(name), index_(index) {}

  std::vector<Cause>& causes_;
  const Path* parent_ = nullptr;
  std::string_view name_;
  int index_ = kMember;
};

}  // namespace muster
