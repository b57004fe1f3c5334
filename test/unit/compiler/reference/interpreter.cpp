// The interpreter's loop, with the ops that need more than their operands: sources, scans, kernels.
#include "test/unit/compiler/reference/interpreter.h"

#include "dialects/dist/ops.h"
#include "dialects/exec/ops.h"
#include "dialects/nn/ops.h"

using namespace mlir;

namespace mlc::reference {

static Number numberOf(Attribute attribute) {
  if (auto real = dyn_cast<FloatAttr>(attribute))
    return real.getValueAsDouble();
  APInt integer = cast<IntegerAttr>(attribute).getValue();
  return integer.getBitWidth() == 1 ? integer.getBoolValue() : integer.getSExtValue();
}

static Evaluation evaluateSource(Operation *op, Interpreter &in) {
  if (auto fill = dyn_cast<nn::FillOp>(op))
    return only(Array(in.shapeOf(fill), numberOf(fill.getValue())));
  if (auto constant = dyn_cast<nn::ConstantOp>(op)) {
    Array table(in.shapeOf(constant));
    llvm::transform(constant.getValue().getValues<Attribute>(), table.values.begin(), numberOf);
    return only(table);
  }
  if (auto iota = dyn_cast<nn::IotaOp>(op))
    return only(tabulate(in.shapeOf(iota), [&](const Point &at) { return at[iota.getAxis()]; }));
  if (isa<nn::RowsOp>(op))
    return only(Array({}, in.rows));
  if (auto read = dyn_cast<nn::ReadOp>(op))
    return only(in.before.at(read.getVariable().str()));
  if (auto assign = dyn_cast<nn::AssignOp>(op)) {
    in.after.at(assign.getVariable().str()) = in(assign.getValue());
    return Arrays();
  }
  return std::nullopt;
}

static Arrays scan(nn::ScanOp op, Interpreter &in) {
  Arrays results;
  for (Value carry : op.getCarries())
    results.push_back(in(carry));
  for (Value stack : op.getStackedOutputs())
    results.emplace_back(in.shapeOf(stack));

  for (uint64_t step = 0; step < op.getSteps(); ++step) {
    uint64_t t = op.getReverse() ? op.getSteps() - 1 - step : step;
    Arrays arguments(results.begin(), results.begin() + op.getNumCarries());
    for (Value sequence : op.getSequences()) {
      std::vector<Number> &slice =
          arguments.emplace_back(nn::ShapeRef(in(sequence).shape).drop_front()).values;
      std::copy_n(in(sequence).values.begin() + t * slice.size(), slice.size(), slice.begin());
    }
    Arrays yielded = in.run(*op.getBody(), std::move(arguments));
    for (auto [index, array] : llvm::enumerate(yielded)) {
      size_t start = index < op.getNumCarries() ? 0 : t * array.values.size();
      llvm::copy(array.values, results[index].values.begin() + start);
    }
  }
  return results;
}

static Evaluation evaluateControl(Operation *op, Interpreter &in) {
  if (auto loop = dyn_cast<nn::ScanOp>(op))
    return scan(loop, in);
  // The interpreter is a single replica, and its own host.
  if (isa<dist::UploadOp, dist::DownloadOp>(op))
    return only(in(op->getOperand(0)));
  if (isa<exec::LaunchOp, exec::StageOp>(op)) {
    Arrays arguments;
    for (Value input : op->getOperands())
      arguments.push_back(in(input));
    auto launch = dyn_cast<exec::LaunchOp>(op);
    if (!launch)
      return in.run(op->getRegion(0).front(), std::move(arguments));
    auto kernel = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(op, launch.getKernelAttr());
    return in.run(kernel.front(), std::move(arguments));
  }
  return std::nullopt;
}

Arrays Interpreter::evaluate(Operation *op) {
  for (auto family :
       {evaluateSource, evaluateControl, evaluateAttention, evaluatePointwise, evaluateShape,
        evaluateReduction, evaluateRecurrence, evaluateTable, evaluateWindow})
    if (Evaluation results = family(op, *this))
      return std::move(*results);
  throw std::logic_error("the interpreter does not know " + op->getName().getStringRef().str());
}

Arrays Interpreter::run(Block &block, Arrays arguments) {
  auto define = [&](ValueRange names, Arrays arrays) {
    if (names.size() != arrays.size())
      throw std::logic_error("the interpreter was given the wrong number of arrays");
    for (auto [name, array] : llvm::zip(names, arrays)) {
      if (array.shape != shapeOf(name))
        throw std::logic_error("the interpreter has an array of the wrong shape");
      if (precision == Precision::Single && nn::elementTypeOf(name).isF32())
        for (Number &number : array.values)
          number = static_cast<float>(number);
      values[name.getImpl()] = std::move(array);
    }
  };
  define(block.getArguments(), std::move(arguments));
  for (Operation &op : block.without_terminator())
    define(op.getResults(), evaluate(&op));
  Arrays results;
  for (Value result : block.getTerminator()->getOperands())
    results.push_back((*this)(result));
  return results;
}

} // namespace mlc::reference
