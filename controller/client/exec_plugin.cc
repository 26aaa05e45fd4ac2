#include "controller/client/exec_plugin.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "store/base/files.h"
#include "store/base/process.h"
#include "store/base/text.h"
#include "store/codec/json_text.h"
#include "store/codec/yaml.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kV1 = "client.authentication.k8s.io/v1";
constexpr std::string_view kV1Beta1 = "client.authentication.k8s.io/v1beta1";
// Long enough for a person to sign in through a browser.
constexpr Duration kPatience = 5min;
constexpr size_t kMaxOutputBytes = size_t{1} << 20;

struct Plugin {
  Program program;
  std::string api_version;
  std::string install_hint;
  bool is_interactive = false;
};

// YAML makes numbers and booleans of words that people meant as text.
std::string WordOf(const Json& value) {
  return value.is_string() || value.is_null() ? value.text() : ToText(value);
}

// Returns nothing if it gave up before the end.
std::optional<std::string> ReadOutput(const Descriptor& pipe, const std::stop_token& stop) {
  constexpr int kPollMillis = 100;
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  std::string output;
  std::array<char, 4096> chunk{};
  while (!stop.stop_requested() && output.size() < kMaxOutputBytes &&
         std::chrono::steady_clock::now() < deadline) {
    pollfd readable{.fd = pipe.number(), .events = POLLIN};
    if (poll(&readable, 1, kPollMillis) <= 0) continue;
    const ssize_t count = read(pipe.number(), chunk.data(), chunk.size());
    if (count <= 0) return output;
    output.append(chunk.data(), count);
  }
  return std::nullopt;
}

absl::StatusOr<std::string> RunForOutput(const Plugin& plugin, const std::stop_token& stop) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return FileError("make", "a pipe");
  const Descriptor pipe(ends[0]);
  std::optional<Descriptor> childs_end(ends[1]);
  ASSIGN_OR_RETURN(const Descriptor nothing, Descriptor::Open("/dev/null", O_RDONLY));
  Program program = plugin.program;
  program.output = childs_end->number();
  if (!plugin.is_interactive) program.input = nothing.number();
  const absl::StatusOr<pid_t> child = Spawn(std::move(program));
  childs_end.reset();
  if (absl::IsNotFound(child.status()) && !plugin.install_hint.empty())
    return Failure("{}. {}", MessageOf(child.status()),
                   Join(Split(Trim(plugin.install_hint), '\n'), " "));
  RETURN_IF_ERROR(child.status());
  std::optional<std::string> output = ReadOutput(pipe, stop);
  if (!output) kill(*child, SIGKILL);
  int status = 0;
  waitpid(*child, &status, 0);
  if (!output) return Failure("it did not finish");
  if (ExitStatusOf(status) != 0) return Failure("it failed with status {}", ExitStatusOf(status));
  return *std::move(output);
}

absl::StatusOr<Login> Ask(const Plugin& plugin, const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const std::string output, RunForOutput(plugin, stop));
  const Json reply = ParseDocument(output).value_or(Json());
  if (reply["kind"].text() != "ExecCredential" || reply["apiVersion"].text() != plugin.api_version)
    return Failure("it did not print an ExecCredential of {}", plugin.api_version);
  const Json& status = reply["status"];
  Login login{status["token"].text(), status["clientCertificateData"].text(),
              status["clientKeyData"].text(), ParseTime(status["expirationTimestamp"].text())};
  if (login.certificate.empty() != login.key.empty() || (login.token.empty() && login.key.empty()))
    return Failure("it gave neither a token, nor a certificate with its key");
  return login;
}

}  // namespace

absl::StatusOr<LoginCache::Fetch> ExecPlugin(const Json& exec, const std::filesystem::path& folder,
                                             const Json& cluster) {
  Plugin plugin{.api_version = exec["apiVersion"].text(),
                .install_hint = exec["installHint"].text()};
  if (!IsOneOf(plugin.api_version, {kV1, kV1Beta1}))
    return Failure("exec.apiVersion must be {} or {}, not {}", kV1, kV1Beta1,
                   Quoted(plugin.api_version));
  const std::string& command = exec["command"].text();
  if (command.empty()) return Failure("exec has no command");
  const std::string& mode = exec["interactiveMode"].text();
  plugin.is_interactive = mode != "Never" && isatty(STDIN_FILENO) == 1;
  if (mode == "Always" && !plugin.is_interactive)
    return Failure("{} needs a terminal, since its interactiveMode is Always", command);

  Program& program = plugin.program;
  program.words = {Has(command, "/") ? (folder / command).string() : command};
  std::ranges::transform(exec["args"].items(), std::back_inserter(program.words), WordOf);
  for (const Json& variable : exec["env"].items())
    program.environment[variable["name"].text()] = WordOf(variable["value"]);
  Json request = Json::Object({{"apiVersion", plugin.api_version}, {"kind", "ExecCredential"}});
  request.Slot("spec").Slot("interactive") = plugin.is_interactive;
  if (exec["provideClusterInfo"].boolean()) request.Slot("spec").Slot("cluster") = cluster;
  program.environment["KUBERNETES_EXEC_INFO"] = ToText(request);

  return [plugin, command](const std::stop_token& stop) -> absl::StatusOr<Login> {
    absl::StatusOr<Login> login = Ask(plugin, stop);
    return login.ok() ? login : Within("the credential plugin " + command, login.status());
  };
}

}  // namespace muster
