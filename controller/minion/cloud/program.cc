#include "controller/minion/cloud/program.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "controller/minion/cloud/cloud.h"
#include "store/base/files.h"

namespace muster {
namespace {

constexpr size_t kMaxOutputBytes = 16 * kMebibyte;
constexpr int kPollMillis = 50;

std::vector<char*> Pointers(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

// The child leads a process group, and inherits no socket and no held signal.
absl::StatusOr<pid_t> Spawn(std::vector<std::string>& words, std::vector<std::string>& variables,
                            int output) {
  for (char** variable = environ; *variable != nullptr; ++variable)
    variables.emplace_back(*variable);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0].c_str(), &files, &attributes,
                                 Pointers(words).data(), Pointers(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error == 0) return child;
  errno = error;
  return FileError("run", words[0]);
}

}  // namespace

absl::StatusOr<ProgramResult> RunProgram(std::vector<std::string> words, const Patience& patience,
                                         std::vector<std::string> variables) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return FileError("make a pipe for", words[0]);
  const Descriptor from_child(ends[0]);
  const Descriptor to_parent(ends[1]);
  ASSIGN_OR_RETURN(const pid_t child, Spawn(words, variables, to_parent.number()));

  // A daemon that it starts may keep the pipe open, so its exit ends the reading.
  ProgramResult result;
  int status = 0;
  bool has_exited = false;
  while (!patience.IsSpent() && result.output.size() < kMaxOutputBytes) {
    pollfd readable{.fd = from_child.number(), .events = POLLIN};
    if (poll(&readable, 1, has_exited ? 0 : kPollMillis) > 0) {
      std::array<char, 4096> buffer{};
      const ssize_t count = read(from_child.number(), buffer.data(), buffer.size());
      result.output.append(buffer.data(), std::max<ssize_t>(count, 0));
    } else if (has_exited) {
      result.succeeded = WIFEXITED(status) && WEXITSTATUS(status) == 0;
      return result;
    } else {
      has_exited = waitpid(child, &status, WNOHANG) != 0;
    }
  }
  if (!has_exited) {
    kill(-child, SIGKILL);
    waitpid(child, &status, 0);
  }
  return Outage("{} did not finish in time", words[0]);
}

}  // namespace muster
