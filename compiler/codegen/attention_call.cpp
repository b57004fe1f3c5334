#include "compiler/codegen/attention_call.h"

#include "dialects/nn/attention.h"

using namespace mlir;

namespace mlc {

static_assert(abi::Attention::kMaskedScore == nn::kMaskedScore);

abi::LibraryCall describeAttention(exec::LibraryOp op, exec::AttentionAttr routine) {
  auto shapes = llvm::map_to_vector(
      op.getOperandTypes(), [](Type type) { return nn::Shape(cast<ShapedType>(type).getShape()); });
  auto [query, key, value] = *nn::AttentionLayout::find(
      ArrayRef(shapes).take_front(routine.getInputs()), routine.getHeads());
  auto place = [&](const nn::AttentionLayout::Part &part) {
    int64_t depth = part.shape[3];
    return abi::Attention::Part{part.input, part.firstHead * depth, shapes[part.input][2] * depth};
  };
  abi::Attention call{.rows = query.shape[0],
                      .queries = query.shape[1],
                      .keys = key.shape[1],
                      .heads = query.shape[2],
                      .keyHeads = key.shape[2],
                      .depth = key.shape[3],
                      .valueDepth = value.shape[3],
                      .inputs = routine.getInputs(),
                      .query = place(query),
                      .key = place(key),
                      .value = place(value),
                      .masks = routine.getMasks(),
                      .drops = static_cast<bool>(routine.getGain()),
                      .causal = routine.getCausal(),
                      .additive = routine.getAdditive(),
                      .scale = routine.getScale().getValue().convertToFloat()};
  if (call.drops)
    call.gain = routine.getGain().getValue().convertToFloat();
  if (call.masks) {
    nn::ShapeRef mask = shapes[call.inputs + 1];
    auto stride = [&](int axis) {
      return mask[axis] == 1 ? 0 : nn::elementCount(mask.drop_front(axis + 1));
    };
    call.maskRowStride = stride(0);
    call.maskHeadStride = stride(1);
    call.maskQueryStride = stride(2);
  }
  using enum abi::LibraryCall::Kind;
  return {.kind = routine.getGradient() ? AttentionGrad : Attention, .attention = call};
}

} // namespace mlc
