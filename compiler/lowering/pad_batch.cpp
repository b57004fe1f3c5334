#include "compiler/lowering/row_masks.h"
#include "compiler/passes.h"
#include "dialects/dist/ops.h"
#include "dialects/nn/ops.h"
#include "dialects/nn/tensor.h"

using namespace mlir;

namespace mlc {

#define GEN_PASS_DEF_PADBATCH
#include "compiler/passes.h.inc"

namespace {

using nn::hasBatch;

struct PadBatch : impl::PadBatchBase<PadBatch> {
  using PadBatchBase::PadBatchBase;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    function.walk(expandShardSum);
    function.walk(expandToPartial);
    if (llvm::none_of(function.getArgumentTypes(), hasBatch) &&
        llvm::none_of(function.getResultTypes(), hasBatch))
      return makeStatic(function); // It may still set a variable that has rows.
    Value validRows = addRowsArgument(function);
    IRRewriter rewriter(&getContext());
    function.walk([&](nn::RowsOp op) { rewriter.replaceOp(op, validRows); });
    maskInvalidRows(function, validRows, rows);
    if (dist::replicasOf(function) > 1)
      function.walk([&](nn::IotaOp op) { countGlobalRows(op); });
    makeStatic(function);
  }

  /// Nothing reduces across replicas any more unless it says so, so a plain sum is the shard's.
  static void expandShardSum(dist::ShardSumOp op) {
    nn::Builder builder(op.getLoc(), op);
    nn::Tensor x(builder, op.getInput());
    int64_t axis = *nn::batchAxis(x.shape());
    op.replaceAllUsesWith(
        broadcast(sum(x, axis), x.shape(), nn::otherAxes(x.rank(), axis)).value());
    op.erase();
  }

  static void expandToPartial(dist::ToPartialOp op) {
    nn::Builder builder(op.getLoc(), op);
    nn::Tensor isFirst = equal(nn::Tensor(builder, builder.create<dist::ReplicaOp>()), 0);
    op.replaceAllUsesWith(select(isFirst, nn::Tensor(builder, op.getInput()), 0).value());
    op.erase();
  }

  static Value addRowsArgument(func::FuncOp function) {
    auto builder = nn::Builder::atBlockBegin(function.getLoc(), &function.front());
    Type type = RankedTensorType::get({}, builder.getI32Type());
    (void)function.insertArgument(function.getNumArguments(), type, {}, function.getLoc());
    Value argument = function.getArguments().back();
    if (!function->hasAttr(dist::kPlacement))
      return argument;
    return builder.create<dist::UploadOp>(type, argument);
  }

  void countGlobalRows(nn::IotaOp op) {
    int64_t length = nn::shapeOf(op.getResult())[op.getAxis()];
    if (!nn::isBatch(length))
      return;
    nn::Builder builder(op.getLoc(), op);
    nn::Tensor local(builder, builder.clone(*op)->getResult(0));
    nn::Tensor replica(builder, builder.create<dist::ReplicaOp>());
    nn::Tensor first = cast(replica, local.elementType()) * static_cast<double>(-length * rows);
    op.replaceAllUsesWith((local + first).value());
    op.erase();
  }

  void makeStatic(func::FuncOp function) {
    auto fix = [&](Value value) {
      nn::Shape shape = nn::shapeOf(value);
      if (std::optional<int64_t> axis = nn::batchAxis(shape)) {
        bool onHost = function->hasAttr(dist::kPlacement) &&
                      (llvm::is_contained(function.getArguments(), value) ||
                       value.getDefiningOp<dist::DownloadOp>());
        shape[*axis] *= -rows * (onHost ? dist::replicasOf(function) : 1);
        value.setType(nn::tensorType(shape, nn::elementTypeOf(value)));
      }
    };
    function.walk([&](Block *block) {
      llvm::for_each(block->getArguments(), fix);
      for (Operation &op : *block)
        llvm::for_each(op.getResults(), fix);
    });
    Block &body = function.front();
    function.setType(FunctionType::get(&getContext(), body.getArgumentTypes(),
                                       body.getTerminator()->getOperandTypes()));
  }
};

} // namespace
} // namespace mlc
