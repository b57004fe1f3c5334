#include "compiler/passes.h"
#include "dialects/exec/ops.h"
#include "dialects/nn/ops.h"
#include "dialects/nn/tensor.h"

using namespace mlir;

namespace mlc {

#define GEN_PASS_DEF_LOWERPRECISION
#include "compiler/passes.h.inc"

namespace {

/// Converts right at the definition: outside any loop that only uses the value, and before a
/// reshape, so that the kernel that computes it can store bf16.
Value narrow(Value value) {
  nn::Builder builder(value.getLoc(), value.getContext());
  builder.setInsertionPointAfterValue(value);
  if (auto reshape = value.getDefiningOp<nn::ReshapeOp>())
    return nn::reshape({builder, narrow(reshape.getInput())}, nn::shapeOf(value)).value();
  if (auto cast = value.getDefiningOp<nn::CastOp>();
      cast && nn::elementTypeOf(cast.getInput()).isBF16())
    return cast.getInput();
  return nn::cast({builder, value}, builder.getBF16Type()).value();
}

/// cuDNN's tuned engines return the type that they are given.
void narrowResult(exec::LibraryOp op) {
  Value result = op.getResult(0);
  nn::Builder builder(op.getLoc(), op->getNextNode());
  result.setType(nn::tensorType(nn::shapeOf(result), builder.getBF16Type()));
  Value wide = nn::toFloat({builder, result}).value();
  result.replaceAllUsesExcept(wide, wide.getDefiningOp());
}

struct LowerPrecision : impl::LowerPrecisionBase<LowerPrecision> {
  using LowerPrecisionBase::LowerPrecisionBase;

  void runOnOperation() override {
    getOperation().walk([&](exec::LibraryOp op) {
      if (isa<exec::AttentionAttr>(op.getRoutine()))
        return op.setBf16(bf16);
      if (!op.multiplies())
        return;
      if (!bf16)
        return op.setTf32(true);
      for (OpOperand &factor : op->getOpOperands().take_front(2))
        factor.set(narrow(factor.get()));
      if (isa<exec::ConvAttr>(op.getRoutine()))
        narrowResult(op);
    });
  }
};

} // namespace
} // namespace mlc
