// What attention and its gradient share. Both work on one block of scores at a time, in a thread's
// scratch memory. The lanes of a vector are queries, so a softmax combines only whole vectors, and
// a head of any depth fills them.
#pragma once

#include "kernels/attention_tensors.h"
#include "kernels/cpu/products/blocks.h"

#include <algorithm>
#include <utility>

MLC_SIMD_BEGIN

inline constexpr int64_t kBlockQueries = 64, kBlockKeys = 64;
/// The keys whose weights are found together. A block's last group may reach beyond its keys.
inline constexpr int kGroupKeys = 4;
/// An odd number of cache lines, so that a column spreads over all of the cache's sets.
inline constexpr int64_t kPitch = kBlockQueries + 16;

/// A matrix with a column for each query of a block, whose rows are `kPitch` apart.
struct ByQuery {
  float *data;

  float *operator[](int64_t row) const { return data + row * kPitch; }
  Matrix matrix() const { return {data, kPitch}; }
  Steps part(int64_t rows, int64_t columns) const { return {data, kPitch, rows, columns}; }
};

/// Hands out a thread's scratch memory. Without any, it only finds how much is needed.
class Scratch {
public:
  explicit Scratch(std::byte *memory = nullptr) : memory(memory) {}

  /// What a `Worker` takes when it is made.
  template <typename Worker>
  static int64_t bytesFor(const abi::Attention &call) {
    Scratch counter;
    Worker(call, counter);
    return counter.bytes;
  }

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
  Block(const AttentionTensors &tensors, int64_t row, int64_t head, int64_t first, int64_t end)
      : row(row), head(head), keyHead(head / tensors.groupSize()), firstQuery(first),
        queries(std::min(kBlockQueries, end - first)) {}

  /// The queries, in whole vectors.
  int64_t columns() const { return roundUp(queries, kLanes); }
  Steps queriesIn(const Heads &heads) const {
    return heads.of(row, head).from(firstQuery, queries);
  }
  Steps keysIn(const Heads &heads) const { return heads.of(row, keyHead).from(firstKey, keys); }

  /// As many queries and keys of the next head, from this block's first query on.
  Block inNextHead(const AttentionTensors &tensors) const {
    bool isLast = head + 1 == tensors.heads;
    if (isLast && row + 1 == tensors.rows)
      return {tensors, row, head, 0, 0};
    Block next(tensors, row + isLast, isLast ? 0 : head + 1, firstQuery, firstQuery + queries);
    next.firstKey = std::min(firstQuery, tensors.keys);
    next.keys = queries;
    return next;
  }

  int64_t row, head, keyHead, firstQuery, queries, firstKey = 0, keys = 0;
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
/// Masks the block's `scores`. Overwrites `spare`, which is as large.
void maskScores(const AttentionTensors &tensors, const Block &block, ByQuery scores, ByQuery spare);

MLC_SIMD_END
