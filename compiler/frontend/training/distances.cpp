// The losses that measure an error, a margin or an overlap.
#include "compiler/frontend/layers/activations.h"
#include "compiler/frontend/training/losses.h"

#include <numbers>

namespace mlc::frontend {
namespace {

using abi::TargetKind;

/// The mean over the last axis of `measure(target, predicted)`.
template <typename Measure>
LossFunction meanOf(Measure measure) {
  return {TargetKind::Values, [=](Tensor target, const LayerValue &output) {
            return nn::mean(measure(target, output.tensor), {-1});
          }};
}

template <Tensor (*measure)(Tensor target, Tensor predicted)>
LossFunction mean(Settings &, nn::ShapeRef) {
  return meanOf(measure);
}

//===--- Errors -------------------------------------------------------------------------------===//

Tensor squaredError(Tensor target, Tensor predicted) { return nn::square(predicted - target); }
Tensor absoluteError(Tensor target, Tensor predicted) { return nn::abs(predicted - target); }

Tensor percentageError(Tensor target, Tensor predicted) {
  Tensor size = nn::maximum(nn::abs(target), kKerasEpsilon);
  return absoluteError(target, predicted) / size * 100;
}

Tensor squaredLogarithmicError(Tensor target, Tensor predicted) {
  auto logarithm = [](Tensor x) { return nn::log1p(nn::maximum(x, kKerasEpsilon)); };
  Tensor wanted = logarithm(target);
  return squaredError(wanted, logarithm(predicted));
}

Tensor logCosh(Tensor target, Tensor predicted) {
  Tensor error = predicted - target;
  auto [linear, remainder] = softplusTerms(error * -2);
  return error + linear + remainder - std::numbers::ln2;
}

Tensor poisson(Tensor target, Tensor predicted) {
  return predicted - target * nn::log(predicted + kKerasEpsilon);
}

LossFunction huber(Settings &settings, nn::ShapeRef) {
  double delta = settings.number("delta", 1, kNotNegative);
  return meanOf([=](Tensor target, Tensor predicted) {
    Tensor size = absoluteError(target, predicted), capped = nn::minimum(size, delta);
    return capped * (size - capped * 0.5);
  });
}

LossFunction negativeCosine(Settings &settings, nn::ShapeRef shape) {
  int64_t axis = settings.axis("axis", std::ssize(shape));
  auto compute = [=](Tensor target, const LayerValue &output) {
    Tensor wanted = toUnitLength(target, axis);
    return -nn::sum(wanted * toUnitLength(output.tensor, axis), {axis});
  };
  return {TargetKind::Values, compute, {axis}};
}

//===--- Margins ------------------------------------------------------------------------------===//

/// In a batch whose labels are all 0 or 1, the zeros stand for -1.
Tensor hinge(Tensor labels, Tensor predicted) {
  Tensor notZero = nn::notEqual(labels, 0);
  Tensor isOther = nn::logicalAnd(notZero, nn::notEqual(labels, 1));
  Tensor areBits = nn::equal(nn::sum(nn::toFloat(isOther), nn::allAxes(labels)), 0);
  Tensor signs = nn::select(areBits, labels * 2 - 1, labels);
  return nn::maximum(1 - signs * predicted, 0);
}

Tensor squaredHinge(Tensor labels, Tensor predicted) {
  return nn::square(hinge(labels, predicted));
}

LossFunction categoricalHinge(Settings &, nn::ShapeRef shape) {
  return {distributionAlong(std::ssize(shape) - 1, shape),
          [](Tensor target, const LayerValue &output) {
            Tensor right = nn::sum(target * output.tensor, {-1});
            Tensor bestWrong = nn::max((1 - target) * output.tensor, {-1});
            return nn::maximum(bestWrong - right + 1, 0);
          }};
}

//===--- Overlaps -----------------------------------------------------------------------------===//

/// One less the overlap's share of itself, what was `missed` and what was `added`. Without an axis
/// the sums run over the whole batch.
LossFunction overlap(Settings &settings, nn::ShapeRef shape, double missed, double added,
                     double epsilon) {
  nn::Axes axes = readAxes(settings, "axis", std::ssize(shape));
  if (axes.empty())
    axes = nn::otherAxes(std::ssize(shape), {});
  auto compute = [=](Tensor target, const LayerValue &output) {
    Tensor both = nn::sum(target * output.tensor, axes);
    Tensor whole = both + (nn::sum(target, axes) - both) * missed;
    whole = whole + (nn::sum(output.tensor, axes) - both) * added;
    return 1 - both / (whole + epsilon);
  };
  return {TargetKind::Values, compute, axes};
}

LossFunction dice(Settings &settings, nn::ShapeRef shape) {
  return overlap(settings, shape, 0.5, 0.5, kKerasEpsilon / 2);
}

LossFunction tversky(Settings &settings, nn::ShapeRef shape) {
  double alpha = settings.number("alpha", 0.5), beta = settings.number("beta", 0.5);
  return overlap(settings, shape, alpha, beta, kKerasEpsilon);
}

constexpr LossEntry kDistances[] = {
    {"mean_squared_error", "mse", mean<squaredError>},
    {"mean_absolute_error", "mae", mean<absoluteError>},
    {"mean_absolute_percentage_error", "mape", mean<percentageError>},
    {"mean_squared_logarithmic_error", "msle", mean<squaredLogarithmicError>},
    {"huber", "huber_loss", huber},
    {"log_cosh", nullptr, mean<logCosh>},
    {"poisson", nullptr, mean<poisson>},
    {"cosine_similarity", nullptr, negativeCosine},
    {"hinge", nullptr, mean<hinge>},
    {"squared_hinge", nullptr, mean<squaredHinge>},
    {"categorical_hinge", nullptr, categoricalHinge},
    {"dice", nullptr, dice},
    {"tversky", nullptr, tversky},
};

} // namespace

llvm::ArrayRef<LossEntry> distanceTable() { return kDistances; }

} // namespace mlc::frontend
