#include "dialects/nn/ops.h"
#include "dialects/nn/recurrence.h"

using namespace mlir;

namespace mlc::nn {
namespace {

/// The shapes that a recurrent op works on, which follow from its mask and kernel.
struct Shapes {
  Shapes(CellKind cell, ShapeRef mask, int64_t units)
      : rows(mask[0]), steps(mask[1]), units(units), isLstm(cell == CellKind::Lstm),
        width((isLstm ? 4 : 3) * units) {}

  size_t stateCount() const { return isLstm ? 2 : 1; }
  Shape state() const { return {rows, units}; }
  Shape gates() const { return {rows, steps, width}; }
  Shape memory() const { return {rows, steps, isLstm ? units : 2 * units}; }
  Shape outputs() const { return {rows, steps, units}; }

  int64_t rows, steps, units;
  bool isLstm;
  int64_t width;
};

struct Expectation {
  StringRef what;
  ValueRange values;
  Shape shape;
  size_t count = 1;
};

template <typename Op>
LogicalResult verifyRecurrent(Op op, function_ref<SmallVector<Expectation>(Shapes)> expect) {
  Shape mask = shapeOf(op.getMask()), kernel = shapeOf(op.getKernel());
  if (mask.size() != 2 || kernel.size() != 2 || mask[1] < 1 || kernel[0] < 1)
    return op.emitOpError("expects a mask of [rows, steps] and a kernel of [units, gates * units]");
  Shapes shapes(op.getCell(), mask, kernel[0]);
  if (failed(verifyShape(op, "a kernel", op.getKernel(), {shapes.units, shapes.width})))
    return failure();
  for (const auto &[what, values, shape, count] : expect(shapes)) {
    if (values.size() != count)
      return op.emitOpError() << "expects " << count << " of its " << what << ", but has "
                              << values.size();
    for (Value value : values)
      if (failed(verifyShape(op, what, value, shape)))
        return failure();
  }
  return success();
}

RecurrentResults recur(CellKind cell, const RecurrentInputs &inputs) {
  Builder &builder = inputs.projected.builder();
  Shape steps = dropAxes(inputs.projected.shape(), 2);
  Shapes shapes(cell, steps, inputs.kernel.dim(0));
  Tensor bias = inputs.bias ? inputs.bias : fill(builder, shapes.width, 0);
  Tensor mask = inputs.mask ? inputs.mask : fill(builder, steps, 1, builder.getI1Type());
  auto type = [&](ShapeRef shape) -> Type { return tensorType(shape, builder.getF32Type()); };
  auto op =
      builder.create<RecurOp>(type(shapes.gates()), type(shapes.memory()), type(shapes.outputs()),
                              SmallVector<Type>(shapes.stateCount(), type(shapes.state())), cell,
                              inputs.reverse, inputs.projected.value(), inputs.kernel.value(),
                              bias.value(), mask.value(), valuesOf(inputs.states));
  return {{builder, op.getOutputs()}, tensorsOf(builder, op.getLastStates())};
}

/// A scan along the second axis.
ScanResult scanSteps(Builder &builder, ValueRange carries, ValueRange sequences, bool reverse,
                     const ScanBody &body) {
  auto swapAxes = [](Tensors tensors) {
    for (Tensor &tensor : tensors)
      tensor = moveAxis(tensor, 1, 0);
    return tensors;
  };
  ScanResult result = scan(builder, shapeOf(sequences.front())[1], tensorsOf(builder, carries),
                           swapAxes(tensorsOf(builder, sequences)), reverse, body);
  return {result.carries, swapAxes(result.outputs)};
}

/// Chooses whole rows.
Tensor selectRows(Tensor mask, Tensor onTrue, Operand onFalse) {
  return select(broadcast(mask, onTrue.shape(), 0), onTrue, onFalse);
}

/// The next states, and then the gates and the memory.
ScanResult stepLstm(Tensor input, Tensor sums, const Tensors &states) {
  Tensors parts = splitGates(input + sums, 4);
  Tensor i = sigmoid(parts[0]), f = sigmoid(parts[1]), g = tanh(parts[2]), o = sigmoid(parts[3]);
  Tensor kept = f * states[1], c = kept + i * g;
  return {{o * tanh(c), c}, {concat({i, f, g, o}, -1), states[1]}};
}

ScanResult stepGru(Tensor input, Tensor sums, const Tensors &states) {
  Tensors x = splitGates(input, 3), s = splitGates(sums, 3);
  Tensor z = sigmoid(x[0] + s[0]), r = sigmoid(x[1] + s[1]), n = tanh(x[2] + r * s[2]);
  return {{n + z * (states[0] - n)}, {concat({z, r, n}, -1), concat({states[0], s[2]}, -1)}};
}

Tensor sigmoidSlope(Tensor y) { return y * (1 - y); }
Tensor tanhSlope(Tensor y) { return 1 - square(y); }

/// What reaches the states other than through the kernel, and then the gradients of `x` and, if it
/// differs, of `s`.
ScanResult undoLstm(Tensor gates, Tensor memory, const Tensors &grads) {
  Tensors parts = splitGates(gates, 4);
  Tensor i = parts[0], f = parts[1], g = parts[2], o = parts[3];
  Tensor kept = f * memory, shown = tanh(kept + i * g);
  Tensor dc = grads[1] + tanhSlope(shown) * o * grads[0];
  return {{fillLike(dc, 0), dc * f},
          {concat({sigmoidSlope(i) * g * dc, sigmoidSlope(f) * memory * dc, tanhSlope(g) * i * dc,
                   sigmoidSlope(o) * shown * grads[0]},
                  -1)}};
}

ScanResult undoGru(Tensor gates, Tensor memory, const Tensors &grads) {
  Tensors parts = splitGates(gates, 3), saved = splitGates(memory, 2);
  Tensor z = parts[0], r = parts[1], n = parts[2], dh = grads[0];
  Tensor change = saved[0] - n, dz = sigmoidSlope(z) * change * dh;
  Tensor taken = (1 - z) * dh, dn = tanhSlope(n) * taken, dr = sigmoidSlope(r) * saved[1] * dn;
  return {{dh * z}, {concat({dz, dr, dn}, -1), concat({dz, dr, dn * r}, -1)}};
}

} // namespace

RecurrentResults lstm(const RecurrentInputs &inputs) { return recur(CellKind::Lstm, inputs); }
RecurrentResults gru(const RecurrentInputs &inputs) { return recur(CellKind::Gru, inputs); }

Tensors splitGates(Tensor x, int64_t gates) {
  int64_t width = x.dim(-1) / gates;
  return llvm::map_to_vector(llvm::seq(gates),
                             [&](int64_t gate) { return slice(x, -1, gate * width, width); });
}

LogicalResult RecurOp::verify() {
  return verifyRecurrent(*this, [&](Shapes shapes) -> SmallVector<Expectation> {
    return {{"projected inputs", getODSOperands(0), shapes.gates()},
            {"a bias", getODSOperands(2), {shapes.width}},
            {"states", getStates(), shapes.state(), shapes.stateCount()},
            {"gates", getODSResults(0), shapes.gates()},
            {"memory", getODSResults(1), shapes.memory()},
            {"outputs", getODSResults(2), shapes.outputs()},
            {"last states", getLastStates(), shapes.state(), shapes.stateCount()}};
  });
}

SmallVector<Value> RecurOp::decompose(Builder &builder) {
  auto body = [&](const Tensors &states, const Tensors &slices) {
    Tensor sums = matmul(states[0], {builder, getKernel()}) + Tensor(builder, getBias());
    ScanResult step = (getCell() == CellKind::Lstm ? stepLstm : stepGru)(slices[0], sums, states);
    for (auto [next, state] : llvm::zip_equal(step.carries, states))
      next = selectRows(slices[1], next, state);
    step.outputs.push_back(step.carries[0]);
    return step;
  };
  auto [states, results] =
      scanSteps(builder, getStates(), {getProjected(), getMask()}, getReverse(), body);
  results.append(states);
  return valuesOf(results);
}

LogicalResult RecurGradOp::verify() {
  return verifyRecurrent(*this, [&](Shapes shapes) -> SmallVector<Expectation> {
    size_t states = std::min(shapes.stateCount(), getOtherGrads().size());
    return {{"gates", getODSOperands(0), shapes.gates()},
            {"memory", getODSOperands(2), shapes.memory()},
            {"a gradient of outputs", getODSOperands(4), shapes.outputs()},
            {"gradients of last states", getLastStateGrads(), shapes.state(), shapes.stateCount()},
            {"a gradient of projected inputs", getODSResults(0), shapes.gates()},
            {"gradients of the bias", getODSResults(1), {shapes.rows, shapes.width}},
            {"gradients of states", getOtherGrads().take_front(states), shapes.state(),
             shapes.stateCount()},
            {"gradients of sums", getOtherGrads().drop_front(states), shapes.gates(),
             shapes.isLstm ? 0U : 1U}};
  });
}

SmallVector<Value> RecurGradOp::decompose(Builder &builder) {
  auto body = [&](Tensors grads, const Tensors &slices) {
    Tensor mask = slices[3];
    grads[0] = grads[0] + slices[2];
    ScanResult step =
        (getCell() == CellKind::Lstm ? undoLstm : undoGru)(slices[0], slices[1], grads);
    for (Tensor &output : step.outputs)
      output = selectRows(mask, output, 0);
    for (auto [earlier, grad] : llvm::zip_equal(step.carries, grads))
      earlier = selectRows(mask, earlier, grad);
    step.carries[0] =
        step.carries[0] + einsum("bn,kn->bk", step.outputs.back(), {builder, getKernel()});
    return step;
  };
  auto [states, stacks] =
      scanSteps(builder, getLastStateGrads(),
                {getGates(), getMemory(), getOutputsGrad(), getMask()}, !getReverse(), body);
  Tensors results{stacks.front(), sum(stacks.back(), 1)};
  results.append(states);
  results.append(stacks.begin() + 1, stacks.end());
  return valuesOf(results);
}

} // namespace mlc::nn
