#include <gtest/gtest.h>

#include <future>

#include "apiserver/net/relayed_stream.h"
#include "apiserver/proxy/address_guard.h"
#include "apiserver/proxy/response_reader.h"
#include "apiserver/server/drain.h"

namespace muster {
namespace {

TEST(AddressGuardTest, AllowsOnlyOtherHosts) {
  const OwnEndpoint own{{"10.0.0.2", "fd00::2"}, 6443};
  const struct {
    std::string_view ip;
    uint16_t port;
    bool allows_kubelet, allows_pod;
  } cases[] = {
      {"10.0.0.3", 6443, true, true},
      {"10.0.0.2", 10250, true, true},
      {"fd00::3", 80, true, true},
      {"127.0.0.1", 10250, true, false},
      {"::1", 10250, true, false},
      {"::ffff:127.0.0.1", 80, true, false},
      {"10.0.0.2", 6443, false, false},
      {"::ffff:10.0.0.2", 6443, false, false},
      {"fd00:0::2", 6443, false, false},
      {"127.9.9.9", 6443, false, false},
      {"0.0.0.0", 80, false, false},
      {"::", 80, false, false},
      {"169.254.169.254", 80, false, false},
      {"::ffff:169.254.169.254", 80, false, false},
      {"64:ff9b::a9fe:a9fe", 80, false, false},
      {"fe80::1%eth0", 80, false, false},
      {"fd00:ec2::254", 80, false, false},
      {"224.0.0.1", 80, false, false},
      {"host", 80, false, false},
  };
  for (const auto& c : cases) {
    EXPECT_EQ(ObjectionToAddress(c.ip, c.port, true, own).empty(), c.allows_kubelet) << c.ip;
    EXPECT_EQ(ObjectionToAddress(c.ip, c.port, false, own).empty(), c.allows_pod) << c.ip;
  }
}

TEST(ResponseReaderTest, TakesAByteAtATime) {
  ResponseReader reader(false);
  for (const char& byte : std::string_view("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
                                           "2\r\nab\r\n1\r\nc\r\n0\r\n\r\n")) {
    EXPECT_EQ(reader.progress(), ResponseReader::Progress::kUnfinished);
    reader.Receive({&byte, 1});
  }
  EXPECT_EQ(reader.progress(), ResponseReader::Progress::kWhole);
  EXPECT_EQ(reader.body(), "abc");
}

// Is idle once before it ends.
class LateStream final : public RelayedStream {
 public:
  explicit LateStream(bool breaks) : breaks_(breaks) {}

  Flow Read(std::string& out) override {
    out = std::to_string(++reads_);
    Wake();
    return reads_ == 1 ? Flow::kIdle : Flow::kEnd;
  }
  bool is_broken() const override { return breaks_; }
  void Write(std::string_view /*bytes*/) override {}
  bool wants_input() const override { return true; }

 private:
  bool breaks_;
  int reads_ = 0;
};

TEST(DrainTest, WaitsForARelayedBodyAndTellsIfItBroke) {
  for (const bool breaks : {false, true}) {
    std::string body;
    int last_status = 0;
    std::promise<void> ended;
    Loop loop("test", 1);
    const auto receive = [&](int status, std::string_view part) {
      last_status = status;
      body += part;
    };
    loop.Post([&] {
      Drain(loop, {.rest = std::make_unique<LateStream>(breaks)}, receive,
            [&] { ended.set_value(); });
    });
    ended.get_future().wait();
    EXPECT_EQ(body, "12");
    EXPECT_EQ(last_status, breaks ? 502 : 200);
  }
}

}  // namespace
}  // namespace muster
