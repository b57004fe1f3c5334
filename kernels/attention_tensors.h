// A call's buffers, as the attention routines of both back ends address them.
#pragma once

#include "runtime/abi/attention.h"

namespace mlc {

/// [count, depth]: some steps of one head.
struct Steps {
  float *data;
  int64_t stride, count, depth;

  constexpr float *operator[](int64_t step) const { return data + step * stride; }
  /// Up to `most` steps, from `first` on.
  constexpr Steps from(int64_t first, int64_t most) const {
    return {(*this)[first], stride, count - first < most ? count - first : most, depth};
  }
};

/// [rows, steps, heads, depth]
struct Heads {
  float *data;
  int64_t stride, steps, depth;

  constexpr Steps of(int64_t row, int64_t head) const {
    return {data + row * steps * stride + head * depth, stride, steps, depth};
  }
};

/// [rows, heads, queries, keys]
struct ScoreFlags {
  const uint8_t *data;
  int64_t rowStride, headStride, queryStride;

  /// Those of the query's keys.
  constexpr const uint8_t *of(int64_t row, int64_t head, int64_t query) const {
    return data + row * rowStride + head * headStride + query * queryStride;
  }
};

/// What the softmax of one query found.
struct Statistics {
  float largest, share;
};

struct AttentionTensors : abi::Attention {
  AttentionTensors(const abi::Attention &call, bool isGradient, void *const *buffers)
      : abi::Attention(call) {
    void *const *next = buffers + inputs;
    validRows = static_cast<const int32_t *>(*next++);
    if (masks)
      mask = {static_cast<uint8_t *>(*next++), maskRowStride, maskHeadStride, maskQueryStride};
    if (drops)
      kept = {static_cast<uint8_t *>(*next++), heads * queries * keys, queries * keys, keys};
    outputGrad = output = {static_cast<float *>(*next++), heads * valueDepth, queries, valueDepth};
    statistics = static_cast<Statistics *>(*next++);
    in = partsOf(buffers);
    if (isGradient) {
      outputGrad.data = static_cast<float *>(*next++);
      grad = partsOf(next);
    }
  }

  /// How many heads of the query share one of the key.
  constexpr int64_t groupSize() const { return heads / keyHeads; }
  /// Whether keys that come after a query are sure to have no weight. If a mask hides all the
  /// others too, they have as much as any.
  constexpr bool ignoresFuture() const { return causal && !masks; }
  /// Whether a query with that `largest` score passes no gradient to its scores. Other masked
  /// scores get none because they have no weight.
  constexpr bool isAllReplaced(float largest) const { return !additive && largest == kMaskedScore; }
  constexpr Statistics *statisticsOf(int64_t row, int64_t head) const {
    return statistics + (row * heads + head) * queries;
  }

  struct Parts {
    Heads query, key, value;
  };
  Parts in = {}, grad = {};
  Heads output = {}, outputGrad = {};
  ScoreFlags mask = {}, kept = {};
  Statistics *statistics = nullptr;
  const int32_t *validRows = nullptr;

private:
  Parts partsOf(void *const *buffers) const {
    auto find = [&](const Part &part, int64_t steps, int64_t width) {
      return Heads{static_cast<float *>(buffers[part.input]) + part.offset, part.stride, steps,
                   width};
    };
    return {find(query, queries, depth), find(key, keys, depth), find(value, keys, valueDepth)};
  }
};

} // namespace mlc
