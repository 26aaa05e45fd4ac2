#include "controller/metering/usage_recorder.h"

#include <map>

#include "store/codec/protobuf.h"
#include "store/metering/image_usage.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/state/index.h"

namespace muster {
namespace {

using internal::ImageUsage;

constexpr Duration kSamplePeriod = std::chrono::minutes(1);
constexpr int kRoundsPerWrite = 60;
constexpr size_t kLongestImage = 512;

std::string_view ImageOf(const Object& pod, std::string_view container) {
  using corev1::Container;
  using corev1::PodSpec;
  for (const WireField& field : WireFields(BytesAt(pod.bytes, {corev1::Pod::kSpecFieldNumber}))) {
    if ((field.number == PodSpec::kContainersFieldNumber ||
         field.number == PodSpec::kInitContainersFieldNumber) &&
        BytesAt(field.bytes, {Container::kNameFieldNumber}) == container)
      return BytesAt(field.bytes, {Container::kImageFieldNumber});
  }
  return {};
}

int64_t LastDayOf(const Object& summary) {
  uint64_t day = 0;
  for (const WireField& field : WireFields(summary.bytes)) {
    if (field.number == ImageUsage::kDaysFieldNumber)
      day = FindField(field.bytes, internal::UsageDay::kDayFieldNumber).integer;
  }
  return static_cast<int64_t>(day);
}

// Returns whether there is room for one more under `prefix`. Summaries that are in use stay, or
// they would push each other out for ever.
bool MakeRoom(const std::string& prefix, size_t most, Cluster& cluster) {
  const std::vector<ObjectPtr> summaries = cluster.state().List(prefix);
  if (summaries.size() < most) return true;
  const ObjectPtr& stalest = *std::ranges::min_element(summaries, {}, &Object::revision);
  return std::abs(DayOf(cluster.now().wall) - LastDayOf(*stalest)) > 1 &&
         cluster.Write(DeleteRequest(*stalest)).ok();
}

// A round reads the pods a slice at a time, and then writes the summaries that are due.
class UsageRecorder final : public Controller {
 public:
  UsageRecorder(std::string_view name, std::shared_ptr<const Meter> meter)
      : name_(name), meter_(std::move(meter)) {}

  std::string_view name() const override { return name_; }

  void Observe(const Event& event, const State& /*state*/) override {
    if (next_round_ == kNever && event.object->Is(kPods))
      next_round_ = event.time.uptime + kSamplePeriod;
  }

  Uptime NextStep() const override { return due_.empty() ? next_round_ : kNow; }

  void Step(Cluster& cluster) override {
    if (!due_.empty()) {
      const auto entry = unwritten_.extract(due_.back());
      due_.pop_back();
      return Write(entry.key(), entry.mapped(), cluster);
    }
    if (SampleSlice(cluster)) return;
    last_sampled_.clear();
    next_round_ = cluster.now().uptime + kSamplePeriod;
    const bool is_time = ++rounds_ % kRoundsPerWrite == 0;
    // A new image is written at once, since any estimate is better than none.
    for (const auto& [subject, samples] : unwritten_) {
      if (is_time || cluster.state().Find(SummaryKey(subject.first, subject.second)) == nullptr)
        due_.push_back(subject);
    }
  }

 private:
  using ImageAndNamespace = std::pair<std::string, std::string>;

  // Returns whether there are more pods.
  bool SampleSlice(const Cluster& cluster) {
    int left = 32;
    cluster.state().Scan(Concat(kPods, "/"), std::string(last_sampled_), [&](const ObjectPtr& pod) {
      Sample(*pod, cluster.now().wall);
      last_sampled_ = pod->key;
      return --left > 0;
    });
    return left == 0;
  }

  void Sample(const Object& pod, WallTime now) {
    const std::optional<PodReading> reading = meter_->ReadPod(pod, now);
    if (!reading) return;
    for (const ContainerReading& container : reading->containers) {
      const std::string_view image = ImageOf(pod, container.name);
      if (image.empty() || image.size() > kLongestImage) continue;
      const ImageAndNamespace subject(image, pod.metadata().namespace_name());
      if (unwritten_.size() < 4 * kMostSummaries || unwritten_.contains(subject))
        unwritten_[subject].AddSample(container.use);
    }
  }

  // Samples that cannot be written are dropped.
  static void Write(const ImageAndNamespace& subject, const UsageSamples& samples,
                    Cluster& cluster) {
    const auto& [image, namespace_name] = subject;
    const std::string key = SummaryKey(image, namespace_name);
    const ObjectPtr stored = cluster.state().Find(key);
    if (stored == nullptr &&
        !(MakeRoom(SummaryPrefix(image), kMostSummariesOfRepository, cluster) &&
          MakeRoom(ResourceOf<ImageUsage>().Prefix(), kMostSummaries, cluster)))
      return;
    auto summary = Parse<ImageUsage>(stored != nullptr ? stored->bytes : std::string_view());
    summary.mutable_metadata()->set_name(std::string(Key::Parse(key).name));
    summary.set_image(image);
    summary.set_pod_namespace(namespace_name);
    AddToSummary(summary, DayOf(cluster.now().wall), samples);
    cluster.Write(stored != nullptr ? UpdateRequest(summary) : CreateRequest(summary))
        .IgnoreError();
  }

  std::string name_;
  std::shared_ptr<const Meter> meter_;
  Uptime next_round_ = kNever;
  int64_t rounds_ = 0;
  std::string last_sampled_;  // A pod's key, during a round.
  std::map<ImageAndNamespace, UsageSamples> unwritten_;
  std::vector<ImageAndNamespace> due_;
};

}  // namespace

std::unique_ptr<Controller> MakeUsageRecorder(std::string_view name,
                                              std::shared_ptr<const Meter> meter) {
  return std::make_unique<UsageRecorder>(name, std::move(meter));
}

}  // namespace muster
