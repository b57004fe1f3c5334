#include "dialects/nn/ops.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace mlc::nn {

/// Moving elements changes nothing if they are all equal, or if none has anywhere to go.
template <typename Op>
static OpFoldResult foldUnmoved(Op op, Attribute constant) {
  if (constant)
    return constant;
  return op.getInput().getType() == op.getType() ? op.getInput() : OpFoldResult();
}

static SmallVector<int64_t> pick(ArrayRef<int64_t> values, ArrayRef<int64_t> indices) {
  return llvm::map_to_vector(indices, [&](int64_t index) { return values[index]; });
}

LogicalResult BroadcastOp::verify() {
  Shape shape = shapeOf(getResult());
  if (failed(verifyAxes(*this, getAxes(), shape.size())))
    return failure();
  return verifyShape(*this, "an input", getInput(), pick(shape, getAxes()));
}

OpFoldResult BroadcastOp::fold(FoldAdaptor in) {
  auto inner = getInput().getDefiningOp<BroadcastOp>();
  if (!inner)
    return foldUnmoved(*this, in.getInput());
  setAxes(pick(getAxes(), inner.getAxes()));
  getInputMutable().assign(inner.getInput());
  return getResult();
}

LogicalResult ReshapeOp::verify() {
  Shape from = shapeOf(getInput()), to = shapeOf(getResult());
  if (elementCount(from) != elementCount(to))
    return emitOpError() << "cannot fit " << toString(from) << " into " << toString(to);
  if (elementsBeforeBatch(from) != elementsBeforeBatch(to))
    return emitOpError() << "mixes rows from " << toString(from) << " to " << toString(to);
  return success();
}

OpFoldResult ReshapeOp::fold(FoldAdaptor in) {
  auto inner = getInput().getDefiningOp<ReshapeOp>();
  if (!inner)
    return foldUnmoved(*this, in.getInput());
  getInputMutable().assign(inner.getInput());
  return getResult();
}

/// A reshape needs its input in memory, which a repeated scalar is better without.
LogicalResult ReshapeOp::canonicalize(ReshapeOp op, PatternRewriter &rewriter) {
  auto broadcast = op.getInput().getDefiningOp<BroadcastOp>();
  if (!broadcast || !broadcast.getAxes().empty())
    return failure();
  rewriter.replaceOpWithNewOp<BroadcastOp>(op, op.getType(), broadcast.getInput(),
                                           broadcast.getAxes());
  return success();
}

LogicalResult TransposeOp::verify() {
  Shape shape = shapeOf(getInput());
  auto sorted = llvm::to_vector(getPermutation());
  llvm::sort(sorted);
  if (!llvm::equal(sorted, llvm::seq<int64_t>(std::ssize(shape))))
    return emitOpError() << "expects a permutation of " << shape.size() << " axes";
  return verifyShape(*this, "a result", getResult(), pick(shape, getPermutation()));
}

OpFoldResult TransposeOp::fold(FoldAdaptor in) {
  if (in.getInput())
    return in.getInput();
  if (isIdentityPermutation(getPermutation()))
    return getInput();
  auto inner = getInput().getDefiningOp<TransposeOp>();
  if (!inner)
    return {};
  setPermutation(pick(inner.getPermutation(), getPermutation()));
  getInputMutable().assign(inner.getInput());
  return getResult();
}

static LogicalResult verifyBlock(Operation *op, ShapeRef block, ShapeRef whole,
                                 ArrayRef<int64_t> starts) {
  if (block.size() != whole.size() || starts.size() != whole.size())
    return op->emitOpError() << "expects one rank, and a start for each axis";
  for (auto [length, limit, start] : llvm::zip(block, whole, starts)) {
    bool fits = isBatch(length) || isBatch(limit) ? length == limit && start == 0
                                                  : start >= 0 && start + length <= limit;
    if (!fits)
      return op->emitOpError() << "cannot place " << toString(block) << " at " << starts << " in "
                               << toString(whole);
  }
  return success();
}

LogicalResult SliceOp::verify() {
  return verifyBlock(*this, shapeOf(getResult()), shapeOf(getInput()), getStarts());
}

OpFoldResult SliceOp::fold(FoldAdaptor in) {
  auto pad = getInput().getDefiningOp<PadOp>();
  if (pad && pad.getStarts() == getStarts() && pad.getInput().getType() == getType())
    return pad.getInput();
  return foldUnmoved(*this, in.getInput());
}

LogicalResult PadOp::verify() {
  return verifyBlock(*this, shapeOf(getInput()), shapeOf(getResult()), getStarts());
}

OpFoldResult PadOp::fold(FoldAdaptor in) {
  return foldUnmoved(*this, numberIn(in.getInput()) == 0 ? in.getInput() : Attribute());
}

static LogicalResult verifyFixedAxis(Operation *op, int64_t axis, ShapeRef shape) {
  if (failed(verifyAxes(op, axis, shape.size())))
    return failure();
  return isBatch(shape[axis]) ? op->emitOpError("cannot work along the batch") : success();
}

LogicalResult ConcatOp::verify() {
  Shape expected = shapeOf(getResult());
  auto axis = static_cast<int64_t>(getAxis());
  if (failed(verifyFixedAxis(*this, axis, expected)))
    return failure();
  int64_t total = 0;
  for (Value input : getInputs()) {
    Shape shape = shapeOf(input);
    if (shape.size() == expected.size())
      expected[axis] = std::abs(shape[axis]);
    if (failed(verifyShape(*this, "an input", input, expected)))
      return failure();
    total += expected[axis];
  }
  expected[axis] = total;
  return verifyShape(*this, "a result", getResult(), expected);
}

OpFoldResult ConcatOp::fold(FoldAdaptor) {
  return getInputs().size() == 1 ? getInputs().front() : OpFoldResult();
}

LogicalResult ReverseOp::verify() {
  return verifyFixedAxis(*this, static_cast<int64_t>(getAxis()), shapeOf(getInput()));
}

OpFoldResult ReverseOp::fold(FoldAdaptor in) {
  auto inner = getInput().getDefiningOp<ReverseOp>();
  if (inner && inner.getAxis() == getAxis())
    return inner.getInput();
  return in.getInput();
}

} // namespace mlc::nn
