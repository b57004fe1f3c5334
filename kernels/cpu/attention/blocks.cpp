#include "kernels/cpu/attention/blocks.h"

#include "kernels/cpu/transpose.h"

MLC_SIMD_BEGIN

void pack(Steps steps, float scale, float *to) {
  for (int64_t step = 0; step < steps.count; ++step, to += steps.depth)
    for (int64_t at = 0; at < steps.depth; at += kLanes)
      store(to + at, load(steps[step] + at, steps.depth - at) * scale, steps.depth - at);
}

void packColumns(Steps steps, float scale, ByQuery to) {
  transpose(
      steps.count, steps.depth,
      [=](int64_t step, int64_t at, int64_t count) { return load(steps[step] + at, count); },
      [=](int64_t at, int64_t step, Floats x, int64_t) { store(to[at] + step, x * scale); });
}

void unpackColumns(ByQuery from, const float *scales, Steps steps) {
  transpose(
      steps.depth, steps.count,
      [=](int64_t at, int64_t step, int64_t) { return load(from[at] + step); },
      [=](int64_t step, int64_t at, Floats x, int64_t count) {
        store(steps[step] + at, x * scales[step], count);
      });
}

void clear(Steps steps) {
  for (int64_t step = 0; step < steps.count; ++step)
    for (int64_t at = 0; at < steps.depth; at += kLanes)
      store(steps[step] + at, Floats{}, steps.depth - at);
}

void packFlags(const ScoreFlags &flags, const Block &block, float value, ByQuery to) {
  const uint8_t *first = flags.of(block.row, block.head, block.firstQuery) + block.firstKey;
  int64_t stride = flags.queryStride;
  auto read = [=](int64_t query, int64_t key, int64_t count) {
    uint8_t __attribute__((vector_size(kLanes))) bytes = {};
    std::memcpy(&bytes, first + query * stride + key, count < kLanes ? count : kLanes);
    return (__builtin_convertvector(bytes, Ints) & 1) != 0 ? splat(value) : Floats{};
  };
  transpose(block.queries, block.keys, read,
            [=](int64_t key, int64_t query, Floats x, int64_t) { store(to[key] + query, x); });
}

void findScores(const AttentionTensors &tensors, const Block &block, const float *keys,
                ByQuery queries, ByQuery scores, ByQuery spare) {
  int64_t columns = block.columns(), firstLead = block.firstKey - block.firstQuery;
  setProduct({scores.data, kPitch, block.keys, columns}, {keys, tensors.depth}, queries.right(),
             tensors.depth);
  bool masks = tensors.masks, additive = tensors.additive;
  bool hasFuture = tensors.causal && firstLead + block.keys > 1;
  if (!masks && !hasFuture)
    return;
  if (masks)
    packFlags(tensors.mask, block, 1, spare);
  for (int64_t key = 0, count = block.keys; key < count; ++key)
    for (int64_t query = 0; query < columns; query += kLanes) {
      Ints isMasked = laneNumbers() < static_cast<int32_t>(hasFuture ? firstLead + key - query : 0);
      if (masks)
        isMasked |= load(spare[key] + query) == 0;
      Floats score = load(scores[key] + query), base = additive ? score : Floats{};
      store(scores[key] + query, isMasked ? base + abi::Attention::kMaskedScore : score);
    }
}

void setProduct(Steps result, LeftFactor left, RightFactor right, int64_t depth) {
  multiply(result.count, result.depth, depth, left, right,
           [=](int64_t row, int64_t column, Floats sums, int64_t count) {
             store(result[row] + column, sums, count);
           });
}

void addProduct(Steps result, LeftFactor left, RightFactor right, int64_t depth) {
  multiply(result.count, result.depth, depth, left, right,
           [=](int64_t row, int64_t column, Floats sums, int64_t count) {
             store(result[row] + column, load(result[row] + column, count) + sums, count);
           });
}

MLC_SIMD_END
