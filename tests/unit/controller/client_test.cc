#include <gtest/gtest.h>

#include "controller/client/loopback.h"

namespace muster {
namespace {

TEST(LoopbackTest, GoesByTheWholeHost) {
  const struct {
    std::string_view url;
    bool is_loopback;
  } cases[] = {
      {"https://127.0.0.1:6443", true},
      {"https://127.8.9.10/prefix", true},
      {"https://[::1]:6443", true},
      {"http://localhost", true},
      {"http://LocalHost:80/v3?limit=1", true},
      {"http://user@127.0.0.1", true},
      {"https://128.0.0.1", false},
      {"https://127.example.com", false},
      {"https://127.0.0.1.example.com:6443", false},
      {"https://localhost.example.com", false},
      {"https://localhost:secret@example.com", false},
      {"", false},
  };
  for (const auto& c : cases) EXPECT_EQ(IsLoopbackUrl(c.url), c.is_loopback) << c.url;
}

}  // namespace
}  // namespace muster
