#include "apiserver/server/in_flight.h"

#include <gmock/gmock.h>

namespace muster {
namespace {

std::vector<InFlight::Ticket> TakeAll(InFlight& in_flight, const User& user) {
  std::vector<InFlight::Ticket> tickets;
  while (InFlight::Ticket ticket = in_flight.Admit(user)) tickets.push_back(std::move(ticket));
  return tickets;
}

TEST(InFlightTest, GreedyUsersLeaveRoomForOthers) {
  InFlight in_flight;
  std::vector<std::vector<InFlight::Ticket>> held(20);
  for (size_t i = 0; i < held.size(); ++i) held[i] = TakeAll(in_flight, {std::to_string(i)});
  EXPECT_NE(in_flight.Admit({"modest"}), nullptr);
  EXPECT_EQ(in_flight.Admit({"0"}), nullptr);
  held[0].clear();
  EXPECT_NE(in_flight.Admit({"0"}), nullptr);
}

TEST(InFlightTest, ARefusalSaysWhenToReturn) {
  const HttpResponse response = TooManyRequests();
  EXPECT_EQ(response.status, 429);
  EXPECT_THAT(response.headers, testing::Contains(testing::Pair("retry-after", "1")));
}

}  // namespace
}  // namespace muster
