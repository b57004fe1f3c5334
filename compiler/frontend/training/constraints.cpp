#include "compiler/frontend/training/constraints.h"

#include "compiler/frontend/training/common.h"

namespace mlc::frontend {
namespace {

using nn::Tensor;

/// Gives each vector along the setting `axis` the length that `wanted` makes of its own.
template <typename Wanted>
Constraint rescale(Settings &settings, nn::ShapeRef shape, Wanted wanted) {
  nn::Axes axes = readAxes(settings, "axis", std::ssize(shape));
  if (settings.isNone("axis"))
    axes = nn::otherAxes(std::ssize(shape), {});
  else if (axes.empty() && !shape.empty())
    axes = {0};
  return [=](Tensor weight) {
    Tensor norms = nn::sqrt(nn::sum(nn::square(weight), axes, /*keepDims=*/true));
    Tensor divisor = norms + kKerasEpsilon;
    return weight * (wanted(norms) / divisor);
  };
}

Constraint maxNorm(Settings &settings, nn::ShapeRef shape) {
  double most = settings.number("max_value", 2, kUpperBound);
  return rescale(settings, shape, [=](Tensor norms) { return nn::minimum(norms, most); });
}

Constraint minMaxNorm(Settings &settings, nn::ShapeRef shape) {
  double least = settings.number("min_value", 0);
  double most = settings.number("max_value", 1, kUpperBound), rate = settings.number("rate", 1);
  if (least > most)
    settings.expected("min_value", "at most 'max_value'");
  return rescale(settings, shape, [=](Tensor norms) {
    Tensor kept = norms * (1 - rate);
    return nn::clip(norms, least, most) * rate + kept;
  });
}

Constraint unitNorm(Settings &settings, nn::ShapeRef shape) {
  return rescale(settings, shape, [](Tensor) { return 1.0; });
}

Constraint nonNegative(Settings &, nn::ShapeRef) { return nn::relu; }

struct Entry {
  const char *name;
  Constraint (*make)(Settings &, nn::ShapeRef);
};

constexpr Entry kConstraints[] = {{"MaxNorm", maxNorm},
                                  {"MinMaxNorm", minMaxNorm},
                                  {"NonNeg", nonNegative},
                                  {"UnitNorm", unitNorm}};

} // namespace

Constraint readConstraint(Settings &owner, llvm::StringRef key, nn::ShapeRef shape) {
  owner.ignore({key});
  if (!owner.has(key))
    return {};
  Settings settings = owner.child(key, "");
  const Entry *entry = findClass(kConstraints, settings.className());
  if (!entry)
    settings.failUnknownClass(kConstraints);
  Constraint constraint = entry->make(settings, shape);
  settings.finish();
  return constraint;
}

} // namespace mlc::frontend
