#include "compiler/frontend/layers/layers.h"
#include "compiler/frontend/layers/masks.h"
#include "compiler/frontend/layers/sequences.h"
#include "compiler/frontend/training/common.h"
#include "compiler/frontend/training/initializers.h"
#include "dialects/nn/ops.h"

namespace mlc::frontend {
namespace {

/// Over all axes but `axes`, and only over the steps that the mask keeps, if there is one.
nn::Moments batchMoments(Tensor x, Tensor mask, const nn::Axes &axes) {
  nn::Axes others = nn::otherAxes(x.rank(), axes);
  if (!mask)
    return nn::moments(x, others);
  Tensor kept = spreadMask(mask, x.shape());
  Tensor count = nn::sum(nn::toFloat(kept), others) + kKerasEpsilon;
  Tensor mean = nn::sum(nn::select(kept, x, 0), others) / count;
  Tensor deviations = nn::select(kept, x - nn::broadcast(mean, x.shape(), axes), 0);
  return {mean, nn::sum(nn::square(deviations), others) / count};
}

/// Subtracting the batch's mean cancels a bias, whose gradient is therefore zero. Computed, it
/// would be a sum of rounding errors over the whole of `x`.
Tensor ignoreBias(Tensor x, int64_t axis) {
  auto sum = x.value().getDefiningOp<nn::AddOp>();
  auto bias = sum ? sum.getRhs().getDefiningOp<nn::BroadcastOp>() : nullptr;
  if (!bias || bias.getAxes() != llvm::ArrayRef(axis))
    return x;
  Tensor fixed = nn::stopGradient({x.builder(), bias.getInput()});
  Tensor biased = Tensor(x.builder(), sum.getLhs()) + nn::broadcast(fixed, x.shape(), {axis});
  biased.value().setLoc(sum.getLoc()); // It is still the work of the layer before.
  return biased;
}

/// A weight that is not trained, but follows the batches.
class MovingAverage {
public:
  MovingAverage(LayerCall &call, WeightSpec spec, double momentum)
      : call(call), name(spec.name), momentum(momentum) {
    spec.trainable = false;
    value = call.weight(spec);
  }

  void add(Tensor sample) {
    Tensor kept = value * momentum;
    value = kept + sample * (1 - momentum);
    call.update(name, value);
  }

  /// As `add` would, for one row of `samples` after the other.
  void addEach(Tensor samples) {
    auto count = static_cast<double>(samples.dim(0));
    Tensor index = nn::iota(call.builder(), samples.shape(), 0, samples.elementType());
    Tensor shares = nn::pow(momentum, count - 1 - index) * (1 - momentum);
    Tensor kept = value * std::pow(momentum, count);
    value = kept + nn::sum(samples * shares, {0});
    call.update(name, value);
  }

  Tensor value;

private:
  LayerCall &call;
  llvm::StringRef name;
  double momentum;
};

/// A scale and an offset for each channel. Null ones are 1 and 0.
struct Affine {
  Tensor gamma, beta;
};

/// Batch renormalization (Ioffe, 2017), which corrects a batch's statistics towards moving ones.
class Renormalization {
public:
  Renormalization(LayerCall &call, const nn::Shape &shape, double momentum, double epsilon)
      : call(call), epsilon(epsilon),
        movingStddev(call, stddevSpec("moving_stddev", shape), momentum),
        mean(call, {"renorm_mean", shape, "Zeros", "moving_mean"}, ownMomentum()),
        stddev(call, stddevSpec("renorm_stddev", shape), ownMomentum()) {
    Settings clipping = call.settings.dictionary("renorm_clipping");
    lowestRatio = clipping.number("rmin", 0, kNotNegative);
    highestRatio = clipping.number("rmax", INFINITY, {lowestRatio, INFINITY, "at least 'rmin'"});
    largestShift = clipping.number("dmax", INFINITY, kUpperBound);
    clipping.finish();
  }

  /// Returns `affine` with the correction, and moves all statistics but the moving mean.
  Affine step(const nn::Moments &batch, const Affine &affine) {
    Tensor batchStddev = nn::sqrt(batch.variance + epsilon);
    Tensor unit = nn::maximum(stddev.value, std::sqrt(epsilon));
    Tensor ratio = nn::stopGradient(nn::clip(batchStddev / unit, lowestRatio, highestRatio));
    Tensor shift =
        nn::stopGradient(nn::clip((batch.mean - mean.value) / unit, -largestShift, largestShift));
    mean.add(batch.mean);
    stddev.add(batchStddev);
    movingStddev.add(batchStddev);
    call.update("moving_variance", nn::relu(nn::square(movingStddev.value) - epsilon));

    if (affine.gamma) {
      ratio = ratio * affine.gamma;
      shift = shift * affine.gamma;
    }
    return {ratio, affine.beta ? shift + affine.beta : shift};
  }

private:
  double ownMomentum() const { return call.settings.number("renorm_momentum", 0.99, kFraction); }

  WeightSpec stddevSpec(llvm::StringRef name, const nn::Shape &shape) const {
    Initializer variance =
        makeInitializer(call.settings.child("moving_variance_initializer", "Ones"), shape);
    return {.name = name, .shape = shape, .initializer = [variance](Tensor key) {
              return nn::sqrt(variance(key));
            }};
  }

  LayerCall &call;
  double epsilon;
  MovingAverage movingStddev, mean, stddev;
  double lowestRatio = 0, highestRatio = 0, largestShift = 0;
};

/// Within TimeDistributed, Keras calls the layer once for each step. Returns `moments` as
/// [time, channels].
Tensor normalizeEachStep(LayerCall &call, Tensor x, int64_t axis, const Affine &affine,
                         double epsilon, nn::Moments &moments) {
  int64_t steps = call.forwardPass().foldedSteps;
  if (x.dim(0) % steps != 0)
    call.failOnInputs("is within TimeDistributed, so it needs the batch as its first axis");
  Tensor sequence = unfoldTime(x, steps), mask = call.mask();
  nn::Axes own{1, axis + 1};
  moments = batchMoments(sequence, mask ? unfoldTime(mask, steps) : mask, own);
  Tensor scale = nn::rsqrt(moments.variance + epsilon);
  Tensor centered = sequence - nn::broadcast(moments.mean, sequence.shape(), own);
  Tensor y = foldTime(
      centered * nn::broadcast(affine.gamma ? affine.gamma * scale : scale, sequence.shape(), own));
  return affine.beta ? y + nn::broadcast(affine.beta, y.shape(), {axis}) : y;
}

LayerValues batchNormalization(LayerCall &call) {
  Tensor x = call.input(2);
  int64_t axis = call.settings.axis("axis", x.rank());
  double momentum = call.settings.number("momentum", 0.99, kFraction);
  double epsilon = call.settings.number("epsilon", 1e-3, kNotNegative);
  // Statistics always cover the whole batch. The other two matter only with `renorm`.
  call.settings.ignore({"synchronized", "renorm_momentum", "renorm_clipping"});

  nn::Shape shape{x.dim(axis)};
  Affine affine{call.weightIf("scale", {"gamma", shape, "Ones"}),
                call.weightIf("center", {"beta", shape, "Zeros"})};
  MovingAverage movingMean(call, {"moving_mean", shape, "Zeros"}, momentum);
  MovingAverage movingVariance(call, {"moving_variance", shape, "Ones"}, momentum);
  std::optional<Renormalization> renormalization;
  if (call.settings.flag("renorm", false))
    renormalization.emplace(call, shape, momentum, epsilon);

  Tensor mask = call.settings.flag("keras2>ignores_mask", false) ? Tensor() : call.mask();
  nn::Moments moments{movingMean.value, movingVariance.value};
  bool usesBatch = call.isTraining() && call.isTrainable();
  if (usesBatch && call.forwardPass().foldedSteps > 1) {
    if (renormalization)
      call.settings.fail("sets 'renorm', which mlc does not support within TimeDistributed");
    Tensor y = normalizeEachStep(call, x, axis, affine, epsilon, moments);
    movingMean.addEach(moments.mean);
    movingVariance.addEach(moments.variance);
    return {y};
  }
  if (usesBatch) {
    if (!mask)
      x = ignoreBias(x, axis);
    moments = batchMoments(x, mask, {axis});
    movingMean.add(moments.mean);
    if (renormalization)
      affine = renormalization->step(moments, affine);
    else
      movingVariance.add(moments.variance);
  }
  Tensor scale = nn::rsqrt(moments.variance + epsilon);
  if (affine.gamma)
    scale = affine.gamma * scale;
  return {nn::normalize(x, moments.mean, scale, affine.beta ? affine.beta : nn::fillLike(scale, 0),
                        axis)};
}

} // namespace

LayerFamily batchNormalizationLayers() {
  return {{"BatchNormalization", batchNormalization, Masking::Kept}};
}

} // namespace mlc::frontend
