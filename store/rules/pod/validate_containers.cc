#include <absl/strings/ascii.h>

#include "store/base/text.h"
#include "store/rules/pod/pod.h"
#include "store/rules/pod/validate_parts.h"
#include "store/rules/resource_list.h"

namespace muster {
namespace {

enum class Role : uint8_t { kMain, kInit, kEphemeral };

void ValidatePortReference(const util::IntOrString& port, const Path& at) {
  port.type() == 0 ? at.Port(port.int_val()) : at.Matches(CheckPortName, port.str_val());
}

std::string_view CheckHeaderName(std::string_view name) {
  const auto is_plain = [](char c) { return absl::ascii_isalnum(c) || c == '-'; };
  return !name.empty() && std::ranges::all_of(name, is_plain)
             ? ""
             : "must consist of letters, digits and '-'";
}

// `last_kind` names the one kind of handler that probes and hooks do not share, if it is set.
template <typename Handler>
void ValidateHandler(const Handler& handler, std::string_view last_kind, const Path& at) {
  int count = 0;
  const auto is_first = [&](bool is_set, std::string_view kind) {
    if (is_set && ++count > 1) at[kind].Forbidden("may not specify more than 1 handler type");
    return is_set && count == 1;
  };
  if (is_first(handler.has_exec(), "exec") && handler.exec().command().empty())
    at["exec.command"].Required();
  if (is_first(handler.has_http_get(), "httpGet")) {
    ValidatePortReference(handler.http_get().port(), at["httpGet.port"]);
    at["httpGet.scheme"].OneOf(handler.http_get().scheme(), {"HTTP", "HTTPS"});
    for (const auto& header : handler.http_get().http_headers())
      at["httpGet.httpHeaders"].Matches(CheckHeaderName, header.name());
  }
  if (is_first(handler.has_tcp_socket(), "tcpSocket"))
    ValidatePortReference(handler.tcp_socket().port(), at["tcpSocket.port"]);
  is_first(!last_kind.empty(), last_kind);
  if (count == 0) at.Required("must specify a handler type");
}

void ValidateProbe(const corev1::Probe& probe, bool is_readiness, const Path& at) {
  ValidateHandler(probe.handler(), probe.handler().has_grpc() ? "grpc" : "", at);
  if (probe.handler().has_grpc()) at["grpc.port"].Port(probe.handler().grpc().port());
  at["initialDelaySeconds"].AtLeast(probe.initial_delay_seconds(), 0);
  at["timeoutSeconds"].AtLeast(probe.timeout_seconds(), 0);
  at["periodSeconds"].AtLeast(probe.period_seconds(), 0);
  at["failureThreshold"].AtLeast(probe.failure_threshold(), 0);
  at["successThreshold"].AtLeast(probe.success_threshold(), 0);
  if (!is_readiness && probe.success_threshold() != 1)
    at["successThreshold"].Invalid(probe.success_threshold(), "must be 1");
  if (!probe.has_termination_grace_period_seconds()) return;
  at["terminationGracePeriodSeconds"].AtLeast(probe.termination_grace_period_seconds(), 1);
  if (is_readiness)
    at["terminationGracePeriodSeconds"].Invalid("must not be set for readinessProbes");
}

void ValidateHook(const corev1::LifecycleHandler& hook, int64_t grace_seconds, const Path& at) {
  if (hook.has_sleep()) at["sleep"].Between(hook.sleep().seconds(), 0, grace_seconds);
  ValidateHandler(hook, hook.has_sleep() ? "sleep" : "", at);
}

void ValidateProbesAndHooks(const corev1::Container& container, bool are_allowed,
                            int64_t grace_seconds, const Path& at) {
  const auto is_usable = [&](bool is_set, std::string_view name) {
    if (is_set && !are_allowed) at[name].Forbidden("may be set only for containers and sidecars");
    return is_set && are_allowed;
  };
  if (is_usable(container.has_liveness_probe(), "livenessProbe"))
    ValidateProbe(container.liveness_probe(), false, at["livenessProbe"]);
  if (is_usable(container.has_readiness_probe(), "readinessProbe"))
    ValidateProbe(container.readiness_probe(), true, at["readinessProbe"]);
  if (is_usable(container.has_startup_probe(), "startupProbe"))
    ValidateProbe(container.startup_probe(), false, at["startupProbe"]);
  if (!is_usable(container.has_lifecycle(), "lifecycle")) return;
  if (container.lifecycle().has_post_start())
    ValidateHook(container.lifecycle().post_start(), grace_seconds, at["lifecycle.postStart"]);
  if (container.lifecycle().has_pre_stop())
    ValidateHook(container.lifecycle().pre_stop(), grace_seconds, at["lifecycle.preStop"]);
}

template <typename KeySelector>
void ValidateKeySelector(const KeySelector& selector, const Path& at) {
  at["name"].Matches(CheckDnsSubdomain, selector.reference().name());
  at["key"].PresentAndMatches(CheckDataKey, selector.key());
}

void ValidateDivisor(const corev1::ResourceFieldSelector& selector, const Path& at) {
  const Quantity divisor = Quantity::Of(selector.divisor().text());
  const std::string text = divisor.ToString();
  const bool is_unit = selector.resource().ends_with(".cpu")
                           ? IsOneOf(text, {"1m", "1"})
                           : IsOneOf(text, {"1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi",
                                            "1Gi", "1Ti", "1Pi", "1Ei"});
  if (divisor.sign() != 0 && !is_unit)
    at.Invalid(text, "must be one of the resource's units, such as 1m for cpu or 1Mi for memory");
}

void ValidateVariable(const corev1::EnvVar& variable, const Path& at) {
  at["name"].PresentAndMatches(CheckEnvName, variable.name());
  if (!variable.has_value_from()) return;
  const corev1::EnvVarSource& source = variable.value_from();
  const Path from = at["valueFrom"];
  if (source.has_field_ref()) {
    ValidateFieldReference(source.field_ref(),
                           {"metadata.name", "metadata.namespace", "metadata.uid", "spec.nodeName",
                            "spec.serviceAccountName", "status.hostIP", "status.hostIPs",
                            "status.podIP", "status.podIPs"},
                           from["fieldRef"]);
  }
  if (source.has_resource_field_ref()) {
    ValidateDivisor(source.resource_field_ref(), from["resourceFieldRef.divisor"]);
    const std::string& resource = source.resource_field_ref().resource();
    if (!resource.starts_with("limits.hugepages-") &&
        !resource.starts_with("requests.hugepages-")) {
      from["resourceFieldRef.resource"].PresentAndOneOf(
          resource, {"limits.cpu", "limits.ephemeral-storage", "limits.memory", "requests.cpu",
                     "requests.ephemeral-storage", "requests.memory"});
    }
  }
  if (source.has_config_map_key_ref())
    ValidateKeySelector(source.config_map_key_ref(), from["configMapKeyRef"]);
  if (source.has_secret_key_ref())
    ValidateKeySelector(source.secret_key_ref(), from["secretKeyRef"]);
  const std::array kinds = {source.has_field_ref(), source.has_resource_field_ref(),
                            source.has_config_map_key_ref(), source.has_secret_key_ref(),
                            source.has_file_key_ref()};
  if (std::ranges::count(kinds, true) != 1) from.Invalid("must specify exactly one source");
  if (!variable.value().empty()) from.Invalid("may not be specified when `value` is not empty");
}

void ValidateEnvironment(const corev1::Container& container, const Path& at) {
  at["env"].Each(container.env(), ValidateVariable);
  at["envFrom"].Each(
      container.env_from(), [&](const corev1::EnvFromSource& source, const Path& here) {
        here["prefix"].Matches(CheckEnvName, source.prefix());
        if (source.has_config_map_ref())
          here["configMapRef.name"].PresentAndMatches(CheckDnsSubdomain,
                                                      source.config_map_ref().reference().name());
        if (source.has_secret_ref())
          here["secretRef.name"].PresentAndMatches(CheckDnsSubdomain,
                                                   source.secret_ref().reference().name());
        if (source.has_config_map_ref() == source.has_secret_ref())
          at["envFrom"].Invalid("must specify one of: `configMapRef` or `secretRef`");
      });
}

void ValidateResourceName(std::string_view name, const Path& at) {
  if (at.Matches(CheckQualifiedName, name) && !Has(name, "/") && !name.starts_with("hugepages-") &&
      !IsOneOf(name, {kCpu, kMemory, "ephemeral-storage"})) {
    at.Invalid(name, "must be a standard resource type or fully qualified");
  }
}

class ContainerChecks {
 public:
  ContainerChecks(const corev1::PodSpec& spec, const ViewSet& volumes, const RuleOptions& options)
      : spec_(spec), volumes_(volumes), options_(options) {}

  void Validate(const corev1::Container& container, Role role, const Path& at) {
    if (at["name"].PresentAndMatches(CheckDnsLabel, container.name()) &&
        !names_.insert(container.name()).second)
      at["name"].Duplicate(container.name());
    at["image"].Present(container.image());
    at["imagePullPolicy"].OneOf(container.image_pull_policy(), {"Always", "IfNotPresent", "Never"});
    at["terminationMessagePolicy"].OneOf(container.termination_message_policy(),
                                         {"FallbackToLogsOnError", "File"});
    if (container.has_restart_policy() && role == Role::kInit) {
      at["restartPolicy"].OneOf(container.restart_policy(), {"Always"});
    } else if (container.has_restart_policy()) {
      at["restartPolicy"].Forbidden("may not be set for non-init containers");
    }
    at["resizePolicy"].Each(container.resize_policy(), [&](const auto& policy, const Path& here) {
      if (spec_.restart_policy() == "Never" && policy.restart_policy() == "RestartContainer")
        at["resizePolicy"].Invalid(policy.restart_policy(),
                                   "must be 'NotRequired' when `restartPolicy` is 'Never'");
      here["resourceName"].PresentAndOneOf(policy.resource_name(), {kCpu, kMemory});
      here["restartPolicy"].PresentAndOneOf(policy.restart_policy(),
                                            {"NotRequired", "RestartContainer"});
    });
    if (role != Role::kMain) host_ports_.clear();  // These do not run at the same time.
    ValidatePorts(container, at["ports"]);
    ValidateEnvironment(container, at);
    ValidateMounts(container, at);
    ValidateRequirements(container.resources(), at["resources"]);
    ValidateProbesAndHooks(container, role == Role::kMain || IsSidecar(container),
                           spec_.termination_grace_period_seconds(), at);
    if (container.has_security_context())
      ValidateSecurity(container.security_context(), at["securityContext"]);
  }

  void ValidateEphemeral(const corev1::EphemeralContainer& ephemeral, const Path& at) {
    const std::string& target = ephemeral.target_container_name();
    if (!target.empty() && !names_.contains(target)) at["targetContainerName"].NotFound(target);
    const corev1::Container container = AsContainer(ephemeral);
    Validate(container, Role::kEphemeral, at);
    if (!container.ports().empty())
      at["ports"].Forbidden("cannot be set for an Ephemeral Container");
    if (container.resources().ByteSizeLong() > 0)
      at["resources"].Forbidden("cannot be set for an Ephemeral Container");
  }

 private:
  void ValidatePorts(const corev1::Container& container, const Path& at) {
    ViewSet names;
    at.Each(container.ports(), [&](const corev1::ContainerPort& port, const Path& here) {
      if (!port.name().empty() && here["name"].Matches(CheckPortName, port.name()) &&
          !names.insert(port.name()).second)
        here["name"].Duplicate(port.name());
      port.container_port() == 0 ? here["containerPort"].Required()
                                 : void(here["containerPort"].Port(port.container_port()));
      here["protocol"].Protocol(port.protocol());
      if (port.host_port() == 0) return;
      here["hostPort"].Port(port.host_port());
      const std::string address =
          fmt::format("{}/{}/{}", port.protocol(), port.host_ip(), port.host_port());
      if (!host_ports_.insert(address).second) here["hostPort"].Duplicate(address);
      if (spec_.host_network() && port.host_port() != port.container_port())
        here["hostPort"].Invalid(port.host_port(),
                                 "must match `containerPort` when `hostNetwork` is true");
    });
  }

  void ValidateMounts(const corev1::Container& container, const Path& at) const {
    ViewSet paths;
    const auto check = [&](const std::string& volume, const std::string& path,
                           const Path& volume_at, const Path& path_at) {
      volume_at.Present(volume);
      if (!volumes_.contains(volume)) volume_at.NotFound(volume);
      if (path_at.Present(path) && !paths.insert(path).second)
        path_at.Invalid(path, "must be unique");
    };
    const Path mounts = at["volumeMounts"];
    mounts.Each(container.volume_mounts(), [&](const corev1::VolumeMount& mount, const Path& here) {
      check(mount.name(), mount.mount_path(), here["name"], here["mountPath"]);
      ValidateRelativePath(mount.sub_path(), mounts["subPath"]);
      ValidateRelativePath(mount.sub_path_expr(), mounts["subPathExpr"]);
      if (!mount.sub_path().empty() && !mount.sub_path_expr().empty())
        here["subPathExpr"].Invalid(mount.sub_path_expr(),
                                    "subPathExpr and subPath are mutually exclusive");
      if (mount.has_recursive_read_only() && mount.recursive_read_only() != "Disabled" &&
          mounts["recursiveReadOnly"].OneOf(mount.recursive_read_only(),
                                            {"Disabled", "Enabled", "IfPossible"}) &&
          (!mount.read_only() || !IsOneOf(mount.mount_propagation(), {"", "None"})))
        mounts["recursiveReadOnly"].Forbidden("needs `readOnly`, and no mount propagation");
      if (mount.has_mount_propagation())
        mounts["mountPropagation"].OneOf(mount.mount_propagation(),
                                         {"Bidirectional", "HostToContainer", "None"});
      if (mount.mount_propagation() == "Bidirectional" &&
          !container.security_context().privileged()) {
        mounts["mountPropagation"].Forbidden(
            "Bidirectional mount propagation is available only to privileged containers");
      }
    });
    at["volumeDevices"].Each(
        container.volume_devices(), [&](const corev1::VolumeDevice& device, const Path& here) {
          check(device.name(), device.device_path(), here["name"], here["devicePath"]);
        });
  }

  void ValidateSecurity(const corev1::SecurityContext& security, const Path& at) const {
    if (security.privileged() && !options_.allow_privileged)
      at["privileged"].Forbidden("disallowed by cluster policy");
    at["runAsUser"].Between(security.run_as_user(), 0, std::numeric_limits<int32_t>::max());
    at["runAsGroup"].Between(security.run_as_group(), 0, std::numeric_limits<int32_t>::max());
    ValidateProfiles(security, at);
    if (security.has_proc_mount())
      at["procMount"].OneOf(security.proc_mount(), {"Default", "Unmasked"});
    if (security.proc_mount() == "Unmasked" && (!spec_.has_host_users() || spec_.host_users()))
      at["procMount"].Invalid(security.proc_mount(), "`hostUsers` must be false to use `Unmasked`");
    const bool can_escalate =
        security.privileged() || Contains(security.capabilities().add(), "CAP_SYS_ADMIN");
    if (can_escalate && security.has_allow_privilege_escalation() &&
        !security.allow_privilege_escalation()) {
      at.Invalid(
          "cannot set `allowPrivilegeEscalation` to false with `privileged` or CAP_SYS_ADMIN");
    }
  }

  const corev1::PodSpec& spec_;
  const ViewSet& volumes_;
  const RuleOptions& options_;
  StringSet names_;
  StringSet host_ports_;
};

}  // namespace

void ValidateContainers(const corev1::PodSpec& spec, const ViewSet& volumes,
                        const RuleOptions& options, const Path& at) {
  if (spec.containers().empty()) at["containers"].Required();
  ContainerChecks checks(spec, volumes, options);
  at["containers"].Each(spec.containers(), [&](const auto& each, const Path& here) {
    checks.Validate(each, Role::kMain, here);
  });
  at["initContainers"].Each(spec.init_containers(), [&](const auto& each, const Path& here) {
    checks.Validate(each, Role::kInit, here);
  });
  at["ephemeralContainers"].Each(
      spec.ephemeral_containers(),
      [&](const auto& each, const Path& here) { checks.ValidateEphemeral(each, here); });
}

void ValidateRequirements(const corev1::ResourceRequirements& requirements, const Path& at) {
  bool has_huge_pages = false;
  bool has_cpu_or_memory = false;
  const auto check = [&](const ResourceList& list, const Path& here) {
    for (const util::QuantityEntry& entry : list) {
      ValidateResourceName(entry.key(), here.Key(entry.key()));
      ValidateAmount(entry, here.Key(entry.key()));
      has_huge_pages |= entry.key().starts_with("hugepages-");
      has_cpu_or_memory |= IsOneOf(entry.key(), {kCpu, kMemory});
    }
  };
  check(requirements.limits(), at["limits"]);
  check(requirements.requests(), at["requests"]);
  if (has_huge_pages && !has_cpu_or_memory) at.Forbidden("HugePages require cpu or memory");

  for (const util::QuantityEntry& request : requirements.requests()) {
    const bool must_equal =
        IsExtendedResource(request.key()) || request.key().starts_with("hugepages-");
    const util::Quantity* limit = Lookup(requirements.limits(), request.key());
    if (limit == nullptr) {
      if (must_equal) at["limits"].Required("Limit must be set for non overcommitable resources");
      continue;
    }
    const std::strong_ordering order =
        Quantity::Of(request.value().text()) <=> Quantity::Of(limit->text());
    if (must_equal ? std::is_neq(order) : std::is_gt(order)) {
      at["requests"].Invalid(request.value().text(),
                             Concat("must be ", must_equal ? "" : "less than or ", "equal to ",
                                    request.key(), " limit of ", limit->text()));
    }
  }
}

}  // namespace muster
