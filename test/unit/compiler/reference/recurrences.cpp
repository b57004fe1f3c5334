// The recurrent ops, and the calls that they become.
#include "dialects/exec/ops.h"
#include "dialects/nn/ops.h"
#include "test/unit/compiler/reference/interpreter.h"
#include "test/unit/testing/recurrence.h"

using namespace mlir;

namespace mlc::reference {

static Arrays recur(Operation *op, bool isLstm, bool reverse, bool isGrad, Interpreter &in) {
  using Cell = abi::Recurrence::Cell;
  nn::Shape mask = in.shapeOf(op->getOperand(3)), kernel = in.shapeOf(op->getOperand(1));
  test::PlainRecurrence<Number> plain(
      {isLstm ? Cell::Lstm : Cell::Gru, mask[0], mask[1], kernel[0], reverse});
  std::vector<std::vector<Number>> numbers;
  for (Value operand : op->getOperands())
    numbers.push_back(in(operand).values);
  numbers = isGrad ? plain.backward(numbers) : plain.forward(numbers);

  // A call that saves nothing lacks the first results.
  Arrays results;
  for (auto [result, values] :
       llvm::zip_equal(op->getResults(), ArrayRef(numbers).take_back(op->getNumResults())))
    results.emplace_back(in.shapeOf(result)).values = values;
  return results;
}

Evaluation evaluateRecurrence(Operation *op, Interpreter &in) {
  if (auto forward = dyn_cast<nn::RecurOp>(op))
    return recur(op, forward.getCell() == nn::CellKind::Lstm, forward.getReverse(), false, in);
  if (auto grad = dyn_cast<nn::RecurGradOp>(op))
    return recur(op, grad.getCell() == nn::CellKind::Lstm, grad.getReverse(), true, in);
  if (auto library = dyn_cast<exec::LibraryOp>(op))
    if (auto routine = dyn_cast<exec::RecurAttr>(library.getRoutine()))
      return recur(op, routine.getCell() == exec::Cell::Lstm, routine.getReverse(),
                   routine.getPass() == exec::RecurPass::Grad, in);
  return std::nullopt;
}

} // namespace mlc::reference
