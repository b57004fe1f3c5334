#include "compiler/frontend/layers/activations.h"
#include "compiler/frontend/layers/layers.h"
#include "compiler/frontend/layers/spatial.h"

namespace mlc::frontend {
namespace {

nn::Shape kernelShape(nn::Shape size, int64_t inputs, int64_t outputs) {
  size.append({inputs, outputs});
  return size;
}

/// `filter` is laid out for `nn::conv`.
Tensor convolve(LayerCall &call, Tensor x, Tensor filter) {
  int64_t rank = filter.rank() - 2;
  nn::Shape dilations = call.settings.counts("dilation_rate", rank, {1});
  nn::Shape strides = call.settings.counts("strides", rank, {1});
  nn::Window window = slideWindow(call, x, nn::ShapeRef(filter.shape()).take_front(rank), strides,
                                  dilations, filter.dim(-1), readPadding(call.settings, rank == 1));
  return nn::conv(x, filter, window, dilations);
}

/// A convolution with a group for each channel.
Tensor convolveChannels(LayerCall &call, Tensor x, llvm::StringRef kernelName) {
  int64_t channels = x.dim(-1), multiplier = call.settings.count("depth_multiplier", 1);
  nn::Shape size = call.settings.counts("kernel_size", x.rank() - 2);
  Tensor kernel = call.weight(
      {kernelName, kernelShape(size, channels, multiplier), "GlorotUniform", "depthwise"});
  return convolve(call, x, nn::reshape(kernel, kernelShape(size, 1, channels * multiplier)));
}

LayerValues biasAndActivate(LayerCall &call, const SpatialInput &x, Tensor y) {
  Tensor bias = call.weightIf("use_bias", {"bias", {y.dim(-1)}, "Zeros"});
  return {activate(call, x.restoreFormat(plusBias(y, bias)))};
}

template <int64_t rank>
LayerValues conv(LayerCall &call) {
  SpatialInput x(call, rank);
  int64_t channels = x.tensor.dim(-1);
  int64_t filters = call.settings.count("filters"), groups = call.settings.count("groups", 1);
  if (channels % groups != 0 || filters % groups != 0)
    call.failOnInputs(llvm::formatv("needs its {0} groups to divide both its {1} input channels "
                                    "and its {2} filters",
                                    groups, channels, filters));
  nn::Shape size = call.settings.counts("kernel_size", rank);
  Tensor kernel =
      call.weight({"kernel", kernelShape(size, channels / groups, filters), "GlorotUniform"});
  return biasAndActivate(call, x, convolve(call, x.tensor, kernel));
}

template <int64_t rank>
LayerValues depthwiseConv(LayerCall &call) {
  SpatialInput x(call, rank);
  return biasAndActivate(call, x, convolveChannels(call, x.tensor, "kernel"));
}

template <int64_t rank>
LayerValues separableConv(LayerCall &call) {
  SpatialInput x(call, rank);
  Tensor y = convolveChannels(call, x.tensor, "depthwise_kernel");
  int64_t filters = call.settings.count("filters");
  nn::Shape ones(rank, 1);
  Tensor kernel = call.weight(
      {"pointwise_kernel", kernelShape(ones, y.dim(-1), filters), "GlorotUniform", "pointwise"});
  nn::Window window = slideWindow(call, y, ones, ones, ones, filters, Padding::Valid);
  return biasAndActivate(call, x, nn::conv(y, kernel, window, ones));
}

/// Empty if Keras is to choose.
nn::Shape readOutputPadding(Settings &settings, nn::ShapeRef strides) {
  nn::Shape amounts = settings.integers("output_padding", 0);
  if (amounts.size() == 1)
    amounts.resize(strides.size(), amounts.front());
  if (!amounts.empty() && !std::ranges::equal(amounts, strides, std::less()))
    settings.expected("output_padding", "less than the stride, for each spatial axis");
  return amounts;
}

/// Spreads each element over a window. The window is that of the convolution which leads back.
template <int64_t rank>
LayerValues transposedConv(LayerCall &call) {
  SpatialInput x(call, rank);
  int64_t filters = call.settings.count("filters");
  nn::Shape size = call.settings.counts("kernel_size", rank);
  nn::Shape dilations = call.settings.counts("dilation_rate", rank, {1});
  nn::Window window{call.settings.counts("strides", rank, {1}), {}, {}};
  nn::Shape extra = readOutputPadding(call.settings, window.strides);
  bool same = readPadding(call.settings) == Padding::Same;

  nn::Shape shape = x.tensor.shape(), padded = shape;
  shape.back() = padded.back() = filters;
  for (auto [axis, stride] : llvm::enumerate(window.strides)) {
    int64_t span = (size[axis] - 1) * dilations[axis] + 1;
    int64_t lastStart = (shape[axis + 1] - 1) * stride;
    int64_t pastLastStart = same ? stride : std::max(span, stride);
    if (!extra.empty())
      pastLastStart = (same ? span % 2 : span) + extra[axis];
    shape[axis + 1] = lastStart + pastLastStart;
    if (shape[axis + 1] == 0)
      call.failOnInputs("would have an empty output", "give it a larger output_padding");
    int64_t cut = std::max<int64_t>(span - pastLastStart, 0);
    window.padLow.push_back(cut / 2);
    window.padHigh.push_back(cut - cut / 2);
    padded[axis + 1] = shape[axis + 1] + cut;
  }
  call.checkSize(padded);
  Tensor kernel =
      call.weight({"kernel", kernelShape(size, filters, x.tensor.dim(-1)), "GlorotUniform"});
  return biasAndActivate(call, x, nn::convTranspose(x.tensor, kernel, shape, window, dilations));
}

} // namespace

LayerFamily convolutionLayers() {
  return {
      {"Conv1D", conv<1>},
      {"Conv1DTranspose", transposedConv<1>},
      {"Conv2D", conv<2>},
      {"Conv2DTranspose", transposedConv<2>},
      {"Conv3D", conv<3>},
      {"Conv3DTranspose", transposedConv<3>},
      {"DepthwiseConv1D", depthwiseConv<1>},
      {"DepthwiseConv2D", depthwiseConv<2>},
      {"SeparableConv1D", separableConv<1>},
      {"SeparableConv2D", separableConv<2>},
  };
}

} // namespace mlc::frontend
