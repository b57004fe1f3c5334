#include "dialects/nn/attention.h"

#include "dialects/nn/ops.h"

using namespace mlir;

namespace mlc::nn {

Tensor attention(Tensor query, Tensor key, Tensor value, const AttentionOptions &options) {
  Builder &builder = query.builder();
  AttentionLayout layout =
      *AttentionLayout::find({query.shape(), key.shape(), value.shape()}, query.dim(2));
  auto op = builder.create<AttentionOp>(
      tensorType(layout.output(), builder.getF32Type()),
      tensorType(layout.statistics(), builder.getF32Type()), valuesOf({query, key, value}),
      options.mask.value(), options.kept.value(), Value(),
      APFloat(static_cast<float>(options.scale)), APFloat(static_cast<float>(options.gain)),
      options.causal, options.additive);
  return {builder, op.getOutput()};
}

std::optional<AttentionLayout> AttentionLayout::find(ArrayRef<Shape> inputs, int64_t heads) {
  int64_t allHeads = 0;
  for (const Shape &input : inputs) {
    if (input.size() != 4 || input[0] != inputs[0][0] || batchAxis(input).value_or(0) != 0)
      return std::nullopt;
    allHeads += input[2];
  }
  int64_t keyHeads = (allHeads - heads) / 2;
  if (heads < 1 || keyHeads < 1 || heads + 2 * keyHeads != allHeads || heads % keyHeads != 0)
    return std::nullopt;

  AttentionLayout layout;
  int64_t input = 0, firstHead = 0;
  for (Part *part : {&layout.query, &layout.key, &layout.value}) {
    *part = {input, firstHead, inputs[input]};
    firstHead += part->shape[2] = part == &layout.query ? heads : keyHeads;
    if (firstHead > inputs[input][2])
      return std::nullopt;
    if (firstHead == inputs[input][2]) {
      ++input;
      firstHead = 0;
    }
  }
  if (input != std::ssize(inputs) || layout.query.shape[3] != layout.key.shape[3] ||
      layout.key.shape[1] != layout.value.shape[1])
    return std::nullopt;
  return layout;
}

} // namespace mlc::nn
