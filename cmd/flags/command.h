// How a command declares its flags. It keeps CLI11, which is slow to compile, out of their files.
#pragma once

#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

#include "cmd/client/session.h"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
class Option;
}  // namespace CLI

namespace muster {

struct RetentionChoice;
struct ServeOptions;

inline constexpr int kFailed = 1;
inline constexpr int kWrongUsage = 2;

// As in kubectl.
struct ScopeOptions {
  std::string namespace_name;
  bool all_namespaces = false;
  std::string selector;
};

class Flag {
 public:
  explicit Flag(CLI::Option& option) : option_(option) {}

  Flag& Required();
  Flag& Needs(const Flag& other);
  Flag& Excludes(const Flag& other);

 private:
  CLI::Option& option_;
};

// A handle to the program or to one of its commands. What flags are stored in must come from Keep.
// An InvalidArgument error from an action means wrong usage, and any other a failure.
class Command {
 public:
  using Ask = std::function<absl::Status(Session&)>;
  using Action = std::function<absl::StatusOr<int>()>;  // Returns the exit status.

  // Lets `declare` add the commands, runs the one that is chosen, and returns the exit status.
  static absl::StatusOr<int> Execute(const std::function<void(Command& program)>& declare, int argc,
                                     char** argv);

  // For the program itself.
  void Describe(const char* summary, const char* version, const char* footer);

  Command Add(const char* name, const char* summary,
              std::initializer_list<std::string_view> examples);

  // Returns a new T that lasts until the action has run.
  template <typename T>
  T& Keep() {
    const auto kept = std::make_shared<T>();
    Hold(kept);
    return *kept;
  }

  // `names` is as in "-n,--namespace". A name without dashes is a positional argument.
  Flag Text(const char* names, const char* value_name, std::string& value, const char* help);
  Flag Texts(const char* names, const char* value_name, std::vector<std::string>& values,
             const char* help);
  Flag Switch(const char* names, bool& value, const char* help);
  Flag When(const char* names, std::string& value, const char* help);  // Checked by ParseWhen.
  void Scope(ScopeOptions& scope);
  void Retains(RetentionChoice& retention);  // --retention and --retention-size.
  // --data-dir, which may also come before the command.
  const std::string& DataDir(const char* help);
  // --kubeconfig and --context, likewise.
  const SessionOptions& Kubeconfig(const char* help, const char* group = "Options");

  // The flags that name a cluster, shown under `group` in the help, or hidden if it is empty.
  void AddTarget(const char* group);

  bool WasGiven(const char* name) const;
  // The long name of the flag of each value, as they stood on the command line.
  std::vector<std::string> FlagsInOrder() const;

  // A command does one of these three. Asks adds --kubeconfig, --data-dir and -o, and Serves the
  // flags of `serve`, with what `options` holds as their defaults.
  void Runs(Action action);
  void Asks(Ask ask, const std::vector<std::string>& outputs = {"json", "yaml"});
  void Serves(ServeOptions& options, Action action);

 private:
  struct Line;

  Command(Line& line, CLI::App& app) : line_(line), app_(app) {}

  void Hold(std::shared_ptr<void> kept);

  Line& line_;
  CLI::App& app_;
};

}  // namespace muster
