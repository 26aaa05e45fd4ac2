#include "store/value/index_set.h"

#include <set>

#include "support.h"

namespace muster {
namespace {

TEST(IndexSetTest, IsSpeltAsKubernetesSpellsIt) {
  EXPECT_EQ(IndexSet::Parse("0,1,2,4-5,7").value_or(IndexSet()).ToString(), "0-2,4,5,7");
  for (const char* text : {"1,1", "2,1", "1-1", "1-3,3", "-1", "a", "1,"})
    EXPECT_FALSE(IndexSet::Parse(text)) << text;
}

TEST(IndexSetTest, AgreesWithAPlainSet) {
  for (int seed = 0; seed < kSeeds; ++seed) {
    Random random(seed);
    IndexSet set;
    std::set<int64_t> plain;
    const IndexSet middle = IndexSet::Parse("10-19").value_or(IndexSet());
    for (int step = 0; step < 200; ++step) {
      const auto index = static_cast<int64_t>(random.Below(40));
      if (random.Below(30) == 0) {
        set.Truncate(index);
        plain.erase(plain.lower_bound(index), plain.end());
      } else {
        set.Insert(index);
        plain.insert(index);
      }
      set = IndexSet::Parse(set.ToString()).value_or(IndexSet());
      ASSERT_EQ(set.size(), plain.size()) << seed;
      ASSERT_EQ(set.CountShared(middle),
                std::distance(plain.lower_bound(10), plain.lower_bound(20)));
      for (int64_t each = 0; each < 40; ++each) ASSERT_EQ(set.Contains(each), plain.contains(each));
    }
  }
}

}  // namespace
}  // namespace muster
