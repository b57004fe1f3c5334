#include "compiler/memory/lifetimes.h"

#include "dialects/exec/ops.h"

using namespace mlir;

namespace mlc {

Lifetimes::Lifetimes(func::FuncOp function) {
  int64_t clock = 0;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) { times[op] = clock++; });
  // The first read of a variable may lie in a loop, yet its memory belongs to the function.
  auto homeOf = [&](Value owner) {
    return owner.getDefiningOp<nn::ReadOp>() ? &function.front() : owner.getParentBlock();
  };
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto read = dyn_cast<nn::ReadOp>(op))
      owners[read] = reads.try_emplace(read.getVariableAttr().getAttr(), read).first->second;
    if (isa<nn::ReshapeOp, dist::UploadOp, dist::DownloadOp, dist::WaitOp>(op)) {
      for (auto [result, operand] : llvm::zip_equal(op->getResults(), op->getOperands()))
        owners.insert({result, ownerOf(operand)});
    }
    if (isa<nn::ReshapeOp>(op))
      return;
    for (Value operand : op->getOperands()) {
      Value owner = ownerOf(operand);
      if (isa<nn::AssignOp, func::ReturnOp>(op))
        delivered.insert(owner);
      Operation *user = homeOf(owner)->findAncestorOpInBlock(*op);
      if (isa<nn::AssignOp>(op))
        user = function;
      // Other replicas read the source of a gather until it is over.
      if (auto start = dyn_cast<dist::StartOp>(user);
          start && start.getCollective() == dist::Collective::Gather)
        user = *start->user_begin();
      int64_t last = std::max(lastUse(owner), endOf(user));
      if (lastUse(owner) >= 0 && lastUse(owner) < last)
        earlierUses[owner] = lastUse(owner);
      lastUses[owner] = last;
    }
  });
}

int64_t Lifetimes::endOf(Operation *op) const {
  return timeOf(op->getNumRegions() == 0 ? op : op->getRegion(0).front().getTerminator());
}

int64_t Lifetimes::arenaBytesOf(Value value) const {
  bool isMade = isa_and_nonnull<exec::LaunchOp, exec::LibraryOp, nn::ScanOp, dist::StartOp>(
      value.getDefiningOp());
  return isMade && !delivered.contains(value) ? nn::byteSize(value.getType()) : 0;
}

} // namespace mlc
