#include "dialects/nn/ops.h"
#include "dialects/nn/tensor.h"

using namespace mlir;

namespace mlc::nn {

LogicalResult MomentsOp::verify() {
  Shape shape = shapeOf(getInput());
  if (failed(verifyAxes(*this, getAxes(), shape.size())))
    return failure();
  return verifyShape(*this, "results", getMean(), dropAxes(shape, getAxes()));
}

/// Two independent sums take one pass over memory and one collective. In f32 their difference would
/// be noise wherever the mean is far above the deviation, as it is for raw features.
SmallVector<Value> MomentsOp::decompose(Builder &builder) {
  Tensor x = toDouble({builder, getInput()});
  Tensor average = mean(x, getAxes());
  Tensor meanSquare = mean(square(x), getAxes());
  Tensor variance = relu(toFloat(meanSquare - square(average)));
  return {toFloat(average).value(), variance.value()};
}

LogicalResult NormalizeOp::verify() {
  Shape shape = shapeOf(getInput());
  if (failed(verifyAxes(*this, static_cast<int64_t>(getAxis()), shape.size())))
    return failure();
  return verifyShape(*this, "vectors", getMean(), shape[getAxis()]);
}

SmallVector<Value> NormalizeOp::decompose(Builder &builder) {
  Tensor x(builder, getInput());
  auto spread = [&](Value vector) {
    return broadcast({builder, vector}, x.shape(), static_cast<int64_t>(getAxis()));
  };
  Tensor centered = x - spread(getMean());
  Tensor scaled = centered * spread(getScale());
  return {(scaled + spread(getOffset())).value()};
}

LogicalResult SoftmaxCrossEntropyOp::verify() {
  Shape shape = shapeOf(getLogits());
  if (shape.empty())
    return emitOpError("expects an axis of classes");
  return verifyShape(*this, "a result", getResult(), ShapeRef(shape).drop_back());
}

SmallVector<Value> SoftmaxCrossEntropyOp::decompose(Builder &builder) {
  Tensor logProbabilities = logSoftmax({builder, getLogits()}, -1);
  return {(-sum(Tensor(builder, getTargets()) * logProbabilities, -1)).value()};
}

} // namespace mlc::nn
