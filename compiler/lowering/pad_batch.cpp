#include "compiler/lowering/windows.h"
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

/// The batch goes in and does not come out.
bool combinesRows(Operation *op) {
  return op->getNumRegions() == 0 && op->getNumResults() > 0 &&
         llvm::any_of(op->getOperandTypes(), hasBatch) &&
         llvm::none_of(op->getResultTypes(), hasBatch);
}

class RowMasker {
public:
  explicit RowMasker(Value validRows) : validRows(validRows) {}

  /// A reduction is generated together with its mask, so the mask costs it no memory.
  void maskReduction(nn::ReduceOp op) {
    TypedAttr identity = nn::identityOf(op.getCombiner(), op.getType().getElementType());
    if (nn::numberIn(identity) == 0 && zeroed.contains(op.getInput()))
      return;
    nn::Builder builder(op.getLoc(), op);
    op.getInputMutable().assign(mask(builder, op.getInput(), identity));
  }

  /// Other ops read their operands from memory. No op minds what invalid rows hold, so all users
  /// get the zeros, and the tensor is stored once.
  void zeroEverywhere(Value value) {
    if (!hasBatch(value.getType()) || zeroed.contains(value))
      return;
    if (auto reshape = value.getDefiningOp<nn::ReshapeOp>()) {
      zeroEverywhere(reshape.getInput());
      zeroed.insert(value);
      return;
    }
    nn::Builder builder(value.getLoc(), value.getContext());
    builder.setInsertionPointAfterValue(value);
    Value masked = mask(builder, value, nn::scalarAttr(nn::elementTypeOf(value), 0));
    value.replaceAllUsesExcept(masked, masked.getDefiningOp());
    zeroed.insert(masked);
  }

  /// Zeros in one factor are enough if the other is finite. That spares a library's product, with
  /// its bias and ReLU, from being copied just to be masked.
  void maskFactors(Operation *op) {
    Value factor = op->getOperand(0);
    if (!isFinite(factor) && isComputedOnTheWay(factor, op)) {
      nn::Builder builder(op->getLoc(), op);
      op->setOperand(0, mask(builder, factor, builder.getF32FloatAttr(0)));
    } else if (!isFinite(factor)) {
      zeroEverywhere(factor);
    }
    zeroEverywhere(op->getOperand(1));
  }

  /// The lookup of the same ids need not wait for their mask.
  void maskScatter(nn::ScatterAddOp op) {
    nn::Builder builder(op.getLoc(), op);
    op.getIdsMutable().assign(mask(builder, op.getIds(), builder.getI32IntegerAttr(0)));
    zeroEverywhere(op.getRows());
  }

  /// A masked step has no gradient, so the largest tensors of a recurrent layer need no mask.
  void skipInvalidRows(nn::RecurGradOp op) {
    if (!hasBatch(op.getMask().getType()))
      return;
    nn::Builder builder(op.getLoc(), op);
    op.getMaskMutable().assign(mask(builder, op.getMask(), nn::scalarAttr(builder.getI1Type(), 0)));
    zeroed.insert_range(ValueRange{op.getProjectedGrad(), op.getSumsGrad(), op.getBiasGrads()});
  }

  /// Attention skips invalid rows and writes the zeros itself. Earlier replicas have `earlier`
  /// rows.
  template <typename Op>
  void countValidRows(Op op, function_ref<nn::Tensor(nn::Builder &)> earlier) {
    int64_t length = nn::shapeOf(op.getOutput()).front();
    if (!nn::isBatch(length))
      return;
    nn::Builder builder(op.getLoc(), op);
    nn::Tensor own = nn::Tensor(builder, validRows) - earlier(builder);
    op.getRowsMutable().assign((own * static_cast<double>(-length)).value());
    zeroed.insert_range(op->getResults());
  }

private:
  /// A generated convolution need not store its input, and would pay for a mask at each tap.
  static bool isComputedOnTheWay(Value input, Operation *user) {
    auto gradient = dyn_cast<nn::ConvFilterGradOp>(user);
    return gradient && isGenerated(gradient.getConvolution()) && input.getDefiningOp() &&
           input.getDefiningOp()->hasTrait<nn::Pointwise>();
  }

  /// Whether the invalid rows of `value` are what plain layers make of zeros.
  bool isFinite(Value value) {
    if (!hasBatch(value.getType()) || zeroed.contains(value) || finite.contains(value))
      return true;
    Operation *op = value.getDefiningOp();
    if (!isa_and_nonnull<nn::EinsumOp, nn::ConvOp, nn::AddOp, nn::BroadcastOp, nn::ReluOp,
                         nn::MaxPoolOp, nn::ReshapeOp>(op) ||
        !llvm::all_of(op->getOperands(), [&](Value operand) { return isFinite(operand); }))
      return false;
    finite.insert(value);
    return true;
  }

  Value mask(nn::Builder &builder, Value value, TypedAttr identity) {
    nn::Shape shape = nn::shapeOf(value);
    int64_t axis = *nn::batchAxis(shape);
    nn::Tensor limit = nn::Tensor(builder, validRows) * static_cast<double>(-shape[axis]);
    nn::Tensor valid = nn::iota(builder, shape, axis) < limit;
    Value filler = builder.create<nn::FillOp>(value.getType(), identity);
    return builder.create<nn::SelectOp>(valid.value(), value, filler);
  }

  Value validRows;
  DenseSet<Value> zeroed, finite;
};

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
    maskInvalidRows(function, validRows);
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

  void maskInvalidRows(func::FuncOp function, Value validRows) const {
    SmallVector<Operation *> combining;
    function.walk([&](Operation *op) {
      if (combinesRows(op))
        combining.push_back(op);
    });
    RowMasker masker(validRows);
    auto earlier = [&](nn::Builder &builder) {
      if (dist::replicasOf(function) == 1)
        return nn::fill(builder, {}, 0, builder.getI32Type());
      return nn::Tensor(builder, builder.create<dist::ReplicaOp>()) * static_cast<double>(rows);
    };
    function.walk([&](nn::AttentionOp op) { masker.countValidRows(op, earlier); });
    function.walk([&](nn::AttentionGradOp op) { masker.countValidRows(op, earlier); });
    function.walk([&](nn::RecurGradOp op) { masker.skipInvalidRows(op); });
    // The gradients of the first layers come last, and their zeros make later inputs finite.
    for (Operation *op : llvm::reverse(combining)) {
      if (isa<nn::EinsumOp, nn::ConvFilterGradOp>(op))
        masker.maskFactors(op);
      else if (auto scatter = dyn_cast<nn::ScatterAddOp>(op))
        masker.maskScatter(scatter);
      else if (!isa<nn::ReduceOp>(op))
        for (OpOperand &operand : op->getOpOperands())
          masker.zeroEverywhere(operand.get());
    }
    for (Operation *op : combining)
      if (auto reduce = dyn_cast<nn::ReduceOp>(op))
        masker.maskReduction(reduce);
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
