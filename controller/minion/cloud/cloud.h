// What a provider implements, and what all of them use.
#pragma once

#include <filesystem>

#include "controller/minion/cloud/patience.h"
#include "controller/minion/cloud/source.h"
#include "controller/minion/machine.h"
#include "store/base/text.h"

namespace muster {

inline constexpr int64_t kMebibyte = 1 << 20;
inline constexpr int64_t kGibibyte = 1 << 30;

// Not thread-safe.
class Cloud {
 public:
  virtual ~Cloud() = default;

  // Returns every machine that is not stopped, in any order. Unavailable is the code of an outage
  // or of a listing that may be incomplete; any other means that a setting is wrong.
  virtual absl::StatusOr<std::vector<Minion>> List(const Patience& patience) = 0;
};

// These read the provider's usual variables and files, and contact nothing.
absl::StatusOr<std::unique_ptr<Cloud>> MakeAws(const CloudOptions& options);
absl::StatusOr<std::unique_ptr<Cloud>> MakeGce(const CloudOptions& options);
absl::StatusOr<std::unique_ptr<Cloud>> MakeOpenStack(const CloudOptions& options);
absl::StatusOr<std::unique_ptr<Cloud>> MakeOvirt(const CloudOptions& options);
absl::StatusOr<std::unique_ptr<Cloud>> MakeVagrant(const CloudOptions& options);
absl::StatusOr<std::unique_ptr<Cloud>> MakeLocal(const CloudOptions& options);

template <typename... Args>
absl::Status Outage(fmt::format_string<Args...> format, Args&&... args) {
  return absl::UnavailableError(fmt::format(format, std::forward<Args>(args)...));
}

// Takes the first of `names` that can be made into the name of a Node.
Minion NameMachine(std::initializer_list<std::string_view> names, Machine machine);

// Skips an address that is empty, known already, malformed, or of no use to another machine.
void AddAddress(Machine& machine, std::string_view type, std::string_view text);

// Reads a count from a provider. Nonsense is 0, and no product with a unit can overflow.
int64_t CountOf(std::string_view text);

// The first of these that is not empty.
std::string FirstOf(std::initializer_list<std::string_view> texts);

// An environment variable, without the white space that a pasted value brings.
std::string Setting(const char* name);

// The value of `variable`, or else `under_home` in the user's home.
std::filesystem::path SettingsPath(const char* variable, std::string_view under_home);

bool Exists(const std::filesystem::path& path);

}  // namespace muster
