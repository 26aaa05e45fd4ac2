// Summaries of what each image has used, which the log keeps for initial resources.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "store/metering/meter.h"
#include "store/schema/proto/resource_admission.pb.h"

namespace muster {

inline constexpr int kUsageDays = 30;

// Counts samples by their amount, rounded up by at most an eighth. It has at most 176 buckets.
class UsageHistogram {
 public:
  using Buckets = google::protobuf::RepeatedPtrField<internal::UsageBucket>;

  void AddSample(int64_t amount);
  void Add(const Buckets& buckets);
  void WriteTo(Buckets& buckets) const;

  int64_t samples() const { return samples_; }

  // The least amount that `percent` of the samples do not exceed. 0 if there are none.
  int64_t Percentile(int percent) const;

 private:
  std::map<int64_t, int64_t> counts_;
  int64_t samples_ = 0;
};

struct UsageSamples {
  void AddSample(const Consumption& use);
  void Add(const internal::UsageDay& day);
  int64_t count() const { return cpu_millis.samples(); }

  UsageHistogram cpu_millis;
  UsageHistogram memory_mebibytes;
};

int64_t DayOf(WallTime time);

// Adds to that day's entry, and keeps the last kUsageDays entries. They are counted and not aged,
// so that a jump of the clock erases nothing.
void AddToSummary(internal::ImageUsage& summary, int64_t day, UsageSamples samples);

// The image without its tag and digest.
std::string_view RepositoryOf(std::string_view image);

// The key of a summary, and what those of all images of its repository start with.
std::string SummaryKey(std::string_view image, std::string_view namespace_name);
std::string SummaryPrefix(std::string_view image);

}  // namespace muster
