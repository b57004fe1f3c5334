// How the kernels of attention divide their work, which the code that launches them must know too.
// A block *owns* a tile of one head's queries, or of its keys, and meets the *other* kind a tile at
// a time. Heads pass through shared memory in chunks of their depth.
#pragma once

#include "kernels/attention_tensors.h"
#include "runtime/device/cuda/grid.h"

namespace mlc::cuda {

inline constexpr int kTileSteps = 64;

constexpr int64_t queryTilesOf(const abi::Attention &call) {
  return call.rows * call.heads * divideUp(call.queries, kTileSteps);
}

constexpr int64_t keyTilesOf(const abi::Attention &call) {
  return call.rows * call.keyHeads * divideUp(call.keys, kTileSteps);
}

// A division takes far longer in 64 bits.

constexpr uint32_t groupSizeOf(const abi::Attention &call) {
  return static_cast<uint32_t>(call.heads) / static_cast<uint32_t>(call.keyHeads);
}

/// The first tile of every head comes before the second of any.
struct HeadTile {
  constexpr HeadTile(const abi::Attention &call, uint32_t heads, uint32_t block)
      : row(block / heads % static_cast<uint32_t>(call.rows)), head(block % heads),
        tile(block / heads / static_cast<uint32_t>(call.rows)) {}

  int row, head, tile;
};

/// Under a causal mask the last queries take longest, so they start first.
struct QueryTile : HeadTile {
  constexpr QueryTile(const AttentionTensors &tensors, uint32_t block)
      : HeadTile(tensors, tensors.heads, block), keyHead(head / groupSizeOf(tensors)),
        first((divideUp(tensors.queries, kTileSteps) - 1 - tile) * kTileSteps),
        keyEnd(row < *tensors.validRows ? tensors.keys : 0) {
    if (tensors.ignoresFuture() && keyEnd > first + kTileSteps)
      keyEnd = first + kTileSteps;
  }

  int keyHead, first;
  int keyEnd; ///< No key from here on has any weight.
};

} // namespace mlc::cuda
