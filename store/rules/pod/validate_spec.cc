#include "store/base/text.h"
#include "store/rules/metadata.h"
#include "store/rules/pod/pod.h"

namespace muster {
namespace {

constexpr int64_t kLargestInt32 = std::numeric_limits<int32_t>::max();

void ValidateNetwork(const corev1::PodSpec& spec, const Path& at) {
  at["hostname"].EmptyOrMatches(CheckDnsLabel, spec.hostname());
  at["subdomain"].EmptyOrMatches(CheckDnsLabel, spec.subdomain());
  at["dnsPolicy"].OneOf(spec.dns_policy(),
                        {"ClusterFirstWithHostNet", "ClusterFirst", "Default", "None"});
  if (spec.dns_policy() == "None" && spec.dns_config().nameservers().empty()) {
    at[spec.has_dns_config() ? "dnsConfig.nameservers" : "dnsConfig"].Required(
        "a name server is needed when `dnsPolicy` is None");
  }
  if (spec.dns_config().nameservers_size() > 3)
    at["dnsConfig.nameservers"].Invalid("must not have more than 3 nameservers");
  at["dnsConfig.nameservers"].Each(
      spec.dns_config().nameservers(),
      [](const auto& ip, const Path& here) { here.Matches(CheckIp, ip); });
  at["dnsConfig.options"].Each(
      spec.dns_config().options(),
      [](const auto& option, const Path& here) { here.Present(option.name()); });
  at["hostAliases"].Each(spec.host_aliases(), [](const corev1::HostAlias& alias, const Path& here) {
    here["ip"].Matches(CheckIp, alias.ip());
    here["hostnames"].Each(alias.hostnames(), [](const auto& name, const Path& item) {
      item.Matches(CheckDnsSubdomain, name);
    });
  });
}

void ValidateSecurity(const corev1::PodSecurityContext& security, const Path& at) {
  at["runAsUser"].Between(security.run_as_user(), 0, kLargestInt32);
  at["runAsGroup"].Between(security.run_as_group(), 0, kLargestInt32);
  at["fsGroup"].Between(security.fs_group(), 0, kLargestInt32);
  at["supplementalGroups"].Each(security.supplemental_groups(), [](int64_t id, const Path& here) {
    here.Between(id, 0, kLargestInt32);
  });
  if (security.has_fs_group_change_policy())
    at["fsGroupChangePolicy"].OneOf(security.fs_group_change_policy(),
                                    {"Always", "OnRootMismatch"});
  if (security.has_seccomp_profile())
    at["seccompProfile.type"].PresentAndOneOf(security.seccomp_profile().type(),
                                              {"Localhost", "RuntimeDefault", "Unconfined"});
}

}  // namespace

void ValidatePodSpec(const corev1::PodSpec& spec, const RuleOptions& options, const Path& at) {
  ValidateContainers(spec, ValidateVolumes(spec, at["volumes"]), options, at);
  ValidatePlacement(spec, at);
  ValidateNetwork(spec, at);
  ValidateSecurity(spec.security_context(), at["securityContext"]);
  ValidateRequirements(spec.resources(), at["resources"]);
  at["restartPolicy"].OneOf(spec.restart_policy(), {"Always", "OnFailure", "Never"});
  at["serviceAccountName"].EmptyOrMatches(CheckDnsSubdomain, spec.service_account_name());
  at["priorityClassName"].EmptyOrMatches(CheckDnsSubdomain, spec.priority_class_name());
  if (spec.has_active_deadline_seconds())
    at["activeDeadlineSeconds"].Between(spec.active_deadline_seconds(), 1, kLargestInt32);
  if (spec.has_preemption_policy())
    at["preemptionPolicy"].OneOf(spec.preemption_policy(), {"PreemptLowerPriority", "Never"});
  if (spec.has_os()) at["os"].OneOf(spec.os().name(), {"linux", "windows"});
  if (spec.share_process_namespace() && spec.host_pid())
    at["shareProcessNamespace"].Invalid("ShareProcessNamespace and HostPID cannot both be enabled");
  at["readinessGates"].Each(spec.readiness_gates(), [](const auto& gate, const Path& here) {
    here["conditionType"].Matches(CheckQualifiedName, gate.condition_type());
  });
}

void ValidatePodTemplate(const corev1::PodTemplateSpec& pod_template, const RuleOptions& options,
                         const Path& at) {
  ValidateLabels(pod_template.metadata().labels(), at["labels"]);
  ValidateAnnotations(pod_template.metadata().annotations(), at["annotations"]);
  ValidatePodSpec(pod_template.spec(), options, at["spec"]);
  if (!pod_template.spec().ephemeral_containers().empty())
    at["spec.ephemeralContainers"].Forbidden("ephemeral containers not allowed in pod template");
}

}  // namespace muster
