#include "controller/plan/mixes.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace muster {
namespace {

constexpr int64_t kDraws = 12'000'000;
constexpr int64_t kMostDrawsPerNode = 20'000;
constexpr int kMissesPerMix = 24;
// Shares are rounded, and the real filters have the last word.
constexpr double kSlack = 1e-9;

}  // namespace

MixFinder::MixFinder(std::vector<std::vector<double>> shapes, int64_t nodes, uint64_t seed)
    : shapes_(std::move(shapes)),
      left_(shapes_.size()),
      totals_(shapes_.empty() ? 0 : shapes_.front().size()),
      draws_per_node_(std::min(kDraws / std::max<int64_t>(nodes, 1), kMostDrawsPerNode)),
      random_(seed) {
  std::iota(left_.begin(), left_.end(), 0);
  places_ = left_;
  for (const std::vector<double>& shape : shapes_)
    std::ranges::transform(totals_, shape, totals_.begin(), std::plus());
}

std::vector<size_t> MixFinder::Next() {
  Reweigh();
  std::vector<size_t> best;
  double most = -1;
  for (draws_ = 0; draws_ <= draws_per_node_;) {
    const auto [worth, size] = Draw();
    if (worth <= most) continue;
    most = worth;
    best.assign(left_.begin(), left_.begin() + size);
  }
  return best;
}

void MixFinder::Remove(size_t pod) {
  Swap(places_[pod], left_.size() - 1);
  left_.pop_back();
  std::ranges::transform(totals_, shapes_[pod], totals_.begin(), std::minus());
}

std::vector<size_t> MixFinder::Sample(size_t most) {
  most = std::min(most, left_.size());
  for (size_t i = 0; i < most; ++i) Swap(i, i + random_.Below(left_.size() - i));
  std::vector<size_t> sample(left_.begin(), left_.begin() + most);
  std::ranges::stable_sort(sample, std::greater(), [&](size_t pod) { return WorthOf(pod); });
  return sample;
}

// A resource of which fewer nodes' worth is left has room to be wasted.
void MixFinder::Reweigh() {
  constexpr double kEmphasis = 8;
  const double scarcest = std::max(std::ranges::max(totals_), kSlack);
  weights_.resize(totals_.size());
  std::ranges::transform(totals_, weights_.begin(), [&](double total) {
    return std::pow(std::max(total, 0.0) / scarcest, kEmphasis);
  });
}

double MixFinder::WorthOf(size_t pod) const {
  return std::inner_product(weights_.begin(), weights_.end(), shapes_[pod].begin(), 0.0);
}

std::pair<double, size_t> MixFinder::Draw() {
  room_.assign(totals_.size(), 1 + kSlack);
  double worth = 0;
  size_t size = 0;
  for (int misses = 0; misses < kMissesPerMix && size < left_.size(); ++draws_) {
    const size_t place = size + random_.Below(left_.size() - size);
    const std::vector<double>& shape = shapes_[left_[place]];
    if (!std::ranges::equal(shape, room_, std::less_equal())) {
      ++misses;
      continue;
    }
    std::ranges::transform(room_, shape, room_.begin(), std::minus());
    worth += WorthOf(left_[place]);
    Swap(size++, place);
  }
  return {worth, size};
}

void MixFinder::Swap(size_t a, size_t b) {
  std::swap(left_[a], left_[b]);
  places_[left_[a]] = a;
  places_[left_[b]] = b;
}

}  // namespace muster
