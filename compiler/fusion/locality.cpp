#include "compiler/fusion/locality.h"

#include "dialects/nn/ops.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace mlc {

using Count = std::optional<size_t>;

size_t commonStart(ArrayRef<int64_t> lhs, ArrayRef<int64_t> rhs) {
  return std::ranges::mismatch(lhs, rhs).in1 - lhs.begin();
}

Value sourceOf(Value value, const StoragePlan &storage) {
  auto reshape = value.getDefiningOp<nn::ReshapeOp>();
  bool isAlias = reshape && storage.roleOf(reshape) == StoragePlan::Role::Opaque;
  return isAlias ? sourceOf(reshape.getInput(), storage) : value;
}

/// How many of the first axes `axes` leaves in their place.
static size_t axesInPlace(ArrayRef<int64_t> axes) {
  return commonStart(axes, llvm::to_vector(llvm::seq<int64_t>(std::ssize(axes))));
}

/// The leading axes that an operand shares with the result of its op.
static Count sharedWithResult(OpOperand &operand) {
  Operation *op = operand.getOwner();
  bool isFirst = operand.getOperandNumber() == 0;
  nn::Shape shape = nn::shapeOf(operand.get());
  if (op->hasTrait<nn::Pointwise>())
    return shape.size();
  return TypeSwitch<Operation *, Count>(op)
      .Case([](nn::BroadcastOp op) { return axesInPlace(op.getAxes()); })
      .Case([](nn::TransposeOp op) { return axesInPlace(op.getPermutation()); })
      .Case<nn::ReshapeOp, nn::SliceOp, nn::PadOp>(
          [&](auto op) { return commonStart(shape, nn::shapeOf(op.getResult())); })
      .Case<nn::ConcatOp, nn::ReverseOp>([](auto op) { return op.getAxis(); })
      .Case([&](nn::GatherOp) { return isFirst ? 0 : shape.size(); })
      .Case([&](nn::TakeOp op) { return nn::shapeOf(op.getIndices()).size() - (isFirst ? 1 : 0); })
      .Case([](nn::ReduceOp op) { return op.getAxes().empty() ? 0 : op.getAxes().front(); })
      .Case([&](nn::EinsumOp op) {
        nn::Equation terms = op.getTerms();
        const std::string &term = isFirst ? terms.lhs : terms.rhs;
        return std::ranges::mismatch(term, terms.result).in1 - term.begin();
      })
      .Default([](Operation *) { return std::nullopt; });
}

std::optional<SharedAxes> sharedAxesOf(Operation *root, const StoragePlan &storage) {
  SharedAxes reads;
  // Each op on the way, with the axes that it shares with the root.
  SetVector<std::pair<Operation *, size_t>> ops;
  ops.insert({root, nn::shapeOf(root->getResult(0)).size()});
  for (size_t next = 0; next < ops.size(); ++next) {
    auto [op, limit] = ops[next];
    for (OpOperand &operand : op->getOpOperands()) {
      Count own = sharedWithResult(operand);
      if (!own)
        return std::nullopt;
      size_t shared = std::min(limit, *own);
      if (storage.isStored(operand.get())) {
        size_t &least = reads.try_emplace(operand.get(), shared).first->second;
        least = std::min(least, shared);
      } else {
        ops.insert({operand.get().getDefiningOp(), shared});
      }
    }
  }
  return reads;
}

} // namespace mlc
