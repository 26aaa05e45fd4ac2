#include "store/rules/admission/pod_standards.h"

#include "store/base/text.h"
#include "store/rules/pod/pod.h"

namespace muster {
namespace {

using corev1::Container;
using Level = PodStandard::Level;

struct Examined {
  const Labels& annotations;
  const corev1::PodSpec& spec;
  const corev1::PodSecurityContext& security;
  int minor;
};

// Each of its tests says whether that part of a pod breaks the control.
struct Control {
  std::string_view name;
  std::string_view demand;
  Level level = Level::kBaseline;
  int since_minor = 0;
  bool spares_windows = false;
  bool (*pod)(const Examined&) = nullptr;
  bool (*container)(const Container&, const Examined&) = nullptr;
  bool (*volume)(const corev1::VolumeSource&) = nullptr;
};

bool IsConfining(std::string_view profile_type) {
  return IsOneOf(profile_type, {"RuntimeDefault", "Localhost"});
}

template <typename Security>
bool LiftsSeccomp(const Security& security) {
  return security.has_seccomp_profile() && !IsConfining(security.seccomp_profile().type());
}

template <typename Security>
bool LiftsAppArmor(const Security& security) {
  return security.has_app_armor_profile() && !IsConfining(security.app_armor_profile().type());
}

template <typename Security>
bool RunsAsUserZero(const Security& security) {
  return security.has_run_as_user() && security.run_as_user() == 0;
}

bool AnnotationLifts(const Labels& annotations, std::string_view prefix) {
  return std::ranges::any_of(annotations, [&](const util::StringEntry& each) {
    return each.key().starts_with(prefix) && !each.value().starts_with("localhost/") &&
           !IsOneOf(each.value(), {"", "runtime/default", "docker/default"});
  });
}

bool LiftsSeLinux(const corev1::SELinuxOptions& options, int minor) {
  const bool has_usual_type =
      IsOneOf(options.type(), {"", "container_t", "container_init_t", "container_kvm_t"}) ||
      (minor >= 31 && options.type() == "container_engine_t");
  return !has_usual_type || !options.user().empty() || !options.role().empty();
}

bool IsSafeSysctl(std::string_view name, int minor) {
  if (name == "kernel.shm_rmid_forced") return true;
  if (!ConsumePrefix(name, "net.ipv4.")) return false;
  return IsOneOf(name, {"ip_local_port_range", "ip_unprivileged_port_start", "ping_group_range",
                        "tcp_syncookies"}) ||
         (minor >= 27 && name == "ip_local_reserved_ports") ||
         (minor >= 29 && IsOneOf(name, {"tcp_fin_timeout", "tcp_keepalive_intvl",
                                        "tcp_keepalive_probes", "tcp_keepalive_time"})) ||
         (minor >= 32 && IsOneOf(name, {"tcp_rmem", "tcp_wmem"}));
}

bool AddsBeyond(const Container& container, Path::Choices allowed) {
  return !std::ranges::all_of(container.security_context().capabilities().add(),
                              [&](const std::string& each) { return IsOneOf(each, allowed); });
}

bool NamesHost(const Container& container, const Examined& /*pod*/) {
  const auto names = [](const auto&... handlers) {
    return (... || (!handlers.http_get().host().empty() || !handlers.tcp_socket().host().empty()));
  };
  return names(container.liveness_probe().handler(), container.readiness_probe().handler(),
               container.startup_probe().handler(), container.lifecycle().post_start(),
               container.lifecycle().pre_stop());
}

// clang-format off
constexpr Control kControls[] = {
    {.name = "forbidden AppArmor profile", .demand = "must use RuntimeDefault or Localhost",
     .pod = [](auto& pod) {
       return LiftsAppArmor(pod.security) ||
              AnnotationLifts(pod.annotations, "container.apparmor.security.beta.kubernetes.io/");
     },
     .container = [](auto& each, auto&) { return LiftsAppArmor(each.security_context()); }},
    {.name = "non-default capabilities", .demand = "may add only the runtime's usual capabilities",
     .container = [](auto& each, auto&) {
       return AddsBeyond(each, {"AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL",
                                "MKNOD", "NET_BIND_SERVICE", "SETFCAP", "SETGID", "SETPCAP",
                                "SETUID", "SYS_CHROOT"});
     }},
    {.name = "host namespaces", .demand = "must not set hostNetwork, hostPID or hostIPC",
     .pod = [](auto& pod) {
       return pod.spec.host_network() || pod.spec.host_pid() || pod.spec.host_ipc();
     }},
    {.name = "hostPath volumes", .demand = "must not be a hostPath",
     .volume = [](auto& source) { return source.has_host_path(); }},
    {.name = "hostPort", .demand = "must not use a hostPort",
     .container = [](auto& each, auto&) {
       return std::ranges::any_of(each.ports(), [](auto& port) { return port.host_port() != 0; });
     }},
    {.name = "probe or lifecycle host", .demand = "must not name a host in a probe or a hook",
     .since_minor = 34, .container = NamesHost},
    {.name = "privileged", .demand = "must not set securityContext.privileged=true",
     .container = [](auto& each, auto&) { return each.security_context().privileged(); }},
    {.name = "procMount", .demand = "must leave securityContext.procMount at Default",
     .container = [](auto& each, auto&) {
       return !IsOneOf(each.security_context().proc_mount(), {"", "Default"});
     }},
    {.name = "seLinuxOptions", .demand = "may set only a container type, and no user or role",
     .pod = [](auto& pod) { return LiftsSeLinux(pod.security.se_linux_options(), pod.minor); },
     .container = [](auto& each, auto& pod) {
       return LiftsSeLinux(each.security_context().se_linux_options(), pod.minor);
     }},
    {.name = "seccompProfile", .demand = "must not be unconfined",
     .pod = [](auto& pod) {
       if (pod.minor >= 19) return LiftsSeccomp(pod.security);
       return AnnotationLifts(pod.annotations, "seccomp.security.alpha.kubernetes.io/pod") ||
              AnnotationLifts(pod.annotations, "container.seccomp.security.alpha.kubernetes.io/");
     },
     .container = [](auto& each, auto& pod) {
       return pod.minor >= 19 && LiftsSeccomp(each.security_context());
     }},
    {.name = "forbidden sysctls", .demand = "may set only the safe sysctls",
     .pod = [](auto& pod) {
       return std::ranges::any_of(pod.security.sysctls(), [&](auto& sysctl) {
         return !IsSafeSysctl(sysctl.name(), pod.minor);
       });
     }},
    {.name = "hostProcess", .demand = "must not set windowsOptions.hostProcess=true",
     .pod = [](auto& pod) { return pod.security.windows_options().host_process(); },
     .container = [](auto& each, auto&) {
       return each.security_context().windows_options().host_process();
     }},

    {.name = "allowPrivilegeEscalation != false",
     .demand = "must set securityContext.allowPrivilegeEscalation=false",
     .level = Level::kRestricted, .since_minor = 8, .spares_windows = true,
     .container = [](auto& each, auto&) {
       return !each.security_context().has_allow_privilege_escalation() ||
              each.security_context().allow_privilege_escalation();
     }},
    {.name = "unrestricted capabilities", .demand = "must drop ALL and add only NET_BIND_SERVICE",
     .level = Level::kRestricted, .since_minor = 22, .spares_windows = true,
     .container = [](auto& each, auto&) {
       return !Contains(each.security_context().capabilities().drop(), "ALL") ||
              AddsBeyond(each, {"NET_BIND_SERVICE"});
     }},
    {.name = "restricted volume types", .demand = "must come through a claim",
     .level = Level::kRestricted,
     .volume = [](auto& source) {
       return !(source.has_config_map() || source.has_csi() || source.has_downward_api() ||
                source.has_empty_dir() || source.has_ephemeral() || source.has_image() ||
                source.has_persistent_volume_claim() || source.has_projected() ||
                source.has_secret());
     }},
    {.name = "runAsNonRoot != true", .demand = "must set securityContext.runAsNonRoot=true",
     .level = Level::kRestricted,
     .pod = [](auto& pod) {
       return pod.security.has_run_as_non_root() && !pod.security.run_as_non_root();
     },
     .container = [](auto& each, auto& pod) {
       const auto& own = each.security_context();
       return !(own.has_run_as_non_root() ? own.run_as_non_root() : pod.security.run_as_non_root());
     }},
    {.name = "runAsUser=0", .demand = "must not set securityContext.runAsUser=0",
     .level = Level::kRestricted, .since_minor = 23,
     .pod = [](auto& pod) { return RunsAsUserZero(pod.security); },
     .container = [](auto& each, auto&) { return RunsAsUserZero(each.security_context()); }},
    {.name = "seccompProfile",
     .demand = "must set securityContext.seccompProfile.type to RuntimeDefault or Localhost",
     .level = Level::kRestricted, .since_minor = 19, .spares_windows = true,
     .container = [](auto& each, auto& pod) {
       return !each.security_context().has_seccomp_profile() && !pod.security.has_seccomp_profile();
     }},
};
// clang-format on

std::vector<std::string> Offenders(const Control& control, const Examined& pod) {
  std::vector<std::string> offenders;
  if (control.pod != nullptr && control.pod(pod)) offenders.emplace_back("pod");
  if (control.container != nullptr) {
    const auto examine = [&](const Container& each) {
      if (control.container(each, pod)) offenders.push_back("container " + Quoted(each.name()));
    };
    ForEachContainer(pod.spec, examine);
    for (const auto& each : pod.spec.ephemeral_containers()) examine(AsContainer(each));
  }
  for (const corev1::Volume& each : pod.spec.volumes()) {
    if (control.volume != nullptr && control.volume(each.source()))
      offenders.push_back("volume " + Quoted(each.name()));
  }
  return offenders;
}

}  // namespace

std::vector<std::string> ViolationsOf(PodStandard standard, const Labels& annotations,
                                      const corev1::PodSpec& spec) {
  const Examined pod{annotations, spec, spec.security_context(), standard.minor};
  const bool is_windows = standard.minor >= 25 && spec.os().name() == "windows";
  std::vector<std::string> violations;
  for (const Control& control : kControls) {
    if (control.level > standard.level || control.since_minor > standard.minor ||
        (control.spares_windows && is_windows))
      continue;
    if (const auto offenders = Offenders(control, pod); !offenders.empty())
      violations.push_back(
          Concat(control.name, " (", Join(offenders, ", "), " ", control.demand, ")"));
  }
  return violations;
}

}  // namespace muster
