// What cuDNN's flash attention works on: bfloat16 copies of some rows of a call's tensors, with
// zeros in the padding and in the rows that are not valid.
//
// A mask becomes a bias. That cannot express a *blind* query, whose keys are all masked, and which
// is to get the mean of the values and pass no gradient to its scores. So such a query becomes 0
// and has no key masked, and its gradient is discarded.
#pragma once

#include "runtime/device/cuda/grid.h"

namespace mlc::cuda {

/// A packed tensor of [rows, steps, heads, depth].
struct Extent {
  int64_t rows, steps, heads, depth;

  constexpr int64_t count() const { return rows * steps * heads * depth; }
};

/// With the padding. They decide cuDNN's graphs.
struct FlashSizes {
  int64_t rows, queries, keys, heads, keyHeads, depth, valueDepth;
  int64_t biasRows, biasHeads; ///< 0 without a bias, and 1 where it is the same for all.
  bool causal;                 ///< A bias has the causal mask in it instead.

  constexpr Extent ofQuery() const { return {rows, queries, heads, depth}; }
  constexpr Extent ofKey() const { return {rows, keys, keyHeads, depth}; }
  constexpr Extent ofValue() const { return {rows, keys, keyHeads, valueDepth}; }
  constexpr Extent ofOutput() const { return {rows, queries, heads, valueDepth}; }
  constexpr int64_t biasLines() const { return biasRows * biasHeads * queries; }

  bool operator==(const FlashSizes &) const = default;
};

using Bfloat16 = uint16_t;

struct FlashOperands : FlashSizes {
  struct Parts {
    Bfloat16 *query, *key, *value, *output;
  };

  int64_t firstRow; ///< Of the call's tensors.
  Parts in, grad;
  float *logSums;   ///< [rows, heads, queries]: the logarithm of the softmax's denominator.
  Bfloat16 *bias;   ///< [biasLines, keys]
  uint8_t *isBlind; ///< [biasLines]
};

} // namespace mlc::cuda
