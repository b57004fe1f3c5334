// Only what depends on the next step is left to `nn.recur_grad`. The gradients of the weights are
// sums over all steps at once.
#include "compiler/autodiff/rules.h"

using namespace mlir;

namespace mlc {

using nn::Tensor;

/// The first state as each step found it.
static Tensor statesBefore(nn::RecurOp op, Backward &b) {
  Tensor first = expandDims(b(op.getStates().front()), 1), outputs = b(op.getOutputs());
  int64_t others = outputs.dim(1) - 1;
  if (others == 0)
    return first;
  return op.getReverse() ? nn::concat({slice(outputs, 1, 1, others), first}, 1)
                         : nn::concat({first, slice(outputs, 1, 0, others)}, 1);
}

static void differentiateRecur(nn::RecurOp op, Backward &b) {
  Value outputsGrad = b.gradientOrZeros(op.getOutputs()).value();
  SmallVector<Value> lastGrads;
  for (Value last : op.getLastStates())
    lastGrads.push_back(b.gradientOrZeros(last).value());
  Type gates = op.getGates().getType();
  SmallVector<Type> others(op.getStates().getTypes());
  if (op.getCell() == nn::CellKind::Gru)
    others.push_back(gates);
  Type biasRows = nn::tensorType(nn::dropAxes(nn::shapeOf(gates), 1), b.builder.getF32Type());
  auto grad = b.builder.create<nn::RecurGradOp>(
      gates, biasRows, others, op.getCell(), op.getReverse(), op.getGates(), op.getKernel(),
      op.getMemory(), op.getMask(), outputsGrad, lastGrads);

  b.add(op.getKernel(),
        [&] { return einsum("btk,btn->kn", statesBefore(op, b), b(grad.getSumsGrad())); });
  b.add(op.getBias(), [&] { return sum(b(grad.getBiasGrads()), 0); });
  b.add(op.getProjected(), [&] { return b(grad.getProjectedGrad()); });
  for (auto [state, gradient] : llvm::zip_equal(op.getStates(), grad.getStateGrads()))
    b.add(state, [&] { return b(gradient); });
}

void attachRecurrentRule(MLIRContext &context) {
  attachRule<nn::RecurOp>(context,
                          [](nn::RecurOp op, Tensor, Backward &b) { differentiateRecur(op, b); });
}

} // namespace mlc
