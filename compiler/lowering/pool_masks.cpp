#include "compiler/passes.h"
#include "dialects/nn/ops.h"
#include "dialects/nn/tensor.h"

using namespace mlir;

namespace mlc {

#define GEN_PASS_DEF_POOLMASKS
#include "compiler/passes.h.inc"

namespace {

std::optional<double> constantIn(Value value) {
  auto fill = value.getDefiningOp<nn::FillOp>();
  return fill ? nn::numberIn(fill.getValue()) : std::nullopt;
}

/// Where there is padding, a window of minus infinities may hold its position there. That gradient
/// goes nowhere, whatever the mask says.
void poolMask(nn::SelectOp mask) {
  auto compare = mask.getCondition().getDefiningOp<nn::CompareOp>();
  auto unpool = mask->getOperand(1).getDefiningOp<nn::UnpoolOp>();
  if (!compare || !unpool || !unpool.getPositions() || !unpool->hasOneUse() ||
      constantIn(mask->getOperand(2)) != 0)
    return;
  auto pool = unpool.getPositions().getDefiningOp<nn::MaxPoolOp>();
  std::optional<double> threshold = constantIn(compare.getRhs());
  if (!pool || !threshold || pool.getInput() != compare.getLhs() ||
      pool->getAttrDictionary() != unpool->getAttrDictionary())
    return;

  nn::Builder builder(mask.getLoc(), unpool);
  nn::Tensor pooled(builder, pool.getResult()), gradient(builder, unpool.getPooled());
  nn::Tensor passes(builder,
                    nn::cloneWithShape(builder, compare,
                                       {pooled.value(), fillLike(pooled, *threshold).value()},
                                       pooled.shape()));
  unpool.getPooledMutable().assign(select(passes, gradient, 0).value());
  mask.replaceAllUsesWith(unpool.getResult());
  mask.erase();
  if (compare.use_empty())
    compare.erase();
}

struct PoolMasks : impl::PoolMasksBase<PoolMasks> {
  void runOnOperation() override { getOperation().walk(poolMask); }
};

} // namespace
} // namespace mlc
