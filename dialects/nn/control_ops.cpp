#include "dialects/nn/ops.h"

#include "llvm/ADT/BitVector.h"

using namespace mlir;

namespace mlc::nn {

LogicalResult ScanOp::verifyRegions() {
  if (!isa<YieldOp>(getBody()->back()) || getBody()->getNumArguments() != getNumOperands() ||
      getYield()->getNumOperands() != getNumResults() || getNumResults() < getNumCarries())
    return emitOpError("expects a body that takes each operand and yields each result");
  for (auto [first, argument, next, last] :
       llvm::zip(getCarries(), getCarryArguments(), getNextCarries(), getLastCarries()))
    if (!llvm::all_equal<Type>(
            {first.getType(), argument.getType(), next.getType(), last.getType()}))
      return emitOpError() << "expects a carry to keep its type, " << first.getType();

  auto verifyStacks = [&](ValueRange stacks, ValueRange slices) -> LogicalResult {
    for (auto [stack, slice] : llvm::zip(stacks, slices))
      if (!isa<RankedTensorType>(slice.getType()) ||
          stack.getType() != stackedType(slice.getType(), static_cast<int64_t>(getSteps())))
        return emitOpError() << "expects " << stack.getType() << " to stack " << getSteps()
                             << " of " << slice.getType();
    return success();
  };
  return success(succeeded(verifyStacks(getSequences(), getSliceArguments())) &&
                 succeeded(verifyStacks(getStackedOutputs(), getStepOutputs())));
}

/// Moves the body of `op` into a new scan, whose results are what the body now yields.
static ScanOp rebuild(ScanOp op, ValueRange carries, ValueRange sequences, RewriterBase &rewriter) {
  SmallVector<Type> types(carries.getTypes());
  for (Value output : op.getYield()->getOperands().drop_front(carries.size()))
    types.push_back(stackedType(output.getType(), static_cast<int64_t>(op.getSteps())));
  OpBuilder::InsertionGuard guard(rewriter);
  rewriter.setInsertionPoint(op);
  auto scan = rewriter.create<ScanOp>(op.getLoc(), types, carries, sequences, op.getSteps(),
                                      op.getReverse());
  rewriter.inlineRegionBefore(op.getRegion(), scan.getRegion(), scan.getRegion().end());
  return scan;
}

ScanOp ScanOp::appendOutputs(RewriterBase &rewriter, ValueRange values) {
  getYield()->insertOperands(getYield()->getNumOperands(), values);
  ScanOp scan = rebuild(*this, getCarries(), getSequences(), rewriter);
  rewriter.replaceOp(*this, scan.getResults().take_front(getNumResults()));
  return scan;
}

/// Drops the outputs and sequences that nothing uses, and the carries that are only passed on.
LogicalResult ScanOp::canonicalize(ScanOp op, PatternRewriter &rewriter) {
  llvm::BitVector deadResults(op.getNumResults()), deadArguments(op.getNumOperands());
  for (OpResult output : op.getStackedOutputs())
    deadResults[output.getResultNumber()] = output.use_empty();
  SmallVector<Value> carries, sequences;
  for (auto [index, first, argument, next] :
       llvm::enumerate(op.getCarries(), op.getCarryArguments(), op.getNextCarries())) {
    if (next != argument || !argument.hasOneUse()) {
      carries.push_back(first);
      continue;
    }
    deadResults.set(index);
    deadArguments.set(index);
    rewriter.replaceAllUsesWith(op.getResult(index), first);
  }
  for (auto [sequence, slice] : llvm::zip(op.getSequences(), op.getSliceArguments())) {
    deadArguments[slice.getArgNumber()] = slice.use_empty();
    if (!slice.use_empty())
      sequences.push_back(sequence);
  }
  if (deadResults.none() && deadArguments.none())
    return failure();

  rewriter.modifyOpInPlace(op.getYield(), [&] { op.getYield()->eraseOperands(deadResults); });
  op.getBody()->eraseArguments(deadArguments);
  ScanOp scan = rebuild(op, carries, sequences, rewriter);
  unsigned next = 0;
  for (OpResult result : op->getResults())
    if (!deadResults[result.getResultNumber()])
      rewriter.replaceAllUsesWith(result, scan.getResult(next++));
  rewriter.eraseOp(op);
  return success();
}

} // namespace mlc::nn
