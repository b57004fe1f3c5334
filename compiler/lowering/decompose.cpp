#include "compiler/passes.h"
#include "dialects/nn/ops.h"
#include "dialects/nn/tensor.h"

namespace mlc {

#define GEN_PASS_DEF_DECOMPOSE
#define GEN_PASS_DEF_DECOMPOSERECURRENCES
#include "compiler/passes.h.inc"

namespace {

void decomposeIf(mlir::func::FuncOp function, llvm::function_ref<bool(mlir::Operation *)> wanted) {
  mlir::IRRewriter rewriter(function.getContext());
  function.walk([&](nn::Composite op) {
    nn::Builder builder(op.getLoc(), op);
    if (wanted(op))
      rewriter.replaceOp(op, op.decompose(builder));
  });
}

bool recurs(mlir::Operation *op) { return mlir::isa<nn::RecurOp, nn::RecurGradOp>(op); }

struct DecomposeRecurrences : impl::DecomposeRecurrencesBase<DecomposeRecurrences> {
  void runOnOperation() override { decomposeIf(getOperation(), recurs); }
};

struct Decompose : impl::DecomposeBase<Decompose> {
  void runOnOperation() override {
    decomposeIf(getOperation(), [](mlir::Operation *op) {
      return !recurs(op) && !mlir::isa<nn::AttentionOp, nn::AttentionGradOp>(op);
    });
    mlir::IRRewriter rewriter(&getContext());
    getOperation().walk([&](nn::StopGradientOp op) { rewriter.replaceOp(op, op.getInput()); });
  }
};

} // namespace
} // namespace mlc
