// Masks and dropout, on a thread's share of a tile of scores.
#pragma once

#include "kernels/cuda/device/attention_tiles.h"

namespace mlc::cuda {

/// Which scores a block is at.
template <bool OwnsKeys>
struct ScoreTile {
  int rowOfBatch, head, firstQuery, firstKey;

  /// The query of one of the thread's scores, within the tile.
  MLC_INLINE static int queryOf(int row, int element) {
    return OwnsKeys ? otherStep(element) : ownStep() + row;
  }
  MLC_INLINE static int keyOf(int row, int element) {
    return ScoreTile<!OwnsKeys>::queryOf(row, element);
  }

  /// Bit `4 * row + element` says whether that score exists and has its flag.
  MLC_INLINE uint32_t read(const AttentionTensors &tensors, const ScoreFlags &flags) const {
    const uint8_t *first = flags.of(rowOfBatch, head, firstQuery) + firstKey;
    return bitsWhere([&](int query, int key) {
      return exists(tensors, query, key) && (first[query * flags.queryStride + key] & 1) != 0;
    });
  }

  /// Scales and masks products. A score that does not exist gets no weight.
  MLC_INLINE void finish(const AttentionTensors &tensors, Square &scores) const {
#pragma unroll
    for (Float4 &row : scores.rows)
      row *= tensors.scale;
    bool hasFuture = tensors.causal && firstKey + kTileSteps - 1 > firstQuery;
    if (!hasFuture && !tensors.masks && exists(tensors, kTileSteps - 1, kTileSteps - 1))
      return;
    uint32_t allowed = tensors.masks ? read(tensors, tensors.mask) : ~0U;
    if (hasFuture)
      allowed &=
          bitsWhere([&](int query, int key) { return firstKey + key <= firstQuery + query; });
    uint32_t existing = bitsWhere([&](int query, int key) { return exists(tensors, query, key); });
#pragma unroll
    for (int index = 0; index < 16; ++index) {
      float score = scores.rows[index / 4][index % 4];
      if ((allowed >> index & 1) == 0)
        score = (tensors.additive ? score : 0) + abi::Attention::kMaskedScore;
      scores.rows[index / 4][index % 4] = (existing >> index & 1) != 0 ? score : -__builtin_inff();
    }
  }

private:
  MLC_INLINE bool exists(const AttentionTensors &tensors, int query, int key) const {
    return query < static_cast<int>(tensors.queries) - firstQuery &&
           key < static_cast<int>(tensors.keys) - firstKey;
  }

  MLC_INLINE static uint32_t bitsWhere(auto holds) {
    uint32_t bits = 0;
#pragma nounroll // All sixteen addresses at once would take too many registers.
    for (int row = 0; row < 4; ++row)
#pragma unroll
      for (int element = 0; element < 4; ++element)
        bits |= uint32_t{holds(queryOf(row, element), keyOf(row, element))} << (4 * row + element);
    return bits;
  }
};

/// Dropout, by the bits that `ScoreTile::read` gives.
MLC_INLINE void drop(Square &x, uint32_t kept, float gain) {
#pragma unroll
  for (int index = 0; index < 16; ++index)
    x.rows[index / 4][index % 4] *= (kept >> index & 1) != 0 ? gain : 0;
}

} // namespace mlc::cuda
