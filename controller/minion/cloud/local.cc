// This machine as a cloud of one.
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <array>

#include "controller/minion/cloud/cloud.h"
#include "store/base/files.h"

namespace muster {
namespace {

std::string IdIn(const char* path) { return std::string(Trim(ReadFile(path).value_or(""))); }

// Only the first: containers' bridges come and go.
void AddOwnAddress(Machine& machine) {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return;
  for (const ifaddrs* at = first; at != nullptr && machine.addresses.empty(); at = at->ifa_next) {
    std::array<char, NI_MAXHOST> text{};
    if (at->ifa_addr != nullptr && (at->ifa_flags & IFF_UP) != 0 &&
        getnameinfo(at->ifa_addr, sizeof(sockaddr_in6), text.data(), text.size(), nullptr, 0,
                    NI_NUMERICHOST) == 0)
      AddAddress(machine, "InternalIP", text.data());
  }
  freeifaddrs(first);
}

MachineSize OwnSize() {
  struct sysinfo memory {};
  sysinfo(&memory);
  std::error_code error;
  const std::filesystem::space_info disk = std::filesystem::space("/", error);
  const int64_t disk_bytes = error ? 0 : static_cast<int64_t>(disk.capacity);
  const std::filesystem::directory_iterator gpus("/proc/driver/nvidia/gpus", error);
  return {.cpus = get_nprocs(),
          .memory_bytes = static_cast<int64_t>(memory.totalram * memory.mem_unit),
          .disk_bytes = disk_bytes,
          .gpus = std::distance(gpus, {})};
}

class Local final : public Cloud {
 public:
  absl::StatusOr<std::vector<Minion>> List(const Patience& /*patience*/) override {
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    Machine machine{.provider_id = Concat("local://", Lower(host.data())),
                    .size = OwnSize(),
                    .machine_id = IdIn("/etc/machine-id"),
                    .boot_id = IdIn("/proc/sys/kernel/random/boot_id")};
    AddOwnAddress(machine);
    return std::vector{NameMachine({host.data(), "localhost"}, std::move(machine))};
  }
};

}  // namespace

absl::StatusOr<std::unique_ptr<Cloud>> MakeLocal(const CloudOptions& /*options*/) {
  return std::make_unique<Local>();
}

}  // namespace muster
