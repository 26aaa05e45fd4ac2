#include "store/metering/image_usage.h"

#include <openssl/sha.h>

#include <array>
#include <bit>

#include "store/base/text.h"
#include "store/rules/catalog.h"
#include "store/value/entries.h"

namespace muster {
namespace {

// An image can be any text, and a name cannot.
std::string DigestOf(std::string_view text) {
  constexpr size_t kKeptBytes = 12;
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
  std::string hex;
  for (size_t i = 0; i < kKeptBytes; ++i) hex += fmt::format("{:02x}", digest.at(i));
  return hex;
}

int64_t DivideUp(int64_t amount, int64_t unit) {
  return amount / unit + (amount % unit > 0 ? 1 : 0);
}

}  // namespace

void UsageHistogram::AddSample(int64_t amount) {
  constexpr int kKeptBits = 4;
  amount = std::clamp<int64_t>(amount, 1, 1 << 24);
  const int bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(amount)));
  const int64_t step = int64_t{1} << std::max(bits - kKeptBits, 0);
  ++counts_[DivideUp(amount, step) * step];
  ++samples_;
}

void UsageHistogram::Add(const Buckets& buckets) {
  for (const internal::UsageBucket& bucket : buckets) {
    counts_[bucket.up_to()] += bucket.samples();
    samples_ += bucket.samples();
  }
}

void UsageHistogram::WriteTo(Buckets& buckets) const {
  buckets.Clear();
  for (const auto& [amount, count] : counts_) {
    internal::UsageBucket& bucket = *buckets.Add();
    bucket.set_up_to(amount);
    bucket.set_samples(count);
  }
}

int64_t UsageHistogram::Percentile(int percent) const {
  int64_t wanted = DivideUp(samples_ * percent, 100);
  for (const auto& [amount, count] : counts_) {
    wanted -= count;
    if (wanted <= 0) return amount;
  }
  return 0;
}

void UsageSamples::AddSample(const Consumption& use) {
  cpu_millis.AddSample(DivideUp(use.cpu_nanos, kNanosPerMilli));
  memory_mebibytes.AddSample(DivideUp(use.memory_bytes, 1 << 20));
}

void UsageSamples::Add(const internal::UsageDay& day) {
  cpu_millis.Add(day.cpu_millis());
  memory_mebibytes.Add(day.memory_mebibytes());
}

int64_t DayOf(WallTime time) {
  return std::chrono::floor<std::chrono::days>(time).time_since_epoch().count();
}

void AddToSummary(internal::ImageUsage& summary, int64_t day, UsageSamples samples) {
  for (const internal::UsageDay& each : summary.days()) {
    if (each.day() == day) samples.Add(each);
  }
  EraseIf(summary.mutable_days(), [&](const auto& each) { return each.day() == day; });
  internal::UsageDay& entry = *summary.add_days();
  entry.set_day(day);
  samples.cpu_millis.WriteTo(*entry.mutable_cpu_millis());
  samples.memory_mebibytes.WriteTo(*entry.mutable_memory_mebibytes());
  summary.mutable_days()->DeleteSubrange(0, std::max(summary.days_size() - kUsageDays, 0));
}

std::string_view RepositoryOf(std::string_view image) {
  image = Cut(image, '@').first;
  const size_t last = image.find_last_of(":/");  // A colon before a slash starts a port.
  return last != std::string_view::npos && image[last] == ':' ? image.substr(0, last) : image;
}

std::string SummaryKey(std::string_view image, std::string_view namespace_name) {
  return SummaryPrefix(image) + DigestOf(Concat(namespace_name, "/", image));
}

std::string SummaryPrefix(std::string_view image) {
  return KeyOf<internal::ImageUsage>("", DigestOf(RepositoryOf(image)) + "-").ToString();
}

}  // namespace muster
