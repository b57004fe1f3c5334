#include "compiler/fusion/homes.h"

#include "dialects/nn/ops.h"

using namespace mlir;

namespace mlc {

Home homeOf(Value value) {
  if (auto reshape = value.getDefiningOp<nn::ReshapeOp>())
    return homeOf(reshape.getInput());
  if (auto read = value.getDefiningOp<nn::ReadOp>())
    return read.getVariableAttr().getAsOpaquePointer();
  bool isInLoop =
      isa<BlockArgument>(value) && isa<nn::ScanOp>(value.getParentBlock()->getParentOp());
  return isInLoop ? value.getAsOpaquePointer() : nullptr;
}

SmallVector<Home> destinationsOf(Operation *op) {
  SmallVector<Home> homes;
  for (OpOperand &use : op->getUses()) {
    Operation *user = use.getOwner();
    auto scan = dyn_cast<nn::ScanOp>(user->getParentOp());
    if (isa<nn::ReshapeOp>(user))
      homes.append(destinationsOf(user));
    else if (auto assign = dyn_cast<nn::AssignOp>(user))
      homes.push_back(assign.getVariableAttr().getAsOpaquePointer());
    else if (isa<nn::YieldOp>(user) && use.getOperandNumber() < scan.getNumCarries())
      homes.push_back(homeOf(scan.getCarryArguments()[use.getOperandNumber()]));
  }
  return homes;
}

} // namespace mlc
