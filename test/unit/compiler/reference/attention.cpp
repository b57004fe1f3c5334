// Attention and its gradient, both as ops and as routines.
#include "dialects/exec/ops.h"
#include "dialects/nn/ops.h"
#include "test/unit/compiler/reference/interpreter.h"
#include "test/unit/testing/plain_attention.h"

#include <numeric>

using namespace mlir;

namespace mlc::reference {
namespace {

/// Each of the last four may be null.
struct Operands {
  ValueRange inputs;
  Value rows, mask, kept, outputGrad;
};

/// `call` has the heads and the attributes. The rest follows from the operands.
Arrays attend(Operation *op, abi::Attention call, const Operands &operands, Interpreter &in) {
  test::PlainAttention<Number> plain;
  std::vector<int64_t> heads;
  for (Value input : operands.inputs) {
    plain.inputs.push_back(in(input).values);
    heads.push_back(in(input).shape[2]);
  }
  const nn::Shape &first = in(operands.inputs.front()).shape;
  const nn::Shape &last = in(operands.inputs.back()).shape;
  call.rows = first[0];
  call.queries = first[1];
  call.depth = first[3];
  call.keys = last[1];
  call.valueDepth = last[3];
  call.keyHeads = std::accumulate(heads.begin(), heads.end(), -call.heads) / 2;
  test::placeParts(call, heads);
  if (operands.mask) {
    const Array &mask = in(operands.mask);
    test::placeMask(call, mask.shape[0], mask.shape[1], mask.shape[2]);
    plain.mask = mask.values;
  }
  call.drops = static_cast<bool>(operands.kept);
  if (call.drops)
    plain.kept = in(operands.kept).values;
  plain.validRows = operands.rows ? static_cast<int64_t>(in(operands.rows).values[0]) : call.rows;
  plain.call = call;

  auto numbers =
      operands.outputGrad ? plain.gradients(in(operands.outputGrad).values) : plain.forward();
  Arrays results;
  for (auto [result, values] : llvm::zip_equal(op->getResults(), numbers))
    results.emplace_back(in.shapeOf(result)).values = values;
  return results;
}

template <typename Op>
Arrays evaluateOp(Op op, Value outputGrad, Interpreter &in) {
  return attend(op,
                {.heads = in.shapeOf(op.getOutput())[2],
                 .causal = op.getCausal(),
                 .additive = op.getAdditive(),
                 .scale = op.getScale().convertToFloat(),
                 .gain = op.getGain().convertToFloat()},
                {op.getInputs(), op.getRows(), op.getMask(), op.getKept(), outputGrad}, in);
}

Arrays evaluateRoutine(exec::LibraryOp op, exec::AttentionAttr routine, Interpreter &in) {
  unsigned next = routine.getInputs();
  auto takeIf = [&](bool isPresent) { return isPresent ? op.getOperand(next++) : Value(); };
  FloatAttr gain = routine.getGain();
  Operands operands{op.getInputs().take_front(next), takeIf(true), takeIf(routine.getMasks()),
                    takeIf(static_cast<bool>(gain)),
                    routine.getGradient() ? op.getInputs().back() : Value()};
  return attend(op,
                {.heads = routine.getHeads(),
                 .causal = routine.getCausal(),
                 .additive = routine.getAdditive(),
                 .scale = routine.getScale().getValue().convertToFloat(),
                 .gain = gain ? gain.getValue().convertToFloat() : 1},
                operands, in);
}

} // namespace

Evaluation evaluateAttention(Operation *op, Interpreter &in) {
  if (auto forward = dyn_cast<nn::AttentionOp>(op))
    return evaluateOp(forward, {}, in);
  if (auto gradient = dyn_cast<nn::AttentionGradOp>(op))
    return evaluateOp(gradient, gradient.getOutputGrad(), in);
  if (auto library = dyn_cast<exec::LibraryOp>(op))
    if (auto routine = dyn_cast<exec::AttentionAttr>(library.getRoutine()))
      return evaluateRoutine(library, routine, in);
  return std::nullopt;
}

} // namespace mlc::reference
