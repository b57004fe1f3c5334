#include "compiler/frontend/layers/layers.h"
#include "compiler/frontend/layers/masks.h"
#include "compiler/frontend/training/common.h"

namespace mlc::frontend {
namespace {

using Combine = Tensor (*)(nn::Operand, nn::Operand);

/// Of masks that have one shape. A null one keeps every step. Before Keras 3 a merged step counted
/// only if it did in every input, and masks changed no value. Since then it counts if it does in
/// any.
Tensor joinMasks(Tensor lhs, Tensor rhs, bool old) {
  if (lhs && rhs)
    return old ? nn::logicalAnd(lhs, rhs) : nn::logicalOr(lhs, rhs);
  return old ? (lhs ? lhs : rhs) : Tensor();
}

/// The inputs as f32, in one shape: those of lower rank gain axes right after the batch, and then
/// all broadcast. Their masks get one shape too; an input that gains axes loses its mask.
LayerValues broadcastInputs(LayerCall &call) {
  Tensors tensors = call.inputs();
  int64_t rank = std::ranges::max(tensors, {}, &Tensor::rank).rank(), maskRank = 0;
  LayerValues inputs;
  nn::Shape shape;
  for (auto [x, given] : llvm::zip_equal(tensors, call.inputValues())) {
    Tensor mask = x.rank() == rank ? given.mask : Tensor();
    maskRank = std::max(maskRank, mask ? mask.rank() : 0);
    while (x.rank() < rank)
      x = nn::expandDims(x, 1);
    std::optional<nn::Shape> common = nn::broadcastShapes(shape, x.shape());
    if (!common)
      call.failOnInputs("needs inputs that broadcast to one shape, but " + nn::toString(shape) +
                            " and " + nn::toString(x.shape()) + " do not",
                        "each axis must have one length in all of them, or the length 1");
    call.checkSize(shape = *common);
    inputs.emplace_back(x).mask = mask;
  }
  for (LayerValue &input : inputs) {
    input.tensor = nn::broadcastTo(input.tensor, shape);
    if (input.mask)
      input.mask =
          spreadMask(nn::broadcastTo(input.mask, nn::ShapeRef(shape).take_front(input.mask.rank())),
                     nn::ShapeRef(shape).take_front(maskRank));
  }
  return inputs;
}

/// Combines two inputs' values, and may look at their masks.
using Merge = Tensor (*)(const LayerValue &lhs, const LayerValue &rhs, Combine combine);

Tensor ignoringMasks(const LayerValue &lhs, const LayerValue &rhs, Combine combine) {
  return combine(lhs.tensor, rhs.tensor);
}

Tensor unmaskedOr(const LayerValue &x, nn::Operand substitute) {
  return x.mask ? nn::select(spreadMask(x.mask, x.tensor.shape()), x.tensor, substitute) : x.tensor;
}

/// A masked value never wins.
Tensor extremum(const LayerValue &lhs, const LayerValue &rhs, Combine combine) {
  Tensor right = unmaskedOr(rhs, lhs.tensor);
  return combine(unmaskedOr(lhs, right), right);
}

/// A masked value is no factor.
Tensor product(const LayerValue &lhs, const LayerValue &rhs, Combine combine) {
  Tensor left = unmaskedOr(lhs, 1);
  return combine(left, unmaskedOr(rhs, 1));
}

LayerValue fold(LayerCall &call, Combine combine, Merge merge = ignoringMasks) {
  bool old = hasOlderMasks(call);
  LayerValues inputs = broadcastInputs(call);
  LayerValue result = inputs.front();
  for (const LayerValue &x : llvm::drop_begin(inputs)) {
    result.tensor = (old ? ignoringMasks : merge)(result, x, combine);
    result.mask = joinMasks(result.mask, x.mask, old);
  }
  return result;
}

LayerValues add(LayerCall &call) { return {fold(call, nn::operator+)}; }
LayerValues maximum(LayerCall &call) { return {fold(call, nn::maximum, extremum)}; }
LayerValues minimum(LayerCall &call) { return {fold(call, nn::minimum, extremum)}; }

LayerValues multiply(LayerCall &call) {
  LayerValue y = fold(call, nn::operator*, product);
  if (!hasOlderMasks(call))
    y.tensor = unmaskedOr(y, 0);
  return {y};
}

Tensors twoInputs(LayerCall &call) {
  Tensors inputs = call.inputs();
  if (inputs.size() != 2)
    call.failOnInputs(llvm::formatv("needs two inputs, but has {0}", inputs.size()));
  return inputs;
}

LayerValues subtract(LayerCall &call) {
  twoInputs(call);
  return {fold(call, nn::operator-)};
}

LayerValues average(LayerCall &call) {
  LayerValue y = fold(call, nn::operator+);
  y.tensor = y.tensor / static_cast<double>(call.inputValues().size());
  return {y};
}

/// The mask of `x` over all its axes but the last.
Tensor stepMask(const LayerValue &x, bool old) {
  nn::Shape steps(nn::ShapeRef(x.tensor.shape()).drop_back());
  if (!x.mask)
    return nn::fill(x.tensor.builder(), steps, 1, x.tensor.builder().getI1Type());
  if (x.mask.rank() < x.tensor.rank())
    return spreadMask(x.mask, steps);
  return (old ? nn::min : nn::max)(nn::toFloat(x.mask), {-1}, false) > 0;
}

Tensor concatenateMasks(LayerCall &call, int64_t axis) {
  bool old = hasOlderMasks(call);
  const LayerValues &inputs = call.inputValues();
  if (llvm::none_of(inputs, [](const LayerValue &x) { return static_cast<bool>(x.mask); }))
    return {};
  Tensors masks =
      llvm::map_to_vector(inputs, [&](const LayerValue &x) { return stepMask(x, old); });
  Tensor mask = masks.front();
  if (axis < mask.rank())
    return nn::concat(masks, axis);
  for (Tensor next : llvm::drop_begin(masks))
    mask = joinMasks(mask, next, old);
  return mask;
}

LayerValues concatenate(LayerCall &call) {
  Tensors inputs = call.inputsToMove();
  nn::Shape shape = inputs.front().shape();
  int64_t axis = call.settings.axis("axis", std::ssize(shape));
  for (Tensor x : llvm::drop_begin(inputs)) {
    if (x.rank() != std::ssize(shape) ||
        nn::dropAxes(x.shape(), {axis}) != nn::dropAxes(shape, {axis}))
      call.failOnInputs(
          llvm::formatv("needs inputs that differ only on axis {0}, but has {1} and {2}", axis,
                        nn::toString(inputs.front().shape()), nn::toString(x.shape())));
    shape[axis] += x.dim(axis);
  }
  call.checkSize(shape);
  LayerValue y = nn::concat(inputs, axis);
  y.mask = concatenateMasks(call, axis);
  return {y};
}

/// Row by row. The result has the other axes of the first input, then those of the second.
LayerValues dot(LayerCall &call) {
  Tensors inputs = twoInputs(call);
  nn::Axes axes = call.settings.integers("axes", -kMaxLength);
  if (axes.size() == 1)
    axes.resize(2, axes.front());
  bool normalizes = call.settings.flag("normalize", false);

  std::string terms[] = {"bcdefghi", "bCDEFGHI"}, result = "b";
  nn::Shape shape{inputs[0].dim(0)};
  for (size_t side : {0, 1}) {
    Tensor &x = inputs[side];
    int64_t axis = axes.size() == 2 ? (axes[side] += axes[side] < 0 ? x.rank() : 0) : 0;
    if (axis < 1 || axis >= x.rank())
      call.settings.expected("axes", "an axis of each of its inputs, other than the batch");
    if (normalizes)
      x = toUnitLength(x, {axis});
    terms[side].resize(x.rank());
    terms[side][axis] = 'k';
    for (int64_t other : nn::otherAxes(x.rank(), {0, axis})) {
      result += terms[side][other];
      shape.push_back(x.dim(other));
    }
  }
  if (inputs[0].dim(axes[0]) != inputs[1].dim(axes[1]))
    call.failOnInputs(
        llvm::formatv("needs axis {0} of its first input to be as long as axis {1} of its second",
                      axes[0], axes[1]));
  call.checkSize(shape);
  Tensor y = nn::einsum(terms[0] + "," + terms[1] + "->" + result, inputs[0], inputs[1]);
  return {y.rank() == 1 ? nn::expandDims(y, 1) : y};
}

} // namespace

LayerFamily mergingLayers() {
  return {{"Add", add},           {"Average", average},  {"Concatenate", concatenate},
          {"Dot", dot},           {"Maximum", maximum},  {"Minimum", minimum},
          {"Multiply", multiply}, {"Subtract", subtract}};
}

} // namespace mlc::frontend
