#include "compiler/passes.h"
#include "dialects/exec/ops.h"
#include "dialects/nn/attention.h"
#include "dialects/nn/ops.h"

using namespace mlir;

namespace mlc {

#define GEN_PASS_DEF_CALLATTENTION
#include "compiler/passes.h.inc"

namespace {

/// `fromForward` is empty, or the three more operands that the gradient takes.
template <typename Op>
SmallVector<Value> callRoutine(Op op, ValueRange fromForward, nn::Builder &builder) {
  nn::Shape output = nn::shapeOf(op.getOutput());
  SmallVector<Value> operands(op.getInputs());
  Value rows = op.getRows();
  if (!rows)
    rows = nn::fill(builder, {}, static_cast<double>(output[0]), builder.getI32Type()).value();
  for (Value operand : {rows, Value(op.getMask()), Value(op.getKept())})
    if (operand)
      operands.push_back(operand);
  llvm::append_range(operands, fromForward);
  FloatAttr gain = op.getKept() ? builder.getF32FloatAttr(op.getGain().convertToFloat()) : nullptr;
  auto routine =
      exec::AttentionAttr::get(op.getContext(), static_cast<int64_t>(op.getInputs().size()),
                               output[2], op.getScaleAttr(), gain, static_cast<bool>(op.getMask()),
                               op.getCausal(), op.getAdditive(), !fromForward.empty());
  auto call = builder.create<exec::LibraryOp>(op->getResultTypes(), routine, operands);
  return SmallVector<Value>(call->getResults());
}

struct CallAttention : impl::CallAttentionBase<CallAttention> {
  using CallAttentionBase::CallAttentionBase;

  void runOnOperation() override {
    getOperation().walk([&](Operation *op) {
      if (auto forward = dyn_cast<nn::AttentionOp>(op))
        lower(forward, {});
      else if (auto gradient = dyn_cast<nn::AttentionGradOp>(op))
        lower(gradient, op->getOperands().take_back(3));
    });
  }

  template <typename Op>
  void lower(Op op, ValueRange fromForward) {
    auto [query, key, value] = nn::layoutOf(op);
    int64_t depth = std::max(key.shape[3], value.shape[3]);
    bool isPlain = !op.getKept() && !(op.getMask() && op.getAdditive());
    bool fits = std::min(query.shape[1], key.shape[1]) >= minSteps &&
                (depth <= maxDepth || (isPlain && depth <= maxPlainDepth));
    nn::Builder builder(op.getLoc(), op);
    op->replaceAllUsesWith(fits ? callRoutine(op, fromForward, builder) : op.decompose(builder));
    op.erase();
  }
};

} // namespace
} // namespace mlc
