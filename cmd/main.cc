#include <google/protobuf/stubs/logging.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>
#include <cstdio>

#include "cmd/client/print.h"
#include "cmd/commands/commands.h"
#include "cmd/flags/serve_flags.h"
#include "controller/minion/sources.h"
#include "store/base/files.h"
#include "store/log/when.h"

namespace muster {
namespace {

constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;

int ExitStatusOf(const absl::Status& status) {
  if (status.ok()) return 0;
  PrintMessage(MessageOf(status));
  return absl::IsInvalidArgument(status) ? kWrongUsage : kFailed;
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version",
                          "muster " MUSTER_VERSION " for Kubernetes 1.34, " MUSTER_PLATFORM);
    app_.require_subcommand(0, 1);
    app_.get_formatter()->column_width(36);
    app_.footer(
        "Try:\n  muster run -- kubectl get nodes\n  muster serve --simulate --machines "
        "'node-{1..3}'\n\n`muster COMMAND --help` has each command's flags and examples.");
    AddServe();
    AddRun();
    AddKubeconfig();
    AddApply();
    AddGet();
    AddMinions();
    AddAsking("status", "Show the revisions kept, sizes and pending pods",
              {"muster status", "muster status --data-dir /var/lib/muster -o json"}, ShowStatus);
    AddLog();
    AddAsking("replay", "Derive every logged binding again, and fail if one differs",
              {"muster replay --check", "muster replay --check --data-dir copy -o json"},
              CheckReplay)
        .add_flag("--check")
        ->description("Compare with the log")
        ->required();
    AddTarget(app_, "");  // They may also come before the command, as with kubectl.
  }

  int Execute(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& request) {
      return app_.exit(request);
    } catch (const CLI::Error& error) {
      return ExitStatusOf(BadInput("{}", error.what()));
    }
    if (action_) return action_();
    fmt::print(stderr, "{}", app_.help());
    return kWrongUsage;
  }

 private:
  using Examples = std::initializer_list<std::string_view>;
  using Ask = std::function<absl::Status(Session&)>;

  static CLI::App& AddCommand(CLI::App& parent, const char* name, const char* summary,
                              Examples examples) {
    return *parent.add_subcommand(name, summary)->footer("Examples:\n  " + Join(examples, "\n  "));
  }

  void AddTarget(CLI::App& command, const char* group) {
    command
        .add_option("--kubeconfig", session_.kubeconfig,
                    "The cluster to ask; by default $KUBECONFIG")
        ->type_name("FILE")
        ->group(group);
    command
        .add_option("--data-dir", session_.data_dir,
                    "Or its data folder, whether or not a server runs")
        ->type_name("DIR")
        ->group(group);
  }

  CLI::App& AddAsking(const char* name, const char* summary, Examples examples, Ask ask,
                      CLI::App* parent = nullptr,
                      const std::vector<std::string>& outputs = {"json", "yaml"}) {
    CLI::App& command = AddCommand(parent != nullptr ? *parent : app_, name, summary, examples);
    AddTarget(command, "Options");
    command.add_option("-o,--output", session_.output, "Instead of a table")
        ->check(CLI::IsMember(outputs));
    command.callback([this, ask = std::move(ask)] {
      if (action_) return;  // A command within this one has been chosen.
      action_ = [this, ask] {
        absl::StatusOr<Session> session = Session::Open(session_);
        return ExitStatusOf(session.ok() ? ask(*session) : session.status());
      };
    });
    return command;
  }

  static void AddScope(CLI::App& command, ScopeOptions& scope) {
    command.add_option("-n,--namespace", scope.namespace_name, "Only this namespace")
        ->type_name("NAME");
    command.add_flag("-A,--all-namespaces", scope.all_namespaces, "All namespaces");
    command.add_option("-l,--selector", scope.selector, "Only objects with these labels")
        ->type_name("SELECTOR");
  }

  void AddServing(CLI::App& command, ServeOptions& options, const std::function<int()>& action) {
    AddServeFlags(command, options);
    command.callback([this, &command, &options, action] {
      if (!session_.data_dir.empty()) options.data_dir = session_.data_dir;
      ReadConfigFile(command);
      action_ = action;
    });
  }

  void AddServe() {
    AddServing(AddCommand(app_, "serve", "Run the control plane until SIGINT or SIGTERM",
                          {"muster serve --simulate --machines 'node-{1..3}'",
                           "muster serve --data-dir /var/lib/muster --machines-file machines.txt",
                           "muster serve --listen 127.0.0.1:0 --controllers none"}),
               serve_, [this] { return ExitStatusOf(Serve(serve_)); });
  }

  void AddRun() {
    run_.listen = "127.0.0.1:0";
    run_.simulates = true;
    run_.minions.sync.capacity.cpu_millis = 64'000;
    run_.minions.sync.capacity.memory = Quantity::Of("256Gi");
    CLI::App& command = AddCommand(
        app_, "run", "Give a command a throwaway simulated cluster, through KUBECONFIG",
        {"muster run -- kubectl get nodes",
         "muster run --machines 'gpu-{1..8}' --node-resources nvidia.com/gpu=8 -- go test ./..."});
    command.add_option("command", words_, "The command, after --")->required()->type_name("");
    AddServing(command, run_, [this, &command] {
      if (command.count("--machines") == 0 && run_.minions.machines_file.empty())
        run_.minions.machines = ExpandMachines("node-{1..3}").value();
      const absl::StatusOr<int> status = Run(run_, words_);
      return status.ok() ? *status : ExitStatusOf(status.status());
    });
  }

  void AddKubeconfig() {
    CLI::App& command =
        AddCommand(app_, "kubeconfig", "Print a kubeconfig for a user or a node, good for a year",
                   {"muster kubeconfig --user ci --group deployers > ci.kubeconfig",
                    "muster kubeconfig --node rack-7 --server https://10.0.0.2:6443"});
    command.add_option("--data-dir", session_.data_dir, "The folder that has the cluster's keys")
        ->type_name("DIR");
    CLI::Option* user =
        command.add_option("--user", kubeconfig_.user, "The user's name")->type_name("NAME");
    command.add_option("--group", kubeconfig_.groups, "A group of the user")
        ->type_name("NAME")
        ->needs(user);
    command.add_option("--node", kubeconfig_.node, "For this node's kubelet")->type_name("NAME");
    command.add_option("--server", kubeconfig_.server, "Where the holder reaches the server")
        ->type_name("URL");
    command.callback([this] {
      kubeconfig_.data_dir = session_.data_dir;
      action_ = [this] { return ExitStatusOf(PrintKubeconfig(kubeconfig_)); };
    });
  }

  void AddApply() {
    CLI::App& command = AddAsking(
        "apply", "Send manifests to a server",
        {"muster apply -f guestbook.yaml", "helm template ./chart | muster apply -n demo -f -"},
        [this](Session& session) { return Apply(session, apply_); });
    command
        .add_option("-f,--filename", apply_.files,
                    "YAML or JSON, a folder of them, or - for standard input")
        ->type_name("FILE")
        ->required();
    command.add_option("-n,--namespace", apply_.namespace_name, "For objects that name none")
        ->type_name("NAME");
  }

  void AddGet() {
    CLI::App& command = AddAsking(
        "get", "Show objects", {"muster get pods -A -o wide", "muster get node node-1 -o json"},
        [this](Session& session) { return Get(session, get_); }, nullptr, {"json", "yaml", "wide"});
    command.add_option("kind", get_.kind, "Such as pods, or pod/web")->required()->type_name("");
    command.add_option("name", get_.name, "One object")->type_name("");
    AddScope(command, get_.scope);
  }

  void AddMinions() {
    CLI::App& minions =
        AddAsking("minions", "Show each minion's source, health and load",
                  {"muster minions", "muster minions add rack-41", "muster minions remove rack-7"},
                  ShowMinions);
    minions.require_subcommand(0, 1);
    AddAsking(
        "add", "Add a static minion, for good", {"muster minions add rack-41"},
        [this](Session& session) { return AddMinion(session, minion_); }, &minions)
        .add_option("name", minion_)
        ->required();
    AddAsking(
        "remove", "Remove a static or held minion, and its Node", {"muster minions remove rack-7"},
        [this](Session& session) { return RemoveMinion(session, minion_); }, &minions)
        .add_option("name", minion_)
        ->required();
  }

  void AddLog() {
    CLI::App& command =
        AddAsking("log", "Show the events in the log",
                  {"muster log --since 15m", "muster log pod/web -o json",
                   "muster log --actor scheduler --follow"},
                  [this](Session& session) { return ShowLog(session, log_); }, nullptr, {"json"});
    const CLI::Validator when(
        [](const std::string& text) { return std::string(MessageOf(ParseWhen(text).status())); },
        "");
    command.add_option("kind,--kind", log_.kind, "Only this kind, such as pods; or pod/web")
        ->type_name("KIND");
    command.add_option("name,--name", log_.name, "Only objects of this name")->type_name("NAME");
    command.add_option("--actor", log_.actor, "Only changes by this user or controller")
        ->type_name("NAME");
    command.add_option("--since", log_.since, "After this revision, RFC 3339 time or age")
        ->type_name("WHEN")
        ->check(when);
    command.add_option("--until", log_.until, "Up to this one")->type_name("WHEN")->check(when);
    command.add_flag("-f,--follow", log_.follows, "Wait for more, while the server runs");
    AddScope(command, log_.scope);
  }

  CLI::App app_{"Muster is a Kubernetes control plane in one program.", "muster"};
  std::function<int()> action_;
  ServeOptions serve_;
  ServeOptions run_;
  std::vector<std::string> words_;
  SessionOptions session_;
  KubeconfigOptions kubeconfig_;
  ApplyOptions apply_;
  GetOptions get_;
  LogOptions log_;
  std::string minion_;
};

}  // namespace
}  // namespace muster

int main(int argc, char** argv) {
  try {
    spdlog::set_default_logger(spdlog::stderr_logger_mt("muster"));
    spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l: %v", spdlog::pattern_time_type::utc);
    // It would log each body that is not UTF-8, and the client is told anyway.
    const google::protobuf::LogSilencer quiet;
    const int status = muster::CommandLine().Execute(argc, argv);
    return std::fflush(stdout) == 0
               ? status
               : muster::ExitStatusOf(muster::FileError("write to", "standard output"));
  } catch (const std::exception& error) {  // From libraries, such as a failure to print.
    return muster::ExitStatusOf(absl::InternalError(error.what()));
  }
}
