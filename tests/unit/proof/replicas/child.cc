#include "proof/replicas/child.h"

#include <fcntl.h>
#include <sys/wait.h>

#include "store/base/files.h"
#include "store/base/process.h"

namespace muster::proof {

absl::Status Child::Start(const std::vector<std::string>& words,
                          const std::filesystem::path& output) {
  ASSIGN_OR_RETURN(const Descriptor file, Descriptor::Open(output, O_WRONLY | O_CREAT | O_APPEND));
  Program program{.words = {"sh", "-c", R"(exec setpriv --pdeathsig KILL "$@" 2>&1)", "sh"},
                  .output = file.number()};
  program.words.insert(program.words.end(), words.begin(), words.end());
  ASSIGN_OR_RETURN(pid_, Spawn(std::move(program)));
  return absl::OkStatus();
}

void Child::Signal(int number) const {
  if (pid_ != 0) kill(pid_, number);
}

void Child::Kill() {
  Signal(SIGKILL);
  if (const pid_t pid = pid_.exchange(0)) waitpid(pid, nullptr, 0);
}

absl::Status Child::CheckAlive() {
  int status = 0;
  if (pid_ == 0 || waitpid(pid_, &status, WNOHANG) == 0) return absl::OkStatus();
  pid_ = 0;
  return Failure("it ended by itself, with status {}", ExitStatusOf(status));
}

}  // namespace muster::proof
