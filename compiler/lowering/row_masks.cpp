#include "compiler/lowering/row_masks.h"

#include "compiler/lowering/windows.h"
#include "dialects/dist/ops.h"
#include "dialects/nn/ops.h"
#include "dialects/nn/tensor.h"

using namespace mlir;

namespace mlc {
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

} // namespace

void maskInvalidRows(func::FuncOp function, Value validRows, int64_t rows) {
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

} // namespace mlc
