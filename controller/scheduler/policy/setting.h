#pragma once

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "store/base/status.h"
#include "store/value/json.h"
#include "store/value/names.h"

namespace muster {

// A value in a configuration file, with its path. Reading never fails: a wrong value reads as an
// absent one, and the first thing that was wrong is kept. As in Kubernetes, null means absent.
class Setting {
 public:
  using Names = std::initializer_list<std::string_view>;

  // Both must outlive this setting and those below it.
  Setting(const Json& root, absl::Status& first_problem)
      : value_(&root), first_problem_(&first_problem) {}

  const Json& json() const { return *value_; }
  bool is_given() const { return !value_->is_null(); }

  Setting operator[](std::string_view name) const;
  std::vector<Setting> Items() const;
  void AllowOnly(Names fields) const;

  bool Boolean() const;
  // The result is the fallback or within the bounds.
  int32_t Integer(int32_t fallback, int32_t least = std::numeric_limits<int32_t>::min(),
                  int32_t most = std::numeric_limits<int32_t>::max()) const;
  const std::string& Text() const;
  const std::string& RequiredText(NameCheck check = nullptr) const;
  // Without a fallback, the setting is required.
  std::string_view Choice(Names choices, std::string_view fallback = {}) const;
  void CheckDuration() const;

  void Refuse(std::string_view why) const;

 private:
  Setting Below(const Json& value, std::string path) const;
  void Expect(bool holds, std::string_view what) const;

  const Json* value_;
  absl::Status* first_problem_;
  std::string path_;
};

}  // namespace muster
