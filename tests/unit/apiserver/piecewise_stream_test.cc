#include "apiserver/net/piecewise_stream.h"

#include <gtest/gtest.h>

#include <future>

namespace muster {
namespace {

class PiecewiseStreamTest : public testing::Test {
 protected:
  static constexpr int kPieces = 200;

  PiecewiseStreamTest() {
    std::vector<PiecewiseStream::Make> pieces;
    for (int i = 0; i < kPieces; ++i) {
      whole_ += std::to_string(i) + ",";
      pieces.emplace_back([this, i, reader = std::this_thread::get_id()](std::string& out) {
        if (std::this_thread::get_id() != reader) ++made_by_helper_;
        out += std::to_string(i) + ",";
      });
    }
    stream_.emplace(std::move(pieces));
    PiecewiseStream::LendHelper(&*stream_, helper_);
  }

  // Returns whether there is more.
  bool Read() {
    std::string piece;
    const BodyStream::Flow flow = stream_->Read(piece);
    read_ += piece;
    return flow == BodyStream::Flow::kMore;
  }

  void AwaitHelper() {
    const auto idle = std::make_shared<std::promise<void>>();
    helper_.Post([idle] { idle->set_value(); });
    idle->get_future().wait();
  }

  void HoldHelper() {
    helper_.Post([released = release_.get_future().share()] { released.wait(); });
  }

  std::string whole_;
  std::string read_;
  std::atomic<int> made_by_helper_ = 0;
  std::promise<void> release_;
  std::optional<PiecewiseStream> stream_;
  Loop helper_{"helper", 1};
};

TEST_F(PiecewiseStreamTest, PiecesComeInOrderWhoeverMakesThem) {
  while (Read()) continue;
  EXPECT_EQ(read_, whole_);
}

TEST_F(PiecewiseStreamTest, AHelperThatKeepsUpMakesAllButTheFirst) {
  while (Read()) AwaitHelper();
  EXPECT_EQ(read_, whole_);
  EXPECT_EQ(made_by_helper_, kPieces - 1);
}

TEST_F(PiecewiseStreamTest, AHelperThatIsHeldUpHoldsNothingUp) {
  HoldHelper();
  while (Read()) continue;
  release_.set_value();
  AwaitHelper();
  EXPECT_EQ(read_, whole_);
  EXPECT_EQ(made_by_helper_, 0);
}

TEST_F(PiecewiseStreamTest, LittleIsMadeForAReaderThatPauses) {
  Read();
  AwaitHelper();
  EXPECT_LT(made_by_helper_, 10);
}

TEST_F(PiecewiseStreamTest, NothingIsMadeForAReaderThatHasGone) {
  HoldHelper();
  Read();
  stream_.reset();
  release_.set_value();
  AwaitHelper();
  EXPECT_EQ(made_by_helper_, 0);
}

}  // namespace
}  // namespace muster
