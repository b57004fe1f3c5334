#include "kernels/cpu/attention/blocks.h"

#include "kernels/cpu/transpose.h"

MLC_SIMD_BEGIN

void pack(Steps steps, float scale, float *to) {
  int64_t whole = steps.depth / kLanes * kLanes, rest = steps.depth - whole;
  for (int64_t step = 0; step < steps.count; ++step, to += steps.depth) {
    const float *from = steps[step];
#pragma nounroll
    for (int64_t at = 0; at < whole; at += kLanes)
      store(to + at, load(from + at) * scale);
    if (rest > 0)
      store(to + whole, load(from + whole, rest) * scale, rest);
  }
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

void maskScores(const AttentionTensors &tensors, const Block &block, ByQuery scores,
                ByQuery spare) {
  int64_t columns = block.columns(), firstLead = block.firstKey - block.firstQuery;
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

MLC_SIMD_END
