#include "apiserver/net/piecewise_stream.h"

namespace muster {

PiecewiseStream::PiecewiseStream(std::vector<Make> pieces) {
  for (Make& make : pieces) pieces_.emplace_back(std::make_shared<Piece>())->make = std::move(make);
}

void PiecewiseStream::LendHelper(BodyStream* body, Loop& helper) {
  if (auto* stream = dynamic_cast<PiecewiseStream*>(body)) stream->helper_ = &helper;
}

BodyStream::Flow PiecewiseStream::Read(std::string& out) {
  // A long body keeps this thread busy, and the kernel would leave those that a write passes
  // through waiting for the end of its time slice.
  std::this_thread::yield();
  Piece& piece = *pieces_.front();
  piece.is_left_to_reader = true;
  const bool is_made = piece.is_made;
  // Sending is quicker than making, so a helper that has yet to start the next would be too late.
  if (is_made && pieces_.size() > 1) pieces_[1]->is_left_to_reader = true;
  if (helper_ != nullptr) OfferNextPieces();
  is_made ? out.swap(piece.made) : piece.make(out);
  pieces_.pop_front();
  if (offered_ > 0) --offered_;
  return pieces_.empty() ? Flow::kEnd : Flow::kMore;
}

void PiecewiseStream::OfferNextPieces() {
  constexpr size_t kMostAhead = 8;
  for (; offered_ < std::min(pieces_.size(), kMostAhead); ++offered_) {
    helper_->Post([offer = std::weak_ptr(pieces_[offered_])] {
      const std::shared_ptr<Piece> piece = offer.lock();
      if (piece == nullptr || piece->is_left_to_reader) return;
      piece->make(piece->made);
      piece->is_made = true;
    });
  }
}

}  // namespace muster
