// Layers that scale their input by numbers that are not trained.
#include "compiler/frontend/layers/layers.h"
#include "compiler/frontend/training/initializers.h"

namespace mlc::frontend {
namespace {

/// The setting `key`, which must broadcast to `shape`.
Tensor readArray(LayerCall &call, llvm::StringRef key, nn::ShapeRef shape, double fallback) {
  Settings::Array array = call.settings.array(key, shape);
  return call.settings.has(key) ? nn::constant(call.builder(), array.shape, array.values)
                                : nn::fill(call.builder(), {}, fallback);
}

LayerValues rescaling(LayerCall &call) {
  Tensor x = call.input();
  nn::Shape row = x.shape();
  row.front() = 1;
  Tensor scale = readArray(call, "scale", row, 1), offset = readArray(call, "offset", row, 0);
  // Keras picks the axis by its global image_data_format, which it does not save.
  if (call.modelHasChannelsFirst() && scale.rank() < 3 && nn::elementCount(scale.shape()) > 1)
    call.settings.fail("has a scale for each channel in a model with channels_first layers, and "
                       "the file does not say along which axis\nnote: scale the data instead");
  return {x * scale + offset};
}

nn::Axes readKeptAxes(Settings &settings, int64_t rank) {
  if (settings.isNone("axis") ||
      (settings.has("axis") && settings.integers("axis", -kMaxLength).empty()))
    return {};
  nn::Axes axes = settings.axes("axis", rank);
  llvm::sort(axes);
  return axes;
}

nn::Moments givenMoments(LayerCall &call, nn::ShapeRef shape) {
  if (llvm::any_of(call.settings.array("variance", shape).values, [](float x) { return x < 0; }))
    call.settings.expected("variance", "numbers that are not negative");
  return {nn::broadcastTo(readArray(call, "mean", shape, 0), shape),
          nn::broadcastTo(readArray(call, "variance", shape, 1), shape)};
}

nn::Moments adaptedMoments(LayerCall &call, const nn::Shape &shape) {
  auto statistic = [&](llvm::StringRef name, const nn::Shape &lengths, double start) {
    return call.weight({.name = name,
                        .shape = lengths,
                        .trainable = false,
                        .initializer = constantInitializer(lengths, start),
                        .adapts = true});
  };
  nn::Moments moments{statistic("mean", shape, 0), statistic("variance", shape, 1)};
  statistic(abi::kAdaptedCount, {}, -1);
  return moments;
}

LayerValues normalization(LayerCall &call) {
  constexpr double kLeastDeviation = 1e-7;
  Tensor x = call.input();
  nn::Axes kept = readKeptAxes(call.settings, x.rank()), reduced = nn::otherAxes(x.rank(), kept);
  nn::Shape shape = nn::dropAxes(x.shape(), reduced);
  bool isGiven = call.settings.has("mean");
  if (isGiven != call.settings.has("variance"))
    call.settings.fail("needs both 'mean' and 'variance', or neither");

  nn::Moments moments = isGiven ? givenMoments(call, shape) : adaptedMoments(call, shape);
  Tensor mean = nn::broadcast(moments.mean, x.shape(), kept);
  Tensor deviation =
      nn::broadcast(nn::maximum(nn::sqrt(moments.variance), kLeastDeviation), x.shape(), kept);
  Tensor y = call.settings.flag("invert", false) ? x * deviation + mean : (x - mean) / deviation;
  if (!isGiven)
    call.adapt(x, reduced, y);
  return {y};
}

} // namespace

LayerFamily preprocessingLayers() {
  return {{"Normalization", normalization, Masking::Kept}, {"Rescaling", rescaling, Masking::Kept}};
}

} // namespace mlc::frontend
