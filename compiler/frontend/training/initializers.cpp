#include "compiler/frontend/training/initializers.h"

#include "compiler/frontend/training/common.h"
#include "compiler/frontend/training/fourier.h"
#include "compiler/frontend/training/random.h"

namespace mlc::frontend {
namespace {

using nn::Shape;

Initializer zeros(Settings &, const Shape &shape) { return constantInitializer(shape, 0); }
Initializer ones(Settings &, const Shape &shape) { return constantInitializer(shape, 1); }

Initializer constant(Settings &settings, const Shape &shape) {
  Settings::Array array = settings.array("value", shape);
  return [=](Tensor key) {
    return nn::broadcastTo(nn::constant(key.builder(), array.shape, array.values), shape);
  };
}

Initializer identity(Settings &settings, const Shape &shape) {
  if (shape.size() != 2)
    settings.fail("needs a matrix, but the weight's shape is " + nn::toString(shape));
  return [=, gain = settings.number("gain", 1)](Tensor key) {
    Tensor row = nn::iota(key.builder(), shape, 0), column = nn::iota(key.builder(), shape, 1);
    return nn::select(nn::equal(row, column), gain, 0);
  };
}

Initializer orthogonal(Settings &settings, const Shape &shape) {
  if (shape.size() < 2)
    settings.fail("needs at least two axes, but the weight's shape is " + nn::toString(shape));
  return [=, gain = settings.number("gain", 1)](Tensor key) {
    int64_t columns = shape.back(), rows = nn::elementCount(shape) / columns;
    return nn::reshape(randomOrthogonal(key, rows, columns) * gain, shape);
  };
}

using Distribution = Tensor (*)(Tensor key, nn::ShapeRef shape);

Initializer scaled(Distribution draw, const Shape &shape, double offset, double scale) {
  return [=](Tensor key) { return draw(key, shape) * scale + offset; };
}

Initializer randomUniform(Settings &settings, const Shape &shape) {
  double low = settings.number("minval", -0.05), high = settings.number("maxval", 0.05);
  return scaled(nn::uniform, shape, low, high - low);
}

template <Distribution draw>
Initializer normal(Settings &settings, const Shape &shape) {
  return scaled(draw, shape, settings.number("mean", 0), settings.number("stddev", 0.05));
}

/// How many inputs a unit has, and to how many units an input goes.
struct Fans {
  double in, out;
};

Fans readFans(Settings &settings, const Shape &shape, std::optional<FanAxes> axes) {
  FanAxes own{readAxes(settings, "input_axes", std::ssize(shape)),
              readAxes(settings, "output_axes", std::ssize(shape))};
  if (settings.has("input_axes") && settings.has("output_axes"))
    axes = own;
  auto elements = static_cast<double>(nn::elementCount(shape));
  auto countOutside = [&](const nn::Axes &some) {
    return static_cast<double>(nn::elementCount(nn::dropAxes(shape, some)));
  };
  if (axes)
    return {elements / countOutside(axes->inputs), elements / countOutside(axes->outputs)};
  if (shape.size() < 2)
    return {elements, elements};
  return {elements / static_cast<double>(shape.back()),
          elements / static_cast<double>(shape[shape.size() - 2])};
}

/// The variance is `scale` over one of the fans, or over their mean.
Initializer scaleVariance(const Shape &shape, Fans fans, double scale, llvm::StringRef mode,
                          llvm::StringRef distribution) {
  constexpr double kTruncatedDeviation = 0.87962566103423978;
  double fan = mode == "fan_in" ? fans.in : mode == "fan_out" ? fans.out : (fans.in + fans.out) / 2;
  double deviation = std::sqrt(scale / fan), limit = std::sqrt(3) * deviation;
  if (distribution == "uniform")
    return scaled(nn::uniform, shape, -limit, 2 * limit);
  if (distribution == "untruncated_normal")
    return scaled(standardNormal, shape, 0, deviation);
  return scaled(truncatedNormal, shape, 0, deviation / kTruncatedDeviation);
}

Initializer varianceScaling(Settings &settings, const Shape &shape, Fans fans) {
  return scaleVariance(shape, fans, settings.number("scale", 1, kPositive),
                       settings.choice("mode", {"fan_in", "fan_out", "fan_avg"}),
                       settings.choice("distribution", {"truncated_normal", "normal",
                                                        "untruncated_normal", "uniform"}));
}

struct Entry {
  llvm::StringRef name, alias;
  Initializer (*make)(Settings &, const Shape &);
  /// Stands in for `make`.
  std::function<Initializer(Settings &, const Shape &, Fans)> makeForFans;
};

Entry preset(llvm::StringRef name, double scale, const char *mode, const char *distribution) {
  return {name, name, nullptr, [=](Settings &, const Shape &shape, Fans fans) {
            return scaleVariance(shape, fans, scale, mode, distribution);
          }};
}

const Entry &findEntry(const Settings &settings) {
  static const Entry kInitializers[] = {
      {"Zeros", "zero", zeros},
      {"Ones", "one", ones},
      {"Constant", "Constant", constant},
      {"Identity", "IdentityInitializer", identity},
      {"Orthogonal", "OrthogonalInitializer", orthogonal},
      {"RandomUniform", "uniform", randomUniform},
      {"RandomNormal", "normal", normal<standardNormal>},
      {"TruncatedNormal", "TruncatedNormal", normal<truncatedNormal>},
      {"STFT", "STFTInitializer", fourierInitializer},
      {"VarianceScaling", "VarianceScaling", nullptr, varianceScaling},
      preset("GlorotUniform", 1, "fan_avg", "uniform"),
      preset("GlorotNormal", 1, "fan_avg", "truncated_normal"),
      preset("HeUniform", 2, "fan_in", "uniform"),
      preset("HeNormal", 2, "fan_in", "truncated_normal"),
      preset("LecunUniform", 1, "fan_in", "uniform"),
      preset("LecunNormal", 1, "fan_in", "truncated_normal"),
  };
  for (const Entry &entry : kInitializers)
    if (sameClass(settings.className(), entry.name) || settings.className() == entry.alias)
      return entry;
  settings.failUnknownClass(kInitializers);
}

} // namespace

Initializer constantInitializer(const Shape &shape, double value) {
  return [=](Tensor key) { return nn::fill(key.builder(), shape, value); };
}

Initializer makeInitializer(Settings settings, const Shape &shape,
                            const std::optional<FanAxes> &fanAxes) {
  const Entry &entry = findEntry(settings);
  Initializer initializer =
      entry.make ? entry.make(settings, shape)
                 : entry.makeForFans(settings, shape, readFans(settings, shape, fanAxes));
  std::optional<int64_t> seed = settings.seed();
  settings.finish();
  if (!seed)
    return initializer;
  return [=](Tensor key) { return initializer(keyForSeed(key.builder(), *seed)); };
}

} // namespace mlc::frontend
