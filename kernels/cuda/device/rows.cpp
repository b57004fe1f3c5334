#include "kernels/cuda/device/rows.h"

namespace mlc::cuda {
namespace {

constexpr int32_t kNoId = -1;
constexpr int kWarpThreads = 32, kBlockWarps = kBlockThreads / kWarpThreads;

[[clang::loader_uninitialized]] __gpu_local RowKey tile[kTileKeys];
[[clang::loader_uninitialized]] __gpu_local uint32_t warpTotals[kBlockWarps];

int64_t min(int64_t a, int64_t b) { return a < b ? a : b; }
bool isInTable(int32_t id, int64_t entries) { return id >= 0 && id < entries; }
int32_t idOf(RowKey key) { return static_cast<int32_t>(key >> 32); }
uint32_t positionOf(RowKey key) { return static_cast<uint32_t>(key); }

RowKey keyAt(const RowMerge &merge, int64_t position) {
  int32_t id = merge.ids[position];
  return static_cast<RowKey>(isInTable(id, merge.entries) ? id : kNoId) << 32 | position;
}

/// A bitonic sort of the first `size` keys of `tile`, which is a power of two.
void sortTile(uint32_t size) {
  for (uint32_t length = 2; length <= size; length *= 2)
    for (uint32_t distance = length / 2; distance > 0; distance /= 2) {
      for (uint32_t pair = threadInBlock(); pair < size / 2; pair += kBlockThreads) {
        uint32_t low = 2 * pair - (pair & (distance - 1)), high = low + distance;
        RowKey first = tile[low], second = tile[high];
        if ((first > second) == ((low & length) == 0)) {
          tile[low] = second;
          tile[high] = first;
        }
      }
      __gpu_sync_threads();
    }
}

struct Scan {
  uint32_t before; ///< The sum over the earlier threads.
  uint32_t total;
};

/// Every thread of the block must call it.
Scan scanBlock(uint32_t value) {
  uint32_t lane = threadInBlock() % kWarpThreads, warp = threadInBlock() / kWarpThreads;
  uint32_t upToHere = value;
  for (uint32_t distance = 1; distance < kWarpThreads; distance *= 2) {
    uint32_t earlier = __nvvm_shfl_sync_up_i32(~0U, upToHere, distance, 0);
    upToHere += lane >= distance ? earlier : 0;
  }
  if (lane == kWarpThreads - 1)
    warpTotals[warp] = upToHere;
  __gpu_sync_threads();
  Scan scan = {upToHere - value, 0};
  for (uint32_t other = 0; other < kBlockWarps; ++other) {
    scan.before += other < warp ? warpTotals[other] : 0;
    scan.total += warpTotals[other];
  }
  __gpu_sync_threads();
  return scan;
}

/// Where the run that starts at `begin` ends. Most are short, so the steps grow before they shrink.
int64_t endOfRun(const RowMerge &merge, int64_t begin) {
  auto isInRun = [&](int64_t index) {
    return index < merge.count && idOf(merge.keys[index]) == idOf(merge.keys[begin]);
  };
  int64_t last = begin, step = 1;
  for (; isInRun(last + step); step *= 2)
    last += step;
  while (step /= 2)
    last += isInRun(last + step) ? step : 0;
  return last + 1;
}

/// One column's sum over the groups [begin, end) of a level. Those of level 0 are the sorted rows.
float sumLevel(const RowMerge &merge, int level, uint32_t begin, uint32_t end, int64_t column) {
  float sum = 0;
  if (level == 0) {
#pragma unroll 8
    for (uint32_t index = begin; index < end; ++index)
      sum += merge.rows[positionOf(merge.keys[index]) * merge.width + column];
    return sum;
  }
  const float *sums = merge.groupSums + merge.offsetOf(level) + column;
#pragma unroll 8
  for (uint32_t group = begin; group < end; ++group)
    sum += sums[group * merge.width];
  return sum;
}

/// One column's sum over the sorted rows [begin, end) of one run, from groups up to `topLevel`.
float sumRange(const RowMerge &merge, int topLevel, uint32_t begin, uint32_t end, int64_t column) {
  float sum = 0;
  int level = 0;
  for (; level < topLevel; ++level) {
    uint32_t firstGroup = divideUp(begin, 1 << kGroupBits), endGroup = end >> kGroupBits;
    if (firstGroup >= endGroup)
      break;
    sum += sumLevel(merge, level, begin, firstGroup << kGroupBits, column);
    sum += sumLevel(merge, level, endGroup << kGroupBits, end, column);
    begin = firstGroup;
    end = endGroup;
  }
  return sum + sumLevel(merge, level, begin, end, column);
}

} // namespace

/// A block for each of at most `kTileKeys` ids.
extern "C" __gpu_kernel void mergeFew(RowMerge merge) {
  constexpr uint32_t kOwnIds = kTileKeys / kBlockThreads, kEarlier = 2 * kTileKeys;
  uint32_t position = blockIndex(), first = threadInBlock() * kOwnIds;
  int32_t id = merge.ids[position];
  bool isEqual[kOwnIds];
  uint32_t found = 0; // One scan counts both the equal ids and, above them, the earlier of those.
#pragma unroll
  for (uint32_t own = 0; own < kOwnIds; ++own) {
    isEqual[own] = first + own < merge.count && merge.ids[first + own] == id;
    found += !isEqual[own] ? 0 : first + own < position ? kEarlier : 1;
  }
  Scan scan = scanBlock(found);
  bool stays = isInTable(id, merge.entries) && scan.total < kEarlier;
#pragma unroll
  for (uint32_t own = 0; own < kOwnIds; ++own)
    if (stays && isEqual[own])
      tile[scan.before++] = first + own;
  __gpu_sync_threads();

  uint32_t terms = stays ? scan.total : 0;
  for (int64_t column = threadInBlock(); column < merge.width; column += kBlockThreads) {
    float sum = 0;
#pragma unroll 16
    for (uint32_t term = 0; term < terms; ++term)
      sum += merge.rows[tile[term] * merge.width + column];
    merge.sums[position * merge.width + column] = sum;
  }
  if (threadInBlock() == 0)
    merge.uniqueIds[position] = stays ? id : kNoId;
}

/// A block for each tile.
extern "C" __gpu_kernel void sortTiles(RowMerge merge) {
  int64_t begin = blockIndex() * kTileKeys;
  uint32_t used = min(merge.count - begin, kTileKeys), size = 1;
  while (size < used)
    size *= 2;
  for (uint32_t index = threadInBlock(); index < size; index += kBlockThreads)
    tile[index] = index < used ? keyAt(merge, begin + index) : ~RowKey{0};
  __gpu_sync_threads();
  sortTile(size);
  for (uint32_t index = threadInBlock(); index < used; index += kBlockThreads)
    merge.keys[begin + index] = tile[index];
}

/// A thread for each key. Merges each `kMergeWays` sorted lists of `length`, a power of two, into
/// one: a key's place is the number of smaller ones.
extern "C" __gpu_kernel void mergeLists(RowMerge merge, int64_t length, RowKey *merged) {
  int64_t index = threadInGrid();
  if (index >= merge.count)
    return;
  RowKey key = merge.keys[index];
  int64_t begin = index & -(length * kMergeWays), place = begin;

  // The binary searches advance together, so that their loads overlap.
  int64_t bounds[kMergeWays];
  auto advance = [&](int64_t step) {
#pragma unroll
    for (int64_t &bound : bounds) {
      bool isSmaller = merge.keys[min(bound + step, merge.count) - 1] < key;
      bound += isSmaller && bound + step <= merge.count ? step : 0;
    }
  };
  for (int way = 0; way < kMergeWays; ++way)
    bounds[way] = begin + way * length;
  for (int64_t step = length / 2; step > 0; step /= 2)
    advance(step);
  advance(1);
  for (int way = 0; way < kMergeWays; ++way)
    place += bounds[way] - (begin + way * length);
  merged[place] = key;
}

/// A thread for each column of each group of the level. Skips the groups that no run will use.
extern "C" __gpu_kernel void sumGroups(RowMerge merge, int level) {
  int64_t index = threadInGrid(), group = index / merge.width, column = index % merge.width;
  if (group >= merge.groupsAt(level))
    return;
  int32_t id = idOf(merge.keys[group << level * kGroupBits]);
  if (id != kNoId && id == idOf(merge.keys[((group + 1) << level * kGroupBits) - 1]))
    merge.groupSums[merge.offsetOf(level) + index] =
        sumLevel(merge, level - 1, group << kGroupBits, (group + 1) << kGroupBits, column);
}

/// A thread for each column of each sorted row. The first of a run stood first in the batch too.
extern "C" __gpu_kernel void sumRuns(RowMerge merge, int topLevel) {
  int64_t index = threadInGrid() / merge.width, column = threadInGrid() % merge.width;
  if (index >= merge.count)
    return;
  RowKey key = merge.keys[index];
  bool startsRun = idOf(key) != kNoId && (index == 0 || idOf(merge.keys[index - 1]) != idOf(key));
  merge.sums[positionOf(key) * merge.width + column] =
      startsRun ? sumRange(merge, topLevel, index, endOfRun(merge, index), column) : 0;
  if (column == 0)
    merge.uniqueIds[positionOf(key)] = startsRun ? idOf(key) : kNoId;
}

/// A thread for each element of `rows`, which is [count, width]. `table` is [entries, width].
extern "C" __gpu_kernel void putRows(const int32_t *ids, const float *rows, float *table,
                                     int64_t count, int64_t width, int64_t entries) {
  int64_t index = threadInGrid(), row = index / width, column = index % width;
  if (row < count && isInTable(ids[row], entries))
    table[ids[row] * width + column] = rows[index];
}

} // namespace mlc::cuda
