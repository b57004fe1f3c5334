// What attention and its gradient share. Both work on one block of scores at a time, in a thread's
// scratch memory. The lanes of a vector are queries, so a softmax combines only whole vectors, and
// a head of any depth fills them.
#pragma once

#include "kernels/attention_tensors.h"
#include "kernels/cpu/tile.h"

#include <utility>

MLC_SIMD_BEGIN

inline constexpr int64_t kBlockQueries = 64, kBlockKeys = 64;
/// An odd number of cache lines, so that a column spreads over all of the cache's sets.
inline constexpr int64_t kPitch = kBlockQueries + 16;

/// A matrix with a column for each query of a block, whose rows are `kPitch` apart.
struct ByQuery {
  float *data;

  float *operator[](int64_t row) const { return data + row * kPitch; }
  LeftFactor left() const { return {data, kPitch}; }
  RightFactor right() const { return {data, kPitch}; }
};

/// Hands out a thread's scratch memory. Without any, it only finds how much is needed.
class Scratch {
public:
  explicit Scratch(std::byte *memory = nullptr) : memory(memory) {}

  float *take(int64_t count) {
    int64_t offset = std::exchange(bytes, bytes + roundUp(count * 4, 64));
    return memory ? reinterpret_cast<float *>(memory + offset) : nullptr;
  }
  ByQuery takeByQuery(int64_t rows) { return {take(rows * kPitch)}; }

  int64_t bytes = 0;

private:
  std::byte *memory;
};

/// Which scores a block holds.
struct Block {
  int64_t row, head, firstQuery, queries, firstKey = 0, keys = 0;

  /// The queries, in whole vectors.
  int64_t columns() const { return roundUp(queries, kLanes); }
};

/// Orders `count` blocks as first, last, second and so on. Under a causal mask their work grows or
/// shrinks steadily, so each thread's run of them then has about the same.
inline int64_t fromBothEnds(int64_t index, int64_t count) {
  return index % 2 == 0 ? index / 2 : count - 1 - index / 2;
}

/// Copies `scale * steps` into consecutive rows at `to`. Read in place, the steps would lie far
/// apart, and might all share a few of the cache's sets.
void pack(Steps steps, float scale, float *to);
/// Likewise, with a column for each step, and then zeros to fill the last vector.
void packColumns(Steps steps, float scale, ByQuery to);
/// The reverse. `scales` has one number for each step.
void unpackColumns(ByQuery from, const float *scales, Steps steps);
void clear(Steps steps);

/// Makes the [keys, queries] of `to` hold `value` where the block's `flags` do, and 0 elsewhere.
void packFlags(const ScoreFlags &flags, const Block &block, float value, ByQuery to);
/// Finds the block's masked scores, [keys, queries], from its `keys` and its scaled `queries` as
/// they are packed above. Overwrites `spare`, which is as large as `scores`.
void findScores(const AttentionTensors &tensors, const Block &block, const float *keys,
                ByQuery queries, ByQuery scores, ByQuery spare);

/// `result = left * right`, over that `depth`.
void setProduct(Steps result, LeftFactor left, RightFactor right, int64_t depth);
/// `result += left * right`
void addProduct(Steps result, LeftFactor left, RightFactor right, int64_t depth);

MLC_SIMD_END
