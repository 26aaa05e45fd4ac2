#include "cmd/flags/command.h"

#include <CLI/CLI.hpp>

#include "cmd/flags/serve_flags.h"
#include "store/log/when.h"

namespace muster {

// What the commands of one command line share.
struct Command::Line {
  CLI::App program{"", "muster"};
  SessionOptions session;
  std::vector<std::shared_ptr<void>> kept;
  Action chosen;
};

Flag& Flag::Required() {
  option_.required();
  return *this;
}

Flag& Flag::Needs(const Flag& other) {
  option_.needs(&other.option_);
  return *this;
}

Flag& Flag::Excludes(const Flag& other) {
  option_.excludes(&other.option_);
  return *this;
}

absl::StatusOr<int> Command::Execute(const std::function<void(Command&)>& declare, int argc,
                                     char** argv) {
  Line line;
  line.session.is_kubectl_plugin = argc > 0 && std::string_view(*argv).ends_with("kubectl-muster");
  if (line.session.is_kubectl_plugin) line.program.name("kubectl muster");
  line.program.require_subcommand(0, 1);
  line.program.get_formatter()->column_width(36);
  Command program(line, line.program);
  declare(program);
  program.AddTarget("");  // They may also come before the command, as with kubectl.
  try {
    line.program.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return line.program.exit(request);
  } catch (const CLI::Error& error) {
    return BadInput("{}", error.what());
  }
  if (line.chosen) return line.chosen();
  fmt::print(stderr, "{}", line.program.help());
  return kWrongUsage;
}

void Command::Describe(const char* summary, const char* version, const char* footer) {
  app_.description(summary)->footer(footer)->set_version_flag("--version", version);
}

Command Command::Add(const char* name, const char* summary,
                     std::initializer_list<std::string_view> examples) {
  app_.require_subcommand(0, 1);
  return {line_,
          *app_.add_subcommand(name, summary)->footer("Examples:\n  " + Join(examples, "\n  "))};
}

Flag Command::Text(const char* names, const char* value_name, std::string& value,
                   const char* help) {
  return Flag(*app_.add_option(names, value, help)->type_name(value_name));
}

Flag Command::Texts(const char* names, const char* value_name, std::vector<std::string>& values,
                    const char* help) {
  return Flag(*app_.add_option(names, values, help)->type_name(value_name));
}

Flag Command::Switch(const char* names, bool& value, const char* help) {
  return Flag(*app_.add_flag(names, value, help));
}

Flag Command::When(const char* names, std::string& value, const char* help) {
  const CLI::Validator when(
      [](const std::string& text) { return std::string(MessageOf(ParseWhen(text).status())); }, "");
  return Flag(*app_.add_option(names, value, help)->type_name("WHEN")->check(when));
}

void Command::Scope(ScopeOptions& scope) {
  Text("-n,--namespace", "NAME", scope.namespace_name, "Only this namespace");
  Switch("-A,--all-namespaces", scope.all_namespaces, "All namespaces");
  Text("-l,--selector", "SELECTOR", scope.selector, "Only objects with these labels");
}

void Command::Retains(RetentionChoice& retention) { AddRetentionFlags(app_, retention); }

const std::string& Command::DataDir(const char* help) {
  Text("--data-dir", "DIR", line_.session.data_dir, help);
  return line_.session.data_dir;
}

const SessionOptions& Command::Kubeconfig(const char* help, const char* group) {
  app_.add_option("--kubeconfig", line_.session.kubeconfig, help)->type_name("FILE")->group(group);
  app_.add_option("--context", line_.session.context, "Instead of the kubeconfig's current one")
      ->type_name("NAME")
      ->group(group);
  return line_.session;
}

bool Command::WasGiven(const char* name) const { return app_.count(name) > 0; }

std::vector<std::string> Command::FlagsInOrder() const {
  std::vector<std::string> names;
  for (const CLI::Option* option : app_.parse_order()) names.push_back(option->get_name());
  return names;
}

void Command::Runs(Action action) {
  app_.callback([&line = line_, action = std::move(action)] {
    if (!line.chosen) line.chosen = action;  // Or else a command within this one has been chosen.
  });
}

void Command::Asks(Ask ask, const std::vector<std::string>& outputs) {
  AddTarget("Options");
  app_.add_option("-o,--output", line_.session.output, "Instead of a table")
      ->check(CLI::IsMember(outputs));
  Runs([&options = line_.session, ask = std::move(ask)]() -> absl::StatusOr<int> {
    ASSIGN_OR_RETURN(Session session, Session::Open(options));
    RETURN_IF_ERROR(ask(session));
    return 0;
  });
}

void Command::Serves(ServeOptions& options, Action action) {
  AddServeFlags(app_, options);
  app_.callback([&line = line_, &app = app_, &options, action = std::move(action)] {
    if (!line.session.data_dir.empty()) options.data_dir = line.session.data_dir;
    ReadConfigFile(app);
    line.chosen = action;
  });
}

void Command::Hold(std::shared_ptr<void> kept) { line_.kept.push_back(std::move(kept)); }

void Command::AddTarget(const char* group) {
  Kubeconfig("The cluster to ask; by default $KUBECONFIG", group);
  app_.add_option("--data-dir", line_.session.data_dir,
                  "Or its data folder, whether or not a server runs")
      ->type_name("DIR")
      ->group(group);
}

}  // namespace muster
