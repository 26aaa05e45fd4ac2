#pragma once

#include <atomic>
#include <deque>

#include "apiserver/net/http.h"
#include "apiserver/net/loop.h"

namespace muster {

// A body of pieces that can be made in any order, so that a helper can make some ahead. The reader
// never waits for the helper: it makes a piece that is not ready itself.
class PiecewiseStream final : public BodyStream {
 public:
  // Appends a piece. Two threads may call it at once.
  using Make = std::function<void(std::string&)>;

  // There must be at least one.
  explicit PiecewiseStream(std::vector<Make> pieces);

  // Does nothing if `body` is of another kind. `helper` must outlive the reading.
  static void LendHelper(BodyStream* body, Loop& helper);

  Flow Read(std::string& out) override;

 private:
  struct Piece {
    Make make;
    std::string made;
    std::atomic<bool> is_made = false;
    std::atomic<bool> is_left_to_reader = false;
  };

  void OfferNextPieces();

  std::deque<std::shared_ptr<Piece>> pieces_;
  size_t offered_ = 0;  // So many at the front.
  Loop* helper_ = nullptr;
};

}  // namespace muster
