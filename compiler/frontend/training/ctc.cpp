// Connectionist temporal classification: the probability of a sequence of labels, summed over all
// ways to spread it over the output's steps. Class 0 is the blank, and pads the labels.
#include "compiler/frontend/layers/activations.h"
#include "compiler/frontend/training/losses.h"

namespace mlc::frontend {
namespace {

/// Stands for the logarithm of 0, which would have no gradient. It is Keras's value.
constexpr double kImpossible = -1e5;

/// Puts a column of `value` in front.
Tensor shiftedRight(Tensor x, double value) {
  return nn::concat({nn::fill(x.builder(), {nn::kBatch, 1}, value), x}, 1);
}

/// `labels` are [batch, steps] and `logits` [batch, steps, classes].
Tensor negativeLogLikelihood(Tensor labels, Tensor logits) {
  nn::Builder &builder = logits.builder();
  int64_t steps = logits.dim(1);
  auto withoutLast = [&](Tensor x) { return nn::slice(x, 1, 0, steps); };
  Tensor logs = nn::logSoftmax(logits, -1), numbers = nn::toFloat(labels);
  Tensor ofLabels = nn::einsum("btc,blc->btl", logs, nn::oneHot(labels, logits.dim(2)));
  ofLabels = nn::moveAxis(ofLabels, 1, 0);
  Tensor ofBlank = nn::moveAxis(nn::slice(logs, 2, 0, 1), 1, 0);
  Tensor isRepeat = nn::equal(numbers, withoutLast(shiftedRight(numbers, 0)));

  // The carries are the log-probabilities of being at the blank before label j, and at label j.
  auto step = [&](const Tensors &carries, const Tensors &slices) -> nn::ScanResult {
    Tensor atBlank = carries[0], atLabel = carries[1];
    Tensor atPrevious = shiftedRight(atLabel, kImpossible);
    Tensor toBlank = logAddExp(atBlank, atPrevious) + slices[0];
    // Only a blank can keep two equal labels apart.
    Tensor direct = nn::select(isRepeat, kImpossible, withoutLast(atPrevious));
    Tensor toLabel = logAddExp(logAddExp(atLabel, withoutLast(atBlank)), direct) + slices[1];
    return {{toBlank, toLabel}, {}};
  };
  Tensor nowhere = nn::fill(builder, {nn::kBatch, steps}, kImpossible);
  Tensors last = nn::scan(builder, steps, {shiftedRight(nowhere, 0), nowhere}, {ofBlank, ofLabels},
                          false, step)
                     .carries;

  Tensor ends = logAddExp(last[0], shiftedRight(last[1], kImpossible));
  Tensor lengths = nn::sum(nn::toFloat(numbers > 0), {1});
  return -nn::sum(ends * nn::oneHot(nn::cast(lengths, labels.elementType()), steps + 1), {1});
}

} // namespace

LossFunction connectionistTemporalClassification(Settings &settings, nn::ShapeRef shape) {
  if (shape.size() != 3 || shape[2] < 2)
    settings.fail("needs an output of shape (batch, steps, classes), but its shape is " +
                  nn::toString(shape));
  checkSize(settings, {shape[1], shape[1]}, 1);
  auto compute = [](Tensor labels, const LayerValue &output) {
    return negativeLogLikelihood(labels, output.tensor);
  };
  return {abi::TargetKind::ClassIds, compute, {1, 2}};
}

} // namespace mlc::frontend
