#include "controller/simulation/script.h"

#include "store/base/text.h"
#include "store/schema/proto/meta_v1.pb.h"
#include "store/value/quantity.h"

namespace muster {
namespace {

using metav1::ObjectMeta;
using metav1::OwnerReference;

constexpr Duration kUsualRunTime = std::chrono::seconds(1);

// These return what the text should have been, or nothing if they have set `target`.

std::string_view ReadTime(std::string_view text, Duration& target) {
  const std::optional<Duration> time = text == "forever" ? kForever : ParseDuration(text);
  if (!time || *time < Duration()) return "a time such as 30s, or forever";
  target = *time > std::chrono::years(100) ? kForever : *time;
  return {};
}

std::string_view ReadExitCode(std::string_view text, int& target) {
  const std::optional<uint8_t> code = ParseInteger<uint8_t>(text);
  if (!code) return "a number from 0 to 255";
  target = *code;
  return {};
}

// The bounds leave room to add up a node's pods.
std::string_view ReadCpu(std::string_view text, int64_t& nanos) {
  const std::optional<Quantity> amount = Quantity::Parse(text);
  if (!amount || amount->sign() < 0 || amount->Units() > 1000) return "a quantity from 0 to 1000";
  nanos = amount->Millis() * kNanosPerMilli;
  return {};
}

std::string_view ReadMemory(std::string_view text, int64_t& bytes) {
  const std::optional<Quantity> amount = Quantity::Parse(text);
  if (!amount || amount->sign() < 0 || amount->Units() > int64_t{1} << 40)
    return "a quantity from 0 to 1Ti";
  bytes = amount->Units();
  return {};
}

std::string_view ReadAnnotation(std::string_view name, std::string_view text, PodScript& script) {
  if (name == "muster/ready-after") return ReadTime(text, script.ready_after);
  if (name == "muster/run-time") return ReadTime(text, script.run_time);
  if (name == "muster/stop-time") return ReadTime(text, script.stop_time);
  if (name == "muster/cpu-usage") return ReadCpu(text, script.usage.cpu_nanos);
  if (name == "muster/memory-usage") return ReadMemory(text, script.usage.memory_bytes);
  if (name != "muster/exit-code") return {};
  const std::string_view expected = ReadExitCode(text, script.exit_code);
  // Annotations are sorted, so a run time of the pod's own comes later and replaces this.
  if (expected.empty()) script.run_time = kUsualRunTime;
  return expected;
}

bool IsJob(std::string_view owner) {
  return BytesAt(owner, {OwnerReference::kKindFieldNumber}) == "Job" &&
         BytesAt(owner, {OwnerReference::kApiVersionFieldNumber}) == "batch/v1";
}

}  // namespace

PodScript PodScript::Of(const Object& pod) {
  PodScript script;
  for (const WireField& field : WireFields(pod.metadata().bytes())) {
    if (field.number == ObjectMeta::kOwnerReferencesFieldNumber && IsJob(field.bytes))
      script.run_time = kUsualRunTime;
  }
  for (const WireField& field : WireFields(pod.metadata().bytes())) {
    if (field.number != ObjectMeta::kAnnotationsFieldNumber) continue;
    const std::string_view name = BytesAt(field.bytes, {1});
    const std::string_view text = BytesAt(field.bytes, {2});
    if (const std::string_view expected = ReadAnnotation(name, text, script); !expected.empty())
      script.complaints.push_back(
          Concat(name, " is ignored: ", Quoted(text), " is not ", expected));
  }
  return script;
}

}  // namespace muster
