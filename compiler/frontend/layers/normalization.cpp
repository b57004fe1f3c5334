// The layers that normalize each row by its own statistics.

#include "compiler/frontend/layers/layers.h"
#include "compiler/frontend/training/common.h"

namespace mlc::frontend {
namespace {

Tensor centered(Tensor x, nn::ShapeRef axes) { return x - nn::mean(x, axes, true); }

Tensor inverseRootMeanSquare(Tensor x, nn::ShapeRef axes, double epsilon) {
  return nn::rsqrt(nn::mean(nn::square(x), axes, true) + epsilon);
}

nn::Shape lengthsOf(Tensor x, nn::ShapeRef axes) {
  return llvm::map_to_vector(axes, [&](int64_t axis) { return x.dim(axis); });
}

/// Lays out a weight of `lengthsOf(x, axes)` so that it broadcasts along the other axes of `x`.
Tensor alongAxes(Tensor weight, Tensor x, nn::ShapeRef axes) {
  nn::Shape shape(x.rank(), 1);
  for (int64_t axis : axes)
    shape[axis] = x.dim(axis);
  return nn::reshape(weight, shape);
}

Tensor scaleAndCenter(LayerCall &call, Tensor x, nn::ShapeRef axes) {
  nn::Shape shape = lengthsOf(x, axes);
  if (Tensor gamma = call.weightIf("scale", {"gamma", shape, "Ones"}))
    x = x * alongAxes(gamma, x, axes);
  Tensor beta = call.weightIf("center", {"beta", shape, "Zeros"});
  return beta ? x + alongAxes(beta, x, axes) : x;
}

LayerValues layerNormalization(LayerCall &call) {
  Tensor x = call.input(2);
  nn::Axes axes = call.settings.axes("axis", x.rank());
  double epsilon = call.settings.number("epsilon", 1e-3, kNotNegative);
  Tensor deviations = centered(x, axes);
  Tensor inverseStddev = inverseRootMeanSquare(deviations, axes, epsilon);
  if (!call.settings.flag("rms_scaling", false))
    return {scaleAndCenter(call, deviations * inverseStddev, axes)};

  // Despite the name, Keras divides by the standard deviation here too.
  call.settings.ignore(
      {"scale", "center", "beta_initializer", "beta_regularizer", "beta_constraint"});
  Tensor gamma = alongAxes(call.weight({"gamma", lengthsOf(x, axes), "Ones"}), x, axes);
  return {x * inverseStddev * gamma};
}

LayerValues groupNormalization(LayerCall &call) {
  Tensor x = call.input(2);
  int64_t axis = call.settings.axis("axis", x.rank()), channels = x.dim(axis);
  double epsilon = call.settings.number("epsilon", 1e-3, kNotNegative);
  int64_t groups =
      call.settings.number("groups", 32) == -1 ? channels : call.settings.count("groups", 32);
  if (channels % groups != 0)
    call.failOnInputs(
        llvm::formatv("needs its {0} groups to divide its {1} channels", groups, channels));

  nn::Shape grouped = x.shape();
  grouped[axis] = channels / groups;
  grouped.insert(grouped.begin() + axis, groups);
  nn::Axes axes = nn::otherAxes(x.rank() + 1, {0, axis});
  Tensor deviations = centered(nn::reshape(x, grouped), axes);
  Tensor y = deviations * inverseRootMeanSquare(deviations, axes, epsilon);
  return {scaleAndCenter(call, nn::reshape(y, x.shape()), {axis})};
}

LayerValues rmsNormalization(LayerCall &call) {
  Tensor x = call.input(2);
  nn::Axes axes = call.settings.axes("axis", x.rank());
  double epsilon = call.settings.number("epsilon", 1e-6, kNotNegative);
  Tensor scale = call.weight({"scale", lengthsOf(x, axes), "Ones"});
  // Keras aligns the scale with the last axes, whichever ones it normalizes.
  if (nn::broadcastShapes(scale.shape(), x.shape()) != x.shape())
    call.settings.expected("axis", "its input's last axes");
  return {x * inverseRootMeanSquare(x, axes, epsilon) * scale};
}

LayerValues unitNormalization(LayerCall &call) {
  Tensor x = call.input(2);
  return {toUnitLength(x, call.settings.axes("axis", x.rank()), 1e-12)};
}

} // namespace

LayerFamily normalizationLayers() {
  return {{"GroupNormalization", groupNormalization, Masking::Kept},
          {"LayerNormalization", layerNormalization, Masking::Kept},
          {"RMSNormalization", rmsNormalization},
          {"UnitNormalization", unitNormalization, Masking::Kept}};
}

} // namespace mlc::frontend
