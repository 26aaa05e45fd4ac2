// Chooses the pods for one node at a time, by their requests alone.
#pragma once

#include <cstdint>
#include <vector>

#include "store/base/random.h"

namespace muster {

class MixFinder {
 public:
  // `shapes[pod]` is what the pod takes of each resource, as a share of a new node's room.
  // `nodes` is about how many will be filled, among which a fixed amount of work is shared.
  MixFinder(std::vector<std::vector<double>> shapes, int64_t nodes, uint64_t seed);

  // The best of many random mixes of the pods that are left, weighted towards the scarcest
  // resource.
  std::vector<size_t> Next();

  void Remove(size_t pod);

  // Some of those that are left: all if they are few, and else a random sample. The largest first.
  std::vector<size_t> Sample(size_t most);

  bool empty() const { return left_.empty(); }

 private:
  void Reweigh();
  double WorthOf(size_t pod) const;
  // Returns the worth of the mix that it leaves at the front of `left_`, and its size.
  std::pair<double, size_t> Draw();
  void Swap(size_t a, size_t b);

  std::vector<std::vector<double>> shapes_;
  std::vector<size_t> left_;
  std::vector<size_t> places_;  // Of each pod in `left_`.
  std::vector<double> totals_;  // Of those that are left.
  std::vector<double> weights_;
  std::vector<double> room_;
  int64_t draws_per_node_;
  int64_t draws_ = 0;
  Random random_;
};

}  // namespace muster
