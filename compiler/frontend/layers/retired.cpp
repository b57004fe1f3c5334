// Layers that Keras once had. Those of Keras 1 have a prefix, since users took over their names.
#include "compiler/frontend/layers/activations.h"
#include "compiler/frontend/layers/layers.h"
#include "compiler/frontend/layers/spatial.h"

namespace mlc::frontend {
namespace {

/// A gate blends a dense layer's result with its input.
LayerValues highway(LayerCall &call) {
  Tensor x = call.input(2, 2);
  int64_t width = x.dim(1);
  Tensor kernel = call.weight({"kernel", {width, width}, "GlorotUniform"});
  WeightSpec biasSpec{"bias", {width}, "Zeros"};
  // As long as the gate's bias could be chosen, Keras saved the other bias second.
  if (call.settings.has("b_carry_initializer"))
    call.weightIf("use_bias", biasSpec);
  Tensor gateKernel = call.weight({"W_carry", {width, width}, "GlorotUniform"});
  Tensor bias = call.weightIf("use_bias", biasSpec);
  Tensor gateBias = call.weightIf("use_bias", {"b_carry", {width}, "Ones"});
  Tensor gate = nn::sigmoid(plusBias(nn::matmul(x, gateKernel), gateBias));
  Tensor y = activate(call.settings, plusBias(nn::matmul(x, kernel), bias)).tensor;
  if (y.shape() != x.shape())
    call.settings.expected("activation", "one that keeps the shape");
  return {x + (y - x) * gate};
}

/// The largest of several dense layers' results.
LayerValues maxoutDense(LayerCall &call) {
  Tensor x = call.input(2, 2);
  int64_t pieces = call.settings.count("nb_feature", 4), units = call.settings.count("units");
  Tensor kernel = call.weight({"kernel", {pieces, x.dim(1), units}, "GlorotUniform"});
  Tensor bias = call.weightIf("use_bias", {"bias", {pieces, units}, "Zeros"});
  call.checkSize({nn::kBatch, pieces, units});
  return {nn::max(plusBias(nn::einsum("bi,pio->bpo", x, kernel), bias), {1})};
}

/// A weight with a value for each of a row's.
Tensor rowWeight(LayerCall &call, Tensor x, llvm::StringRef name, llvm::StringRef initializer) {
  return call.weight({name, nn::dropAxes(x.shape(), {0}), initializer});
}

/// The identity between two thresholds, with a slope of its own beyond each.
LayerValues sShapedRelu(LayerCall &call) {
  Tensor x = call.input(2);
  Tensor low = rowWeight(call, x, "t_left", "Zeros");
  Tensor lowSlope = rowWeight(call, x, "a_left", "GlorotUniform");
  Tensor span = nn::abs(rowWeight(call, x, "t_right", "GlorotUniform"));
  Tensor highSlope = rowWeight(call, x, "a_right", "Ones");
  Tensor above = x - low;
  Tensor middle = low + nn::minimum(nn::relu(above), span);
  Tensor below = nn::relu(-above) * lowSlope;
  return {middle - below + nn::relu(above - span) * highSlope};
}

LayerValues parametricSoftplus(LayerCall &call) {
  Tensor x = call.input(2);
  Tensor alpha = rowWeight(call, x, "alpha", "Ones");
  auto [linear, remainder] = softplusTerms(x * rowWeight(call, x, "beta", "Ones"));
  return {(linear + remainder) * alpha};
}

/// Mode 1 takes its statistics from each row, and mode 2 from the batch, also in prediction.
LayerValues batchNormalizationByMode(LayerCall &call) {
  Tensor x = call.input(2);
  int64_t axis = call.settings.axis("axis", x.rank()), mode = call.settings.count("mode");
  double epsilon = call.settings.number("epsilon", 1e-3, kNotNegative);
  if (mode > 2)
    call.settings.expected("mode", "0, 1 or 2");
  if (mode == 1 && axis != x.rank() - 1)
    call.settings.expected("axis", "the last axis in mode 1");
  nn::Shape shape{x.dim(axis)};
  Tensor gamma = call.weight({"gamma", shape, "Ones"});
  Tensor beta = call.weight({"beta", shape, "Zeros"});
  // These are saved, but never used.
  call.settings.ignore({"momentum"});
  for (auto [name, value] : {std::pair{"moving_mean", "Zeros"}, {"moving_variance", "Ones"}})
    call.weight({.name = name, .shape = shape, .defaultInitializer = value, .trainable = false});

  if (mode == 2) {
    nn::Moments moments = nn::moments(x, nn::otherAxes(x.rank(), {axis}));
    return {
        nn::normalize(x, moments.mean, gamma * nn::rsqrt(moments.variance + epsilon), beta, axis)};
  }
  Tensor centred = x - nn::mean(x, {axis}, /*keepDims=*/true);
  Tensor deviation = nn::sqrt(nn::mean(nn::square(centred), {axis}, /*keepDims=*/true) + epsilon);
  return {centred / (deviation + epsilon) * gamma + beta};
}

/// [batch, places..., channels x taps]: a convolution, each of whose filters picks one tap.
Tensor patchesOf(LayerCall &call, Tensor x, const nn::Shape &size, const nn::Shape &strides) {
  call.checkSize(size);
  int64_t taps = nn::elementCount(size), channels = x.dim(-1);
  call.checkSize({taps, channels, taps});
  nn::Shape dilations(size.size(), 1), picks{taps, channels, taps}, filterShape = size;
  nn::Window window = slideWindow(call, x, size, strides, dilations, channels * taps);
  Tensor tap = nn::iota(call.builder(), picks, 0);
  Tensor filter = nn::toFloat(nn::equal(tap, nn::iota(call.builder(), picks, 2)));
  filterShape.append({1, channels * taps});
  return nn::conv(x, nn::reshape(filter, filterShape), window, dilations);
}

/// A convolution that has another kernel at each place.
template <int64_t rank>
LayerValues locallyConnected(LayerCall &call) {
  SpatialInput x(call, rank);
  call.settings.choice("padding", {"valid"});
  int64_t channels = x.tensor.dim(-1), filters = call.settings.count("filters");
  nn::Shape size = call.settings.counts("kernel_size", rank);
  Tensor patches = patchesOf(call, x.tensor, size, call.settings.counts("strides", rank, {1}));
  nn::Shape shape = patches.shape();
  shape.back() = filters;
  call.checkSize(shape);
  nn::Shape rowShape = nn::dropAxes(shape, {0});
  int64_t places = nn::elementCount(rowShape) / filters, taps = nn::elementCount(size);
  Tensor kernel = call.weight({"kernel", {places, taps * channels, filters}, "GlorotUniform"});
  Tensor bias = call.weightIf("use_bias", {"bias", rowShape, "Zeros"});

  // The kernel follows a patch in the order of the layer's format.
  if (!x.channelsFirst)
    kernel = nn::reshape(nn::moveAxis(nn::reshape(kernel, {places, taps, channels, filters}), 1, 2),
                         kernel.shape());
  patches = nn::reshape(patches, {nn::kBatch, places, taps * channels});
  Tensor y = x.restoreFormat(nn::reshape(nn::einsum("bpi,pio->bpo", patches, kernel), shape));
  // With channels first, Keras reshapes the bias where one would expect it to transpose.
  if (bias)
    y = y + nn::reshape(bias, nn::dropAxes(y.shape(), {0}));
  return {activate(call.settings, y)};
}

} // namespace

LayerFamily retiredLayers() {
  return {{"LocallyConnected1D", locallyConnected<1>},
          {"LocallyConnected2D", locallyConnected<2>},
          {"keras1>BatchNormalization", batchNormalizationByMode, Masking::Kept},
          {"keras1>Highway", highway},
          {"keras1>MaxoutDense", maxoutDense},
          {"keras1>ParametricSoftplus", parametricSoftplus, Masking::Kept},
          {"keras1>SReLU", sShapedRelu, Masking::Kept}};
}

} // namespace mlc::frontend
