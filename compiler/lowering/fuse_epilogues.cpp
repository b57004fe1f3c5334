#include "compiler/origins.h"
#include "compiler/passes.h"
#include "dialects/exec/ops.h"
#include "dialects/nn/ops.h"
#include "dialects/nn/tensor.h"

using namespace mlir;

namespace mlc {

#define GEN_PASS_DEF_FUSEEPILOGUES
#include "compiler/passes.h.inc"

namespace {

/// The op that uses `value`, if there is no other and it is an `Op` in the same block.
template <typename Op>
Op onlyUser(Value value) {
  bool isLocal = value.hasOneUse() && !value.isUsedOutsideOfBlock(value.getParentBlock());
  return isLocal ? dyn_cast<Op>(*value.user_begin()) : nullptr;
}

/// The tensor that `term` repeats for each row of `columns` elements, if it does.
Value biasIn(Value term, int64_t columns) {
  auto broadcast = term.getDefiningOp<nn::BroadcastOp>();
  if (!broadcast || broadcast.getInput().getType().getNumElements() != columns)
    return {};
  ArrayRef<int64_t> axes = broadcast.getAxes();
  bool isTrailing =
      axes.empty() || axes.front() + std::ssize(axes) == broadcast.getType().getRank();
  return isTrailing ? broadcast.getInput() : Value();
}

/// The length of the bias that the call could add, or 0.
int64_t biasLength(exec::LibraryOp op, bool convolutions) {
  if (op.getEpilogue() != exec::Epilogue::None)
    return 0;
  if (auto matmul = dyn_cast<exec::MatmulAttr>(op.getRoutine()))
    return matmul.getB() == 1 ? matmul.getN() : 0;
  auto conv = dyn_cast<exec::ConvAttr>(op.getRoutine());
  bool takesBias = convolutions && conv && conv.getPass() == exec::ConvPass::Forward;
  return takesBias ? nn::shapeOf(op.getResult(0)).back() : 0;
}

void fuseEpilogue(exec::LibraryOp op, int64_t columns) {
  Value product = op.getResult(0);
  if (auto reshape = onlyUser<nn::ReshapeOp>(product))
    product = reshape;
  auto add = onlyUser<nn::AddOp>(product);
  Value bias =
      add ? biasIn(add.getLhs() == product ? add.getRhs() : add.getLhs(), columns) : Value();
  if (!bias)
    return;
  auto relu = onlyUser<nn::ReluOp>(add);

  // The bias may be defined after the product.
  nn::Builder builder(op.getLoc(), add);
  auto fused = cast<exec::LibraryOp>(builder.clone(*op));
  fused.getInputsMutable().append(bias);
  fused.setEpilogue(relu ? exec::Epilogue::BiasRelu : exec::Epilogue::Bias);
  Value replaced = relu ? relu.getResult() : add.getResult();
  fused->setLoc(launchLocation(op.getLoc(), {add.getLoc(), replaced.getLoc()}));
  replaced.replaceAllUsesWith(
      nn::reshape({builder, fused.getResult(0)}, nn::shapeOf(replaced)).value());
  for (Operation *dead = replaced.getDefiningOp(); dead != op;) {
    Operation *before = dead == add ? product.getDefiningOp() : dead->getOperand(0).getDefiningOp();
    std::exchange(dead, before)->erase();
  }
  op.erase();
}

struct FuseEpilogues : impl::FuseEpiloguesBase<FuseEpilogues> {
  using FuseEpiloguesBase::FuseEpiloguesBase;

  void runOnOperation() override {
    SmallVector<exec::LibraryOp> calls;
    getOperation().walk([&](exec::LibraryOp op) { calls.push_back(op); });
    for (exec::LibraryOp op : calls)
      if (int64_t columns = biasLength(op, convolutions))
        fuseEpilogue(op, columns);
  }
};

} // namespace
} // namespace mlc
