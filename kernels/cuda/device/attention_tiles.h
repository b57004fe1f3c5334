// The products of attention's kernels. A warp has 8 of a block's own steps, so it finishes their
// sums without the rest of the block. A thread has the scores of 4 of those with 4 other steps.
#pragma once

#include "kernels/cuda/device/attention.h"
#include "kernels/cuda/device/quads.h"

namespace mlc::cuda {

/// Each kernel is built for heads of up to `MLC_DEPTH`.
inline constexpr int kChunkDepth = 32, kChunks = MLC_DEPTH / kChunkDepth, kQuads = kChunkDepth / 4;
/// The padding spreads a column over the banks.
using Chunk = Float4[kTileSteps][kQuads + 1];

/// A thread's share of a product, with a vector for each of its own steps.
struct Square {
  Float4 rows[4] = {};
};

// Of four neighbouring lanes, two share each address of a factor, which halves a load's time.

/// The first of the thread's four own steps.
MLC_INLINE int ownStep() { return threadInBlock() / 32 * 8 + threadInBlock() % 2 * 4; }
/// The other step that one element of a row of scores belongs to.
MLC_INLINE int otherStep(int element) { return threadInBlock() % 32 / 2 + 16 * element; }

/// Keeps what is computed from `x` inside the loop that uses it, where it holds no register for
/// long.
MLC_INLINE uint32_t opaque(uint32_t x) {
  asm volatile("" : "+r"(x));
  return x;
}

MLC_INLINE float fromLane(float value, int flippedBits) {
  return __nvvm_shfl_sync_bfly_f32(~0U, value, flippedBits, 31);
}
MLC_INLINE float exp(float x) { return __nvvm_ex2_approx_ftz_f(x * 1.44269504F); }

/// The thread's part of a chunk. Several are fetched before any is put, so that their loads
/// overlap.
struct Fetched {
  MLC_INLINE Fetched(const Steps &steps, int chunk) {
    int own = opaque(step()), at = opaque(chunk * kChunkDepth + 4 * quad());
    first = loadQuad(steps, own, at);
    second = loadQuad(steps, own + kTileSteps / 2, at);
  }

  MLC_INLINE void put(__gpu_local Chunk &to) const {
    to[step()][quad()] = first;
    to[step() + kTileSteps / 2][quad()] = second;
  }

private:
  MLC_INLINE static int step() { return threadInBlock() / kQuads; }
  MLC_INLINE static int quad() { return threadInBlock() % kQuads; }

  Float4 first, second;
};

/// The whole block replaces what `to` holds.
MLC_INLINE void replace(__gpu_local Chunk &to, const Steps &steps, int chunk) {
  Fetched next(steps, chunk);
  __gpu_sync_threads();
  next.put(to);
  __gpu_sync_threads();
}

/// `scores += own * other^T`, where the heads have `depth` from this chunk on.
MLC_INLINE void addScores(Square &scores, __gpu_local Chunk &own, __gpu_local Chunk &other,
                          int depth) {
  int quads = depth >= kChunkDepth ? kQuads : (depth + 3) / 4;
#pragma unroll 2
  for (int quad = 0; quad < quads; ++quad) {
    Float4 left[4], right[4];
#pragma unroll
    for (int index = 0; index < 4; ++index) {
      left[index] = own[ownStep() + index][quad];
      right[index] = other[otherStep(index)][quad];
    }
#pragma unroll
    for (int at = 0; at < 4; ++at)
#pragma unroll
      for (int row = 0; row < 4; ++row)
#pragma unroll
        for (int element = 0; element < 4; ++element)
          scores.rows[row][element] =
              __builtin_fmaf(left[row][at], right[element][at], scores.rows[row][element]);
  }
}

/// How each warp hands half of a tile's weights from the lanes that found them to all the others.
[[clang::loader_uninitialized]] static __gpu_local Float4 handed[kBlockThreads / 32][32][2];

/// `sums += weights * other`. A thread sums a quad of the chunk over half of the other steps.
MLC_INLINE void addWeighted(Square &sums, const Square &weights, __gpu_local Chunk &other) {
  uint32_t warp = threadInBlock() / 32, side = threadInBlock() % 2;
  uint32_t quad = threadInBlock() / 2 % kQuads, first = threadInBlock() & 16;
#pragma unroll
  for (int round = 0; round < 2; ++round) {
    __nvvm_bar_warp_sync(~0U);
#pragma unroll
    for (int index = 0; index < 2; ++index) {
      int element = 2 * round + index;
      handed[warp][otherStep(index)][side] =
          Float4{weights.rows[0][element], weights.rows[1][element], weights.rows[2][element],
                 weights.rows[3][element]};
    }
    __nvvm_bar_warp_sync(~0U);
#pragma unroll 8
    for (uint32_t step = 0; step < 16; ++step) {
      Float4 left = handed[warp][first + step][side];
      Float4 right = other[32 * round + first + step][quad];
#pragma unroll
      for (int row = 0; row < 4; ++row)
#pragma unroll
        for (int at = 0; at < 4; ++at)
          sums.rows[row][at] = __builtin_fmaf(left[row], right[at], sums.rows[row][at]);
    }
  }
}

/// Adds the two halves of `addWeighted`, and stores each own step times its factor.
MLC_INLINE void storeSums(const Square &sums, Float4 factors, const Steps &steps, int chunk) {
  bool isUpper = (threadInBlock() & 16) != 0;
  int at = chunk * kChunkDepth + opaque(threadInBlock()) / 2 % kQuads * 4;
#pragma unroll
  for (int row = 0; row < 2; ++row) {
    // A choice between references would put the sums into memory.
    Float4 lower = sums.rows[row], upper = sums.rows[row + 2];
    Float4 total = isUpper ? +upper : +lower, given = isUpper ? +lower : +upper;
#pragma unroll
    for (int element = 0; element < 4; ++element)
      total[element] += fromLane(given[element], 16);
    total *= isUpper ? factors[row + 2] : factors[row];
    storeQuad(steps, ownStep() + row + 2 * isUpper, at, total);
  }
}

} // namespace mlc::cuda
