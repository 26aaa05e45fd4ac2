#include "store/base/text.h"
#include "store/rules/metadata.h"
#include "store/rules/pod/pod.h"
#include "store/rules/pod/validate_parts.h"

namespace muster {
namespace {

constexpr int64_t kLargestInt32 = std::numeric_limits<int32_t>::max();

// Search domains may also hold '_' and end with a dot.
std::string_view CheckSearchDomain(std::string_view text) {
  if (text == ".") return {};
  if (text.ends_with('.')) text.remove_suffix(1);
  std::string plain(text);
  std::ranges::replace(plain, '_', 'a');
  return CheckDnsSubdomain(plain);
}

std::string_view CheckSysctlName(std::string_view text) {
  std::string plain(text);
  std::ranges::replace(plain, '_', '-');
  std::ranges::replace(plain, '/', '.');
  return CheckDnsSubdomain(plain).empty() ? "" : "must be lowercase words, joined by '.' or '/'";
}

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
  if (spec.dns_config().searches_size() > 32)
    at["dnsConfig.searches"].Invalid("must not have more than 32 search paths");
  at["dnsConfig.searches"].EachMatches(CheckSearchDomain, spec.dns_config().searches());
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
  if (security.has_supplemental_groups_policy())
    at["supplementalGroupsPolicy"].OneOf(security.supplemental_groups_policy(),
                                         {"Merge", "Strict"});
  if (security.has_se_linux_change_policy())
    at["seLinuxChangePolicy"].OneOf(security.se_linux_change_policy(),
                                    {"MountOption", "Recursive"});
  ValidateProfiles(security, at);
  ViewSet names;
  at["sysctls"].Each(security.sysctls(), [&](const corev1::Sysctl& sysctl, const Path& here) {
    if (here["name"].PresentAndMatches(CheckSysctlName, sysctl.name()))
      here["name"].Unique(names, sysctl.name());
  });
}

void ValidateUserNamespace(const corev1::PodSpec& spec, const Path& at) {
  if (!spec.has_host_users() || spec.host_users()) return;
  constexpr std::string_view kWhy = "when `hostUsers` is false";
  if (spec.host_network()) at["hostNetwork"].Forbidden(kWhy);
  if (spec.host_pid()) at["HostPID"].Forbidden(kWhy);  // As Kubernetes spells these in errors.
  if (spec.host_ipc()) at["HostIPC"].Forbidden(kWhy);
}

void ValidateDeviceClaims(const corev1::PodSpec& spec, const Path& at) {
  ViewSet names;
  at["resourceClaims"].Each(spec.resource_claims(), [&](const auto& claim, const Path& here) {
    if (here["name"].PresentAndMatches(CheckDnsLabel, claim.name()))
      here["name"].Unique(names, claim.name());
    if (claim.has_resource_claim_name() == claim.has_resource_claim_template_name())
      here.Invalid("must specify one of: `resourceClaimName`, `resourceClaimTemplateName`");
    if (claim.has_resource_claim_name())
      here["resourceClaimName"].Matches(CheckDnsSubdomain, claim.resource_claim_name());
    if (claim.has_resource_claim_template_name())
      here["resourceClaimTemplateName"].Matches(CheckDnsSubdomain,
                                                claim.resource_claim_template_name());
  });
  const auto check_uses = [&](const corev1::Container& container, const Path& here) {
    here["resources.claims"].Each(container.resources().claims(),
                                  [&](const auto& use, const Path& item) {
                                    if (item.Present(use.name()) && !names.contains(use.name()))
                                      item.NotFound(use.name());
                                  });
  };
  at["containers"].Each(spec.containers(), check_uses);
  at["initContainers"].Each(spec.init_containers(), check_uses);
}

}  // namespace

void ValidatePodSpec(const corev1::PodSpec& spec, const RuleOptions& options, const Path& at) {
  ValidateContainers(spec, ValidateVolumes(spec, at["volumes"]), options, at);
  ValidatePlacement(spec, at);
  ValidateNetwork(spec, at);
  ValidateUserNamespace(spec, at);
  ValidateDeviceClaims(spec, at);
  ValidateSecurity(spec.security_context(), at["securityContext"]);
  ValidateRequirements(spec.resources(), at["resources"]);
  at["restartPolicy"].OneOf(spec.restart_policy(), {"Always", "OnFailure", "Never"});
  at["serviceAccountName"].EmptyOrMatches(CheckDnsSubdomain, spec.service_account_name());
  at["priorityClassName"].EmptyOrMatches(CheckDnsSubdomain, spec.priority_class_name());
  if (spec.has_runtime_class_name())
    at["runtimeClassName"].Matches(CheckDnsSubdomain, spec.runtime_class_name());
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
