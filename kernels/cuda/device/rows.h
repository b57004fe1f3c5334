// What the row kernels share with the code that launches them. A tile of rows or fewer is merged by
// one kernel, in which a block for each id looks for its equals. More take three steps:
//
// 1. Sort the keys: tiles in shared memory, then passes that merge several sorted lists at once.
// 2. Sum the aligned groups of 32, 32^2, ... sorted rows that lie within one run of equal ids.
// 3. Sum each run from the largest groups that fit into it, so that long runs take few additions.
//
// The order of the additions depends on the ids alone.
#pragma once

#include "runtime/device/cuda/grid.h"

namespace mlc::cuda {

/// An id above its position in the batch, so no two are equal. An id outside the table becomes -1,
/// which sorts last.
using RowKey = uint64_t;

inline constexpr int kTileKeys = 1024;
inline constexpr int kMergeWays = 8;
/// A group of level n has `1 << n * kGroupBits` rows.
inline constexpr int kGroupBits = 5;

/// The first argument of every kernel of a merge.
struct RowMerge {
  int64_t count, width, entries;

  const int32_t *ids; ///< [count]
  const float *rows;  ///< [count, width]
  int32_t *uniqueIds; ///< [count]
  float *sums;        ///< [count, width]

  RowKey *keys;     ///< [count]
  float *groupSums; ///< For each level from 1 on: [its whole groups, width].

  constexpr int64_t groupsAt(int level) const { return count >> level * kGroupBits; }

  /// Where in `groupSums` a level starts.
  constexpr int64_t offsetOf(int level) const {
    int64_t groups = 0;
    for (int lower = 1; lower < level; ++lower)
      groups += groupsAt(lower);
    return groups * width;
  }
};

} // namespace mlc::cuda
