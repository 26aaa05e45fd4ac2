#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/rules/kinds/volume.h"
#include "store/rules/pod/disk_defaults.h"
#include "store/rules/pod/pod.h"
#include "store/rules/pod/requests.h"
#include "store/rules/resource_list.h"

namespace muster {
namespace {

constexpr int32_t kDefaultFileMode = 0644;

std::string_view PullPolicyFor(std::string_view image) {
  const auto [name, digest] = Cut(image, '@');
  const std::string_view tag = Cut(name.substr(name.rfind('/') + 1), ':').second;
  return !image.empty() && (tag == "latest" || (tag.empty() && digest.empty())) ? "Always"
                                                                                : "IfNotPresent";
}

template <typename Handler>
void DefaultHandler(Handler& handler) {
  if (!handler.has_http_get()) return;
  Fill(handler.mutable_http_get()->mutable_path(), "/");
  Fill(handler.mutable_http_get()->mutable_scheme(), "HTTP");
}

void DefaultProbe(corev1::Probe& probe) {
  corev1::ProbeHandler& handler = *probe.mutable_handler();
  DefaultHandler(handler);
  if (handler.has_grpc()) handler.mutable_grpc()->mutable_service();
  if (probe.timeout_seconds() == 0) probe.set_timeout_seconds(1);
  if (probe.period_seconds() == 0) probe.set_period_seconds(10);
  if (probe.success_threshold() == 0) probe.set_success_threshold(1);
  if (probe.failure_threshold() == 0) probe.set_failure_threshold(3);
}

template <typename Source>
void DefaultFieldReference(Source& source) {
  if (source.has_field_ref()) Fill(source.mutable_field_ref()->mutable_api_version(), "v1");
}

void RoundUp(corev1::ResourceRequirements& requirements) {
  RoundUpToMillis(*requirements.mutable_limits());
  RoundUpToMillis(*requirements.mutable_requests());
}

void DefaultContainer(corev1::Container& container) {
  Fill(container.mutable_image_pull_policy(), PullPolicyFor(container.image()));
  Fill(container.mutable_termination_message_path(), "/dev/termination-log");
  Fill(container.mutable_termination_message_policy(), "File");
  for (auto& port : *container.mutable_ports()) Fill(port.mutable_protocol(), "TCP");
  for (auto& variable : *container.mutable_env()) {
    if (!variable.has_value_from()) continue;
    corev1::EnvVarSource& source = *variable.mutable_value_from();
    DefaultFieldReference(source);
    if (source.has_file_key_ref())
      source.mutable_file_key_ref()->set_optional(source.file_key_ref().optional());
  }
  if (container.has_resources()) RoundUp(*container.mutable_resources());
  if (container.has_liveness_probe()) DefaultProbe(*container.mutable_liveness_probe());
  if (container.has_readiness_probe()) DefaultProbe(*container.mutable_readiness_probe());
  if (container.has_startup_probe()) DefaultProbe(*container.mutable_startup_probe());
  if (container.lifecycle().has_post_start())
    DefaultHandler(*container.mutable_lifecycle()->mutable_post_start());
  if (container.lifecycle().has_pre_stop())
    DefaultHandler(*container.mutable_lifecycle()->mutable_pre_stop());
}

template <typename Source>
Source& DefaultMode(Source* source) {
  if (!source->has_default_mode()) source->set_default_mode(kDefaultFileMode);
  return *source;
}

void DefaultProjection(corev1::VolumeProjection& projection) {
  if (projection.has_downward_api()) {
    for (auto& item : *projection.mutable_downward_api()->mutable_items())
      DefaultFieldReference(item);
  }
  if (projection.has_service_account_token() &&
      !projection.service_account_token().has_expiration_seconds()) {
    projection.mutable_service_account_token()->set_expiration_seconds(3600);
  }
}

void DefaultVolume(corev1::VolumeSource& source) {
  if (source.ByteSizeLong() == 0) source.mutable_empty_dir();
  if (source.has_host_path()) source.mutable_host_path()->mutable_type();
  if (source.has_secret()) DefaultMode(source.mutable_secret());
  if (source.has_config_map()) DefaultMode(source.mutable_config_map());
  if (source.has_downward_api()) {
    for (auto& item : *DefaultMode(source.mutable_downward_api()).mutable_items())
      DefaultFieldReference(item);
  }
  if (source.has_projected())
    std::ranges::for_each(*DefaultMode(source.mutable_projected()).mutable_sources(),
                          DefaultProjection);
  if (source.has_image())
    Fill(source.mutable_image()->mutable_pull_policy(), PullPolicyFor(source.image().reference()));
  if (source.ephemeral().has_volume_claim_template())
    DefaultClaimSpec(*source.mutable_ephemeral()->mutable_volume_claim_template()->mutable_spec());
  DefaultDisk(source);
}

// A pod-level limit without a request asks for what the containers do, or else for the limit.
void DefaultPodLevelRequests(corev1::Pod& pod) {
  if (pod.spec().resources().limits().empty()) return;
  ResourceList derived;
  for (const auto& [name, amount] :
       RequestsOf(pod, {.counts_pod_level = false, .counts_overhead = false})) {
    if (name == kCpu) Slot(&derived, name).set_text(Quantity::FromMillis(amount).ToString());
    if (name == kMemory)
      Slot(&derived, name)
          .set_text(Quantity::FromUnits(amount, Quantity::Format::kBinary).ToString());
  }
  corev1::ResourceRequirements& resources = *pod.mutable_spec()->mutable_resources();
  FillMissing(*resources.mutable_requests(), derived);
  FillMissing(*resources.mutable_requests(), resources.limits());
}

// The single address and the list say the same; if they differ, the older field wins.
void AlignAddresses(corev1::PodStatus& status) {
  if (status.pod_ip().empty()) {
    if (!status.pod_ips().empty()) status.set_pod_ip(status.pod_ips(0).ip());
  } else if (status.pod_ips().empty() || status.pod_ips(0).ip() != status.pod_ip()) {
    status.clear_pod_ips();
    status.add_pod_ips()->set_ip(status.pod_ip());
  }
}

}  // namespace

corev1::Container AsContainer(const corev1::EphemeralContainer& ephemeral) {
  return Parse<corev1::Container>(ephemeral.common().SerializeAsString());
}

void DefaultPodSpec(corev1::PodSpec& spec) {
  Fill(spec.mutable_dns_policy(), "ClusterFirst");
  Fill(spec.mutable_restart_policy(), "Always");
  Fill(spec.mutable_scheduler_name(), "default-scheduler");
  Fill(spec.mutable_service_account_name(), spec.service_account());
  spec.set_service_account(spec.service_account_name());
  spec.mutable_security_context();
  if (!spec.has_termination_grace_period_seconds()) spec.set_termination_grace_period_seconds(30);
  RoundUpToMillis(*spec.mutable_overhead());
  if (spec.has_resources()) RoundUp(*spec.mutable_resources());
  ForEachContainer(&spec, DefaultContainer);
  for (auto& ephemeral : *spec.mutable_ephemeral_containers()) {
    corev1::Container container = AsContainer(ephemeral);
    DefaultContainer(container);
    *ephemeral.mutable_common() =
        Parse<corev1::EphemeralContainerCommon>(container.SerializeAsString());
  }
  for (auto& volume : *spec.mutable_volumes()) DefaultVolume(*volume.mutable_source());
}

void DefaultPod(corev1::Pod& pod) {
  corev1::PodSpec& spec = *pod.mutable_spec();
  DefaultPodSpec(spec);
  if (!spec.has_enable_service_links()) spec.set_enable_service_links(true);
  if (spec.termination_grace_period_seconds() < 0) spec.set_termination_grace_period_seconds(1);
  ForEachContainer(&spec, [&](corev1::Container& container) {
    if (!container.resources().limits().empty())
      FillMissing(*container.mutable_resources()->mutable_requests(),
                  container.resources().limits());
    for (auto& port : *container.mutable_ports()) {
      if (spec.host_network() && port.host_port() == 0) port.set_host_port(port.container_port());
    }
  });
  DefaultPodLevelRequests(pod);
  if (pod.has_status()) AlignAddresses(*pod.mutable_status());
}

}  // namespace muster
