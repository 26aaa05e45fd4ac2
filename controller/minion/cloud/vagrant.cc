// The machines of one Vagrant project.
#include <absl/strings/str_replace.h>

#include <map>

#include "controller/minion/cloud/cloud.h"
#include "controller/minion/cloud/program.h"
#include "store/base/files.h"
#include "store/codec/json_text.h"

namespace muster {
namespace {

// What follows `prefix` on the first line that starts with it.
std::string_view After(std::string_view prefix, std::string_view text) {
  for (const std::string_view whole : Split(text, '\n')) {
    if (std::string_view line = Trim(whole); ConsumePrefix(line, prefix)) return line;
  }
  return {};
}

absl::StatusOr<ProgramResult> RunVagrant(std::vector<std::string> words, const Patience& patience) {
  words.insert(words.begin(), "vagrant");
  return RunProgram(std::move(words), patience, {"VAGRANT_CHECKPOINT_DISABLE=1"});
}

// Vagrant knows no sizes, and reaches these machines through a forwarded port.
absl::Status AskVirtualBox(const std::string& id, const Patience& patience, Machine& machine) {
  ASSIGN_OR_RETURN(const ProgramResult info,
                   RunProgram({"VBoxManage", "showvminfo", id, "--machinereadable"}, patience));
  if (!info.succeeded) return Outage("VBoxManage cannot describe {}", Quoted(id));
  machine.size = {.cpus = CountOf(After("cpus=", info.output)),
                  .memory_bytes = CountOf(After("memory=", info.output)) * kMebibyte};
  // The first adapter is for NAT, and has the same address in every machine.
  ASSIGN_OR_RETURN(
      const ProgramResult address,
      RunProgram({"VBoxManage", "guestproperty", "get", id, "/VirtualBox/GuestInfo/Net/1/V4/IP"},
                 patience));
  AddAddress(machine, "InternalIP", After("Value: ", address.output));
  return absl::OkStatus();
}

class Vagrant final : public Cloud {
 public:
  absl::StatusOr<std::vector<Minion>> List(const Patience& patience) override {
    ASSIGN_OR_RETURN(const ProgramResult status,
                     RunVagrant({"status", "--machine-readable"}, patience));
    std::map<std::string, std::map<std::string_view, std::string>> facts;  // By machine and type.
    for (const std::string_view line : Split(status.output, '\n')) {
      const std::vector<std::string_view> fields = Split(line, ',');
      if (fields.size() >= 4) facts[std::string(fields[1])][fields[2]] = fields.back();
    }
    if (!status.succeeded) return FailureOf(facts[""]["error-exit"], status.output);

    std::vector<Minion> minions;
    for (auto& [name, fact] : facts) {
      if (IsOneOf(fact["state"], {"", "not_created", "poweroff", "aborted", "saved", "paused",
                                  "stopped", "shutoff", "suspended", "not_running", "off"}))
        continue;
      ASSIGN_OR_RETURN(Machine machine,
                       Describe(name, fact["provider-name"], fact["state"] == "running", patience));
      minions.push_back(NameMachine({name}, std::move(machine)));
    }
    return minions;
  }

 private:
  static absl::Status FailureOf(const std::string& complaint, std::string_view output) {
    const std::string text =
        absl::StrReplaceAll(complaint, {{"%!(VAGRANT_COMMA)", ","}, {"\\n", " "}});
    const std::string message =
        Concat("`vagrant status` fails: ", Printable(ValidUtf8(Shortened(Trim(text), 300))));
    // These pass: a `vagrant up` under way, and a hypervisor that is busy.
    const bool is_passing = Has(output, "Locked") || Has(output, "VBoxManageError");
    return is_passing ? Outage("{}", message) : Failure("{}", message);
  }

  // Vagrant seeks its file upwards.
  static std::filesystem::path StateFolder() {
    std::error_code unknown;
    std::filesystem::path folder =
        std::filesystem::absolute(FirstOf({Setting("VAGRANT_CWD"), "."}), unknown)
            .lexically_normal();
    const std::string file = FirstOf({Setting("VAGRANT_VAGRANTFILE"), "Vagrantfile"});
    while (!Exists(folder / file) && !Exists(folder / Lower(file)) && folder.has_relative_path())
      folder = folder.parent_path();
    return folder / FirstOf({Setting("VAGRANT_DOTFILE_PATH"), ".vagrant"});
  }

  absl::StatusOr<Machine> Describe(const std::string& name, const std::string& provider,
                                   bool is_running, const Patience& patience) {
    const std::string id(
        Trim(ReadFile(StateFolder() / "machines" / name / provider / "id").value_or("")));
    Machine machine{.provider_id = Concat("vagrant://", provider, "/", FirstOf({id, name})),
                    .is_running = is_running};
    if (!is_running) return machine;
    if (provider == "virtualbox") {
      RETURN_IF_ERROR(AskVirtualBox(id, patience, machine));
      return machine;
    }
    std::string& host = hosts_[machine.provider_id];
    if (host.empty()) {
      ASSIGN_OR_RETURN(const ProgramResult ssh, RunVagrant({"ssh-config", name}, patience));
      host = After("HostName ", ssh.output);
    }
    AddAddress(machine, "InternalIP", host);
    return machine;
  }

  std::map<std::string, std::string> hosts_;  // By provider ID.
};

}  // namespace

absl::StatusOr<std::unique_ptr<Cloud>> MakeVagrant(const CloudOptions& /*options*/) {
  return std::make_unique<Vagrant>();
}

}  // namespace muster
