#include "compiler/frontend/training/common.h"

namespace mlc::frontend {

using nn::Tensor;

Support supportOf(llvm::StringRef className, bool isSupported,
                  llvm::ArrayRef<MissingClass> missing) {
  const MissingClass *entry = findClass(missing, className);
  return {isSupported, entry ? entry->reason : ""};
}

void refuseIfMissing(const Settings &settings, llvm::StringRef className,
                     llvm::ArrayRef<MissingClass> missing) {
  if (const MissingClass *entry = findClass(missing, className))
    settings.fail(llvm::Twine("is not supported: ") + entry->reason);
}

double requiredNumber(Settings &settings, llvm::StringRef key, const Range &range) {
  if (!settings.has(key))
    settings.expected(key, range.text);
  return settings.number(key, 0, range);
}

nn::Axes readAxes(Settings &settings, llvm::StringRef key, int64_t rank) {
  nn::Axes axes;
  for (int64_t given : settings.integers(key, -kMaxLength)) {
    int64_t axis = given < 0 ? given + rank : given;
    if (axis < 0 || axis >= rank || llvm::is_contained(axes, axis))
      settings.expected(key, "different ones of " + std::to_string(rank) + " axes");
    axes.push_back(axis);
  }
  return axes;
}

Tensor divideOrZero(Tensor numerator, Tensor denominator) {
  // Dividing by infinity, unlike selecting afterwards, also keeps the gradient at 0.
  return numerator / nn::select(nn::equal(denominator, 0), INFINITY, denominator);
}

Tensor sumOf(llvm::ArrayRef<Tensor> terms) {
  Tensor total = terms.front();
  for (Tensor term : terms.drop_front())
    total = total + term;
  return total;
}

Tensor power(Tensor x, double exponent) {
  return exponent == 0.5 ? nn::sqrt(x) : exponent == 2 ? nn::square(x) : nn::pow(x, exponent);
}

Tensor squaredNorm(Tensor x) { return nn::sum(nn::square(x), nn::allAxes(x)); }

Tensor toUnitLength(Tensor x, nn::ShapeRef axes, double shortest) {
  Tensor squares = nn::sum(nn::square(x), axes, /*keepDims=*/true);
  return x * nn::rsqrt(nn::maximum(squares, shortest * shortest));
}

} // namespace mlc::frontend
