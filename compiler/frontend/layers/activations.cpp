// Activation functions. The layers that apply them are in activation_layers.cpp.
#include "compiler/frontend/layers/activations.h"

#include <numbers>

namespace mlc::frontend {

std::pair<Tensor, Tensor> softplusTerms(Tensor x) {
  // With abs and relu in place of the selections, the gradient at 0 would be 0 and not 1/2.
  Tensor positive = x > 0;
  return {nn::select(positive, x, 0), nn::log1p(nn::exp(nn::select(positive, -x, x)))};
}

namespace {

using Squashing = LayerValue::Squashing;

Tensor softplus(Tensor x) {
  auto [linear, remainder] = softplusTerms(x);
  return linear + remainder;
}

Tensor leakyRelu(Tensor x, double slope) {
  Tensor leak = x * slope;
  return nn::select(x >= 0, x, leak);
}

Tensor elu(Tensor x, double alpha) {
  // An exponential that overflows would spoil the gradient even where it is not selected.
  Tensor positive = x > 0;
  return nn::select(positive, x, nn::expm1(nn::select(positive, 0, x)) * alpha);
}

Tensor selu(Tensor x) { return elu(x, 1.6732632423543772) * 1.0507009873554805; }
Tensor relu6(Tensor x) { return nn::minimum(nn::relu(x), 6); }
Tensor silu(Tensor x) { return x * nn::sigmoid(x); }
Tensor gelu(Tensor x) { return (nn::erf(x * (1 / std::numbers::sqrt2)) + 1) * x * 0.5; }
Tensor mish(Tensor x) { return x * nn::tanh(softplus(x)); }
Tensor softsign(Tensor x) { return x / (nn::abs(x) + 1); }
Tensor logSigmoid(Tensor x) { return -softplus(-x); }
Tensor squareplus(Tensor x) { return (x + nn::sqrt(nn::square(x) + 4)) * 0.5; }
Tensor hardSigmoid(Tensor x) { return relu6(x + 3) * (1.0 / 6); }
Tensor olderHardSigmoid(Tensor x) { return nn::clip(x * 0.2 + 0.5, 0, 1); }
Tensor hardSilu(Tensor x) { return x * hardSigmoid(x); }
Tensor hardTanh(Tensor x) { return nn::clip(x, -1, 1); }
Tensor plainHardShrink(Tensor x) { return hardShrink(x, kShrinkThreshold); }
Tensor plainSoftShrink(Tensor x) { return softShrink(x, kShrinkThreshold); }
Tensor tanhShrink(Tensor x) { return x - nn::tanh(x); }
Tensor sparseSigmoid(Tensor x) { return (hardTanh(x) + 1) * 0.5; }

Tensor sparsePlus(Tensor x) {
  Tensor curve = nn::square(nn::relu(x + 1)) * 0.25;
  return nn::select(x >= 1, x, curve);
}

template <Tensor (*function)(Tensor)>
LayerValue plain(Tensor x, Settings &) {
  return function(x);
}

LayerValue sigmoid(Tensor x, Settings &) { return {nn::sigmoid(x), Squashing::Sigmoid, x}; }

LayerValue softmax(Tensor x, Settings &settings) {
  nn::Axes axes = settings.axes("axis", x.rank());
  Tensor y = nn::softmax(x, axes);
  return axes == nn::Axes{x.rank() - 1} ? LayerValue(y, Squashing::Softmax, x) : y;
}

/// Keras's, whose threshold comes from the sum of the support's running sums, where the paper has
/// only the last of them. Comparing all pairs stands in for sorting.
LayerValue sparsemax(Tensor x, Settings &settings) {
  nn::Shape pairs = x.shape();
  pairs.push_back(x.dim(-1));
  checkSize(settings, pairs, 1);
  Tensor own = nn::expandDims(x, -1), other = nn::expandDims(x, -2);
  Tensor place = nn::iota(x.builder(), pairs, -2);
  Tensor notLater = nn::iota(x.builder(), pairs, -1) <= place;
  Tensor winsTie = nn::logicalAnd(nn::equal(other, own), notLater);
  Tensor ahead = nn::logicalOr(other > own, winsTie);
  Tensor rank = nn::sum(nn::toFloat(ahead), {-1});
  Tensor running = nn::sum(nn::select(ahead, other, 0), {-1});
  Tensor support = x > (running - 1) / rank;
  Tensor excess = nn::sum(nn::select(support, running, 0), {-1}, true) - 1;
  return nn::relu(x - excess / nn::sum(nn::toFloat(support), {-1}, true));
}

LayerValue logSoftmax(Tensor x, Settings &settings) {
  return nn::logSoftmax(x, settings.axis("axis", x.rank()));
}

LayerValue glu(Tensor x, Settings &settings) {
  int64_t axis = settings.axis("axis", x.rank()), half = x.dim(axis) / 2;
  if (x.dim(axis) % 2 != 0)
    settings.fail("needs a last axis of even length, but gets " + nn::toString(x.shape()));
  Tensor gate = nn::sigmoid(nn::slice(x, axis, half, half));
  return nn::slice(x, axis, 0, half) * gate;
}

LayerValue eluWithAlpha(Tensor x, Settings &settings) {
  return elu(x, settings.number("alpha", 1));
}

LayerValue leakyReluFunction(Tensor x, Settings &) { return leakyRelu(x, 0.2); }

LayerValue leakyReluLayer(Tensor x, Settings &settings) {
  return leakyRelu(x, settings.number("negative_slope", 0.3, kNotNegative));
}

LayerValue reluLayer(Tensor x, Settings &settings) {
  double slope = settings.number("negative_slope", 0, kNotNegative);
  double threshold = settings.number("threshold", 0, kNotNegative);
  double ceiling = settings.number("max_value", INFINITY, kUpperBound);
  bool bounded = ceiling <= FLT_MAX;
  if (slope != 0 && threshold == 0 && !bounded)
    return leakyRelu(x, slope);
  Tensor y = threshold == 0 ? nn::relu(x) : nn::select(x > threshold, x, 0);
  if (bounded)
    y = nn::minimum(y, ceiling);
  return slope == 0 ? y : y - nn::relu(threshold - x) * slope;
}

struct Entry {
  const char *name;
  LayerValue (*apply)(Tensor x, Settings &settings);
};

constexpr Entry kActivations[] = {
    {"linear", nullptr},
    {"celu", eluWithAlpha},
    {"elu", eluWithAlpha},
    {"exponential", plain<nn::exp>},
    {"gelu", plain<gelu>},
    {"glu", glu},
    {"hard_shrink", plain<plainHardShrink>},
    {"hard_sigmoid", plain<hardSigmoid>},
    {"hard_silu", plain<hardSilu>},
    {"hard_swish", plain<hardSilu>},
    {"hard_tanh", plain<hardTanh>},
    {"keras2>hard_sigmoid", plain<olderHardSigmoid>},
    {"leaky_relu", leakyReluFunction},
    {"log_sigmoid", plain<logSigmoid>},
    {"log_softmax", logSoftmax},
    {"mish", plain<mish>},
    {"relu", plain<nn::relu>},
    {"relu6", plain<relu6>},
    {"selu", plain<selu>},
    {"sigmoid", sigmoid},
    {"silu", plain<silu>},
    {"soft_shrink", plain<plainSoftShrink>},
    {"softmax", softmax},
    {"softplus", plain<softplus>},
    {"softsign", plain<softsign>},
    {"sparse_plus", plain<sparsePlus>},
    {"sparse_sigmoid", plain<sparseSigmoid>},
    {"sparsemax", sparsemax},
    {"squareplus", plain<squareplus>},
    {"swish", plain<silu>},
    {"tanh", plain<nn::tanh>},
    {"tanh_shrink", plain<tanhShrink>},
    {"ELU", eluWithAlpha},
    {"LeakyReLU", leakyReluLayer},
    {"ReLU", reluLayer},
    {"Softmax", softmax},
};

} // namespace

LayerValue applyActivation(Settings &settings, const LayerValue &x) {
  for (const Entry &entry : kActivations)
    if (settings.className() == entry.name)
      return entry.apply ? entry.apply(nn::toFloat(x.tensor), settings) : x;
  settings.failUnknownClass(kActivations);
}

LayerValue activate(Settings &owner, const LayerValue &x, llvm::StringRef fallback,
                    llvm::StringRef key) {
  Settings settings = owner.child(key, fallback);
  readCommonSettings(settings);
  LayerValue y = applyActivation(settings, x);
  settings.finish();
  return y;
}

Tensor logAddExp(nn::Operand a, nn::Operand b) {
  Tensor larger = nn::stopGradient(nn::maximum(a, b)), first = nn::exp(a - larger);
  return larger + nn::log(first + nn::exp(b - larger));
}

Tensor hardShrink(Tensor x, double threshold) { return nn::select(nn::abs(x) > threshold, x, 0); }
Tensor softShrink(Tensor x, double threshold) { return x - nn::clip(x, -threshold, threshold); }

} // namespace mlc::frontend
