#include "compiler/autodiff/backward.h"

#include "compiler/origins.h"
#include "dialects/nn/ops.h"

using namespace mlir;

namespace mlc {

Backward::Backward(nn::Builder &builder, ValueRange sources, const Backward *outer)
    : builder(builder), outer(outer), wanted(sources.begin(), sources.end()) {}

bool Backward::wants(Value value) const {
  return wanted.contains(value) || (outer && outer->wants(value));
}

void Backward::markWanted(Operation &op) {
  WalkResult search = op.walk([&](Operation *inner) {
    bool found = llvm::any_of(inner->getOperands(), [&](Value value) { return wants(value); });
    return found ? WalkResult::interrupt() : WalkResult::advance();
  });
  if (!search.wasInterrupted())
    return;
  for (Value result : op.getResults())
    if (isa<FloatType>(nn::elementTypeOf(result)))
      wanted.insert(result);
}

LogicalResult Backward::sweep(llvm::iterator_range<Block::iterator> ops, ValueRange outputs,
                              ArrayRef<nn::Tensor> outputGradients) {
  // Rules add and replace ops, so the list is fixed first.
  auto forward = llvm::to_vector(llvm::make_pointer_range(ops));
  for (Operation *op : forward)
    markWanted(*op);
  for (auto [output, gradient] : llvm::zip_equal(outputs, outputGradients))
    if (gradient)
      add(output, [&] { return gradient; });

  for (Operation *op : llvm::reverse(forward)) {
    bool reached = llvm::any_of(op->getResults(), [&](Value r) { return gradients.contains(r); });
    bool isLeaf = op->getNumOperands() == 0 && op->getNumRegions() == 0;
    if (!reached || isLeaf)
      continue;
    auto rule = dyn_cast<nn::Differentiable>(op);
    if (!rule)
      return op->emitOpError("lies between a source and the loss, but has no derivative");
    builder.setLoc(marked(kBackward, op->getLoc()));
    rule.differentiate(*this);
    if (failed)
      return failure();
  }
  return success();
}

nn::Tensor Backward::gradientOf(Value value) const { return gradients.lookup(value); }

nn::Tensor Backward::gradientOrZeros(Value value) const {
  nn::Tensor gradient = gradientOf(value);
  return gradient ? gradient : nn::fillLike((*this)(value), 0);
}

void Backward::add(Value value, llvm::function_ref<nn::Tensor()> build) {
  if (!wants(value))
    return;
  nn::Tensor term = build();
  nn::Tensor &total = gradients[value];
  total = total ? total + term : term;
}

void Backward::moveGradient(Value from, Value to) {
  if (nn::Tensor gradient = gradientOf(from)) {
    gradients.erase(from);
    gradients[to] = gradient;
  }
}

} // namespace mlc
