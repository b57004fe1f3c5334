// Intersection over union, averaged over classes.
#include "compiler/frontend/training/metrics.h"

namespace mlc::frontend {
namespace {

/// Gives the f32 class number of each element of a target or an output.
using Classify = std::function<Tensor(Tensor)>;

Tensor truncated(Tensor x) { return nn::toFloat(nn::toInteger(x)); }

/// Those of the classes that the mean runs over; empty for all.
Settings::Integers readTargetClasses(Settings &settings, int64_t classes, bool isRequired) {
  Settings::Integers ids = settings.integers("target_class_ids", 0);
  if ((isRequired && ids.empty()) || llvm::any_of(ids, [&](int64_t id) { return id >= classes; }))
    settings.expected("target_class_ids", llvm::formatv("classes from 0 to {0}", classes - 1));
  return ids;
}

/// Classes that neither the targets nor the predictions have are left out of the mean.
Tensor meanRatio(Tensor both, Tensor either, const Settings::Integers &ids) {
  Tensor isPresent = either > 1e-9, counts = nn::toFloat(isPresent);
  if (!ids.empty()) {
    std::vector<float> mentions(both.dim(0));
    for (int64_t id : ids)
      ++mentions[id];
    counts = counts * nn::constant(both.builder(), both.shape(), mentions);
  }
  Tensor ratios = nn::select(isPresent, both / (either + kKerasEpsilon), 0);
  Tensor total = nn::sum(ratios * counts, {0});
  return total / (nn::sum(counts, {0}) + kKerasEpsilon);
}

Tallier overlapOf(Settings &settings, int64_t classes, const Settings::Integers &ids,
                  std::optional<int64_t> ignored, const Classify &actualIn,
                  const Classify &predictedIn) {
  // By default Keras counts in integers, and so cuts off the fractions of weights.
  bool isWhole = settings.choiceOrNone("dtype", {"int32", "int64", "int", "float32"}) != "float32";
  return [=](Tensor target, const LayerValue &output, Tensor weights) {
    Tensor actual = actualIn(target), predicted = predictedIn(output.tensor);
    auto isClass = [&](Tensor x) {
      Tensor isHighEnough = isWhole ? x > -1 : x >= 0;
      return nn::logicalAnd(isHighEnough, x < static_cast<double>(classes));
    };
    Tensor counts = isClass(actual);
    counts = nn::logicalAnd(counts, isClass(predicted));
    if (ignored)
      counts = nn::logicalAnd(counts, nn::notEqual(actual, static_cast<double>(*ignored)));
    Tensor weight = weigh(nn::toFloat(counts), weights && isWhole ? truncated(weights) : weights);

    auto indicator = [&](Tensor x) { return nn::oneHot(nn::toInteger(x), classes); };
    auto count = [&](Tensor x) { return nn::sum(weigh(x, weight), nn::allAxes(weight)); };
    Tensor isActual = indicator(actual), isPredicted = indicator(predicted);
    return Tally{
        {{"intersection", count(isActual * isPredicted)},
         {"union", count(nn::maximum(isActual, isPredicted))}},
        [=](const Tensors &totals, Tensor) { return meanRatio(totals[0], totals[1], ids); }};
  };
}

MetricFunction binary(Settings &settings, nn::ShapeRef) {
  double threshold = settings.number("threshold", 0.5);
  return {overlapOf(settings, 2, readTargetClasses(settings, 2, false), std::nullopt,
                    std::identity(),
                    [=](Tensor scores) { return nn::toFloat(scores >= threshold); })};
}

/// A sparse target or output holds class numbers, and any other a score for each class.
template <bool isOneHot, bool namesClasses>
MetricFunction ofClasses(Settings &settings, nn::ShapeRef shape) {
  int64_t classes = settings.count("num_classes");
  if (classes > kMaxOverlapClasses)
    settings.expected("num_classes", llvm::formatv("at most {0}", kMaxOverlapClasses));
  int64_t axis = settings.axis("axis", std::ssize(shape));
  bool isTargetSparse = !isOneHot && settings.flag("sparse_y_true", true);
  bool isOutputSparse = settings.flag("sparse_y_pred", !isOneHot);
  if (isOutputSparse && !isTargetSparse)
    settings.expected("sparse_y_pred", "false, since the targets have the output's shape");
  bool takesClassIds = isTargetSparse && !isOutputSparse;
  if (takesClassIds && axis + 1 != std::ssize(shape))
    settings.expected("axis", "the last axis");
  auto classify = [=](bool isSparse) -> Classify {
    return [=](Tensor x) { return nn::toFloat(isSparse ? x : nn::argmax(x, axis)); };
  };
  Settings::Integers ids;
  if (namesClasses)
    ids = readTargetClasses(settings, classes, true);
  return {overlapOf(settings, classes, ids, readIgnoredClass(settings), classify(isTargetSparse),
                    classify(isOutputSparse)),
          takesClassIds};
}

constexpr MetricEntry kIntersections[] = {
    {"IoU", ofClasses<false, true>, "io_u", true},
    {"MeanIoU", ofClasses<false, false>, "mean_io_u", true},
    {"OneHotIoU", ofClasses<true, true>, "one_hot_io_u", true},
    {"OneHotMeanIoU", ofClasses<true, false>, "one_hot_mean_io_u", true},
    {"BinaryIoU", binary, "binary_io_u", true},
};

} // namespace

llvm::ArrayRef<MetricEntry> intersectionTable() { return kIntersections; }

} // namespace mlc::frontend
