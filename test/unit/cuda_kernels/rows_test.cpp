#include "test/unit/cuda_kernels/gpu.h"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <random>

namespace mlc::test {
namespace {

using abi::LibraryCall;
using Ids = std::vector<int32_t>;

constexpr int32_t kLargestId = std::numeric_limits<int32_t>::max();

/// In [low, high].
Ids randomIds(int64_t count, int32_t low, int32_t high) {
  std::mt19937 random(count);
  Ids ids(count);
  for (int32_t &id : ids)
    id = std::uniform_int_distribution(low, high)(random);
  return ids;
}

/// Every other one becomes `padding`.
Ids padded(Ids ids, int32_t padding) {
  for (size_t index = 0; index < ids.size(); index += 2)
    ids[index] = padding;
  return ids;
}

class CudaRows : public GpuTest {
protected:
  std::vector<Bytes> merge(const Ids &ids, const Floats &rows, int64_t entries) {
    int64_t count = std::ssize(ids), width = std::ssize(rows) / count;
    return run({.kind = LibraryCall::Kind::MergeRows, .shapes = {{count, width}, {entries, width}}},
               {toBytes(ids), toBytes(rows)}, {unwritten(count), unwritten(count * width)});
  }

  void checkMerge(const Ids &ids, int64_t width, int64_t entries) {
    SCOPED_TRACE(testing::Message() << ids.size() << " rows of " << width);
    // Small whole numbers have exact sums in any order, so not one may be lost among a million.
    Floats rows;
    for (int32_t value : randomIds(std::ssize(ids) * width, 1, 7))
      rows.push_back(value);
    std::map<int32_t, int64_t> firsts;
    Ids uniqueIds(ids.size(), -1);
    Floats sums(rows.size());
    for (size_t position = 0; position < ids.size(); ++position)
      if (ids[position] >= 0 && ids[position] < entries) {
        int64_t first = firsts.try_emplace(ids[position], position).first->second;
        uniqueIds[first] = ids[position];
        for (int64_t column = 0; column < width; ++column)
          sums[first * width + column] += rows[position * width + column];
      }

    std::vector<Bytes> results = merge(ids, rows, entries);
    EXPECT_EQ(fromBytes<int32_t>(results[0]), uniqueIds);
    EXPECT_EQ(fromBytes<float>(results[1]), sums);
  }
};

TEST_F(CudaRows, MergesAHandful) {
  checkMerge({4}, 1, 5);
  checkMerge({3, 1, 3, 0, 1, 3}, 5, 4);
}

TEST_F(CudaRows, DropsIdsOutsideTheTable) {
  checkMerge({2, -1, 5, 4, kLargestId, -kLargestId - 1, 2}, 3, 5);
  checkMerge(Ids(300, 7), 2, 7);
  checkMerge({kLargestId, 0, -1, kLargestId}, 2, int64_t{kLargestId} + 1);
}

TEST_F(CudaRows, MergesLongRows) { checkMerge(randomIds(9, 0, 3), 2049, 4); }

TEST_F(CudaRows, MergesEveryCountAroundABlockAndATile) {
  for (int64_t count : {255, 256, 257, 1023, 1024, 1025})
    checkMerge(randomIds(count, -10, 410), 3, 400);
}

TEST_F(CudaRows, MergesIdsThatAllDifferOrAllAgree) {
  Ids descending(2048);
  std::iota(descending.rbegin(), descending.rend(), 0);
  checkMerge(descending, 1, 2048);
  checkMerge(Ids(1500, 3), 2, 4);
}

TEST_F(CudaRows, MergesRunsThatStraddleGroups) { checkMerge(randomIds(3000, -1, 30), 3, 30); }

TEST_F(CudaRows, MergesABatchThatIsHalfPadding) {
  checkMerge(padded(randomIds(9001, -100, 3100), 1234), 2, 3000);
}

TEST_F(CudaRows, MergesMillions) {
  if (isSimulated())
    GTEST_SKIP() << "it would take minutes to simulate";
  checkMerge(padded(randomIds(3'000'001, -100, 200'100), 1234), 3, 200'000);
  checkMerge(padded(randomIds(6400, 0, 19'999), 0), 128, 20'000);
}

TEST_F(CudaRows, RoundsTheSameWayEveryTime) {
  Ids ids = padded(randomIds(1300, 0, 20), 5);
  Floats rows = randomFloats(1300 * 2, 1);
  EXPECT_TRUE(merge(ids, rows, 21) == merge(ids, rows, 21));
}

TEST_F(CudaRows, PutsRowsAndLeavesTheOthers) {
  constexpr int64_t kEntries = 9;
  Ids ids = {7, -1, 0, 9, 8, kLargestId, 3, -1};
  for (int64_t width : {1, 5, 1025}) {
    Floats rows = randomFloats(std::ssize(ids) * width, 1),
           table = randomFloats(kEntries * width, 2);
    LibraryCall call = {.kind = LibraryCall::Kind::PutRows,
                        .shapes = {{std::ssize(ids), width}, {kEntries, width}}};
    Bytes result = run(call, {toBytes(ids), toBytes(rows)}, {toBytes(table)})[0];
    for (int64_t position : {0, 2, 4, 6})
      std::copy_n(&rows[position * width], width, &table[ids[position] * width]);
    EXPECT_EQ(fromBytes<float>(result), table);
  }
}

} // namespace
} // namespace mlc::test
