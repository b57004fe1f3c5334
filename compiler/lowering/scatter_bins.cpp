#include "compiler/lowering/scatter_bins.h"

#include "dialects/nn/tensor.h"

using namespace mlir;

namespace mlc {

static bool isRepeatedAlong(Value value, int64_t axis) {
  auto broadcast = value.getDefiningOp<nn::BroadcastOp>();
  return broadcast ? !llvm::is_contained(broadcast.getAxes(), axis)
                   : value.getDefiningOp<nn::FillOp>() != nullptr;
}

void scatterIntoBins(nn::ReduceOp op) {
  // Up to this many sums, trying each beats sorting. Longer rows would be stored to be split.
  constexpr int64_t kFewSums = 1 << 10, kShortRow = 1 << 18;
  auto select = op.getInput().getDefiningOp<nn::SelectOp>();
  auto chosen = select ? select->getOperand(0).getDefiningOp<nn::CompareOp>() : nullptr;
  auto bin = chosen ? chosen->getOperand(0).getDefiningOp<nn::IotaOp>() : nullptr;
  if (!bin)
    return;
  nn::Builder builder(op.getLoc(), op);
  nn::Tensor indices(builder, chosen->getOperand(1)), values(builder, select->getOperand(1));
  auto axis = static_cast<int64_t>(bin.getAxis());
  auto rest = select->getOperand(2).getDefiningOp<nn::FillOp>();
  auto isIndexAxis = [&](int64_t other) { return other != axis && other <= axis + 1; };
  bool sumsIntoBins = op.getCombiner() == nn::Combiner::Sum && op.getAxes() == ArrayRef(axis + 1) &&
                      chosen.getPredicate() == nn::Predicate::Eq && rest &&
                      nn::numberIn(rest.getValue()) == 0 && indices.elementType().isInteger(32) &&
                      values.elementType().isF32() && isRepeatedAlong(values.value(), axis) &&
                      llvm::all_of(nn::allAxes(indices), [&](int64_t other) {
                        return isIndexAxis(other) || isRepeatedAlong(indices.value(), other);
                      });
  if (!sumsIntoBins)
    return;
  nn::Shape shape = values.shape();
  int64_t rows = nn::elementCount(nn::ShapeRef(shape).take_front(axis));
  int64_t width = nn::elementCount(nn::ShapeRef(shape).drop_front(axis + 2));
  int64_t bins = shape[axis], count = shape[axis + 1];
  if ((bins * width <= kFewSums && count * width <= kShortRow) ||
      rows * std::max(bins, count) > INT32_MAX)
    return;

  for (int64_t other : nn::allAxes(indices))
    if (!isIndexAxis(other))
      indices = slice(indices, other, 0, 1);
  indices = reshape(indices, {rows, count});
  auto size = static_cast<double>(bins);
  nn::Tensor first = nn::iota(builder, indices.shape(), 0) * size;
  nn::Tensor ids = nn::select(logicalAnd(indices >= 0, indices < size), first + indices, -1);
  Value table = builder.create<nn::ScatterAddOp>(
      nn::tensorType({rows * bins, width}, values.elementType()), ids.value(),
      reshape(slice(values, axis, 0, 1), {rows, count, width}).value());
  op.replaceAllUsesWith(nn::reshape({builder, table}, nn::shapeOf(op.getResult())).value());
  op.erase();
}

} // namespace mlc
