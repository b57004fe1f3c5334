#include "runtime/device/cuda/dependencies.h"

#include <gmock/gmock.h>

#include <bitset>
#include <random>

namespace mlc::cuda {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;
using Access = Dependencies::Access;
using Accesses = std::vector<Access>;

Access reads(uintptr_t begin, uintptr_t end) { return {begin, end, false}; }
Access writes(uintptr_t begin, uintptr_t end) { return {begin, end, true}; }

TEST(Dependencies, LetReadersRunSideBySide) {
  Dependencies order;
  EXPECT_THAT(order.add(Accesses{writes(0, 8)}), IsEmpty());
  EXPECT_THAT(order.add(Accesses{reads(0, 8), writes(8, 16)}), ElementsAre(0));
  EXPECT_THAT(order.add(Accesses{reads(0, 8), writes(16, 24)}), ElementsAre(0));
  EXPECT_THAT(order.ends(), UnorderedElementsAre(1, 2));
  EXPECT_THAT(order.add(Accesses{writes(7, 8)}), UnorderedElementsAre(1, 2));
  EXPECT_THAT(order.ends(), ElementsAre(3));
}

TEST(Dependencies, IgnoreNeighboursAndEmptyRanges) {
  Dependencies order;
  order.add(Accesses{writes(8, 16)});
  EXPECT_THAT(order.add(Accesses{writes(0, 8), writes(16, 24), writes(12, 12)}), IsEmpty());
}

TEST(Dependencies, QueueBehindTheOldestWhenAllChainsAreBusy) {
  Dependencies order;
  for (uintptr_t at = 0; at < Dependencies::kChains; ++at)
    EXPECT_THAT(order.add(Accesses{writes(at, at + 1)}), IsEmpty());
  EXPECT_THAT(order.add(Accesses{writes(100, 101)}), ElementsAre(0));
}

bool conflict(const Accesses &first, const Accesses &second) {
  for (const Access &a : first)
    for (const Access &b : second)
      if ((a.writes || b.writes) && a.begin < b.end && b.begin < a.end)
        return true;
  return false;
}

TEST(Dependencies, OrderEveryConflictWithNoSpareEdge) {
  constexpr size_t kCommands = 120;
  using Set = std::bitset<kCommands>;
  for (unsigned seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    Dependencies order;
    std::vector<Accesses> commands(kCommands);
    std::vector<Set> before(kCommands);
    for (size_t command = 0; command < kCommands; ++command) {
      for (int access = 0; access < 3; ++access) {
        uintptr_t begin = random() % (20 + 20 * seed);
        commands[command].push_back({begin, begin + 1 + random() % 9, random() % 3 == 0});
      }
      std::vector<size_t> followed = order.add(commands[command]);
      for (size_t earlier : followed)
        before[command] |= before[earlier];
      for (size_t earlier : followed) {
        ASSERT_FALSE(before[command][earlier]) << seed;
        before[command].set(earlier);
      }
      for (size_t earlier = 0; earlier < command; ++earlier)
        ASSERT_TRUE(before[command][earlier] || !conflict(commands[earlier], commands[command]))
            << seed;
    }
    Set joined;
    for (size_t end : order.ends())
      (joined |= before[end]).set(end);
    EXPECT_TRUE(joined.all()) << seed;
  }
}

} // namespace
} // namespace mlc::cuda
