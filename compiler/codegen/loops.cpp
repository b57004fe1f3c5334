#include "compiler/codegen/loops.h"

#include "dialects/exec/ops.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace mlc {

using linalg::GenericOp;

Strides::Strides(GenericOp op, const Loop &loop) {
  for (auto [argument, stride] : llvm::zip_equal(op.getBody()->getArguments(), loop.strides))
    if (stride != 0 || argument.getArgNumber() >= op.getNumDpsInputs())
      strides[argument] = std::nullopt;
  for (Operation &inner : op.getBody()->without_terminator())
    if (Stride stride = compute(&inner, loop); stride != 0)
      strides[inner.getResult(0)] = stride;
}

Stride Strides::compute(Operation *op, const Loop &loop) const {
  if (auto index = dyn_cast<linalg::IndexOp>(op))
    return index.getDim() == loop.dimension ? 1 : 0;
  if (llvm::all_of(op->getOperands(), [&](Value operand) { return of(operand) == 0; })) {
    bool varies = false;
    op->walk([&](tensor::ExtractOp extract) { varies |= ofAddress(extract) != 0; });
    return varies ? Stride() : 0;
  }
  if (!isa<arith::AddIOp, arith::MulIOp>(op) || !op->getResult(0).getType().isIndex())
    return std::nullopt;
  Stride lhs = of(op->getOperand(0));
  Stride rhs =
      isa<arith::AddIOp>(op) ? of(op->getOperand(1)) : getConstantIntValue(op->getOperand(1));
  if (!lhs || !rhs)
    return std::nullopt;
  return isa<arith::AddIOp>(op) ? *lhs + *rhs : *lhs * *rhs;
}

Stride Strides::ofAddress(tensor::ExtractOp extract) const {
  int64_t total = 0;
  for (auto [index, elements] : llvm::zip_equal(
           extract.getIndices(), computeStrides(extract.getTensor().getType().getShape()))) {
    Stride stride = of(index);
    if (!stride)
      return std::nullopt;
    total += *stride * elements;
  }
  return total;
}

bool isReduced(GenericOp op, unsigned index) {
  return !op.getMatchingIndexingMap(op.getDpsInitOperand(index)).isIdentity();
}

int64_t reducedWords(GenericOp op) {
  int64_t words = 0;
  for (OpResult result : op.getResults())
    if (isReduced(op, result.getResultNumber()))
      words += llvm::divideCeil(getElementTypeOrSelf(result).getIntOrFloatBitWidth(), 32);
  return std::max<int64_t>(words, 1);
}

std::optional<vector::CombiningKind> combinerOf(GenericOp op, unsigned index) {
  Value running = op.getRegionOutputArgs()[index];
  Operation *last = op.getBody()->getTerminator()->getOperand(index).getDefiningOp();
  if (!running.hasOneUse() || *running.user_begin() != last)
    return std::nullopt;
  using Kind = vector::CombiningKind;
  if (isa<arith::AddFOp, arith::AddIOp>(last))
    return Kind::ADD;
  if (isa<arith::MaximumFOp, arith::MinimumFOp>(last))
    return isa<arith::MaximumFOp>(last) ? Kind::MAXIMUMF : Kind::MINIMUMF;
  if (isa<arith::MaxSIOp, arith::MinSIOp>(last))
    return isa<arith::MaxSIOp>(last) ? Kind::MAXSI : Kind::MINSI;
  return std::nullopt;
}

SmallVector<Loop> collapseLoops(GenericOp op) {
  SmallVector<Loop> loops;
  for (auto [extent, iterator] :
       llvm::zip_equal(op.getStaticLoopRanges(), op.getIteratorTypesArray()))
    loops.push_back({.extent = extent,
                     .reduces = iterator == utils::IteratorType::reduction,
                     .strides = SmallVector<int64_t>(op->getNumOperands())});
  if (auto tile = op->getAttrOfType<DenseI64ArrayAttr>(exec::kTile))
    for (auto [loop, extent] : llvm::zip_equal(loops, tile.asArrayRef()))
      loop.extent = extent;
  op.walk([&](linalg::IndexOp index) { loops[index.getDim()].dimension = index.getDim(); });
  for (OpOperand &operand : op->getOpOperands()) {
    if (op.isDpsInput(&operand) && !op.payloadUsesValueFromOperand(&operand))
      continue;
    for (auto [index, stride] : llvm::zip_equal(op.getMatchingIndexingMap(&operand).getResults(),
                                                computeStrides(op.getShape(&operand))))
      if (auto loop = dyn_cast<AffineDimExpr>(index))
        loops[loop.getPosition()].strides[operand.getOperandNumber()] += stride;
  }

  auto continues = [](const Loop &outer, const Loop &inner) {
    return outer.reduces == inner.reduces && !outer.dimension && !inner.dimension &&
           llvm::equal(outer.strides, llvm::map_range(inner.strides, [&](int64_t stride) {
                         return stride * inner.extent;
                       }));
  };
  SmallVector<Loop> collapsed;
  for (Loop &loop : loops) {
    if (loop.extent == 1)
      continue;
    if (!collapsed.empty() && continues(collapsed.back(), loop))
      loop.extent *= collapsed.pop_back_val().extent;
    collapsed.push_back(loop);
  }
  if (collapsed.empty())
    collapsed.push_back({.strides = SmallVector<int64_t>(op->getNumOperands())});
  return collapsed;
}

SmallVector<Stride> accessStrides(GenericOp op, const Loop &loop) {
  SmallVector<Stride> accesses(loop.strides.begin(), loop.strides.end());
  Strides strides(op, loop);
  op.walk([&](tensor::ExtractOp extract) { accesses.push_back(strides.ofAddress(extract)); });
  return accesses;
}

int64_t bodyCost(GenericOp op) {
  int64_t cost = op.getBody()->getNumArguments();
  for (Operation &inner : op.getBody()->without_terminator())
    if (isa<exec::RandomWordOp>(inner))
      cost += 40;
    else if (!isa<arith::ConstantOp>(inner) && !inner.getResult(0).getType().isIndex())
      cost += isa<math::MathDialect>(inner.getDialect()) || isa<arith::DivFOp>(inner) ? 12 : 1;
  return cost;
}

} // namespace mlc
