// What the tables of losses, metrics, optimizers and the like share.
#pragma once

#include "compiler/frontend/read/settings.h"
#include "dialects/nn/tensor.h"

namespace mlc::frontend {

/// What Keras adds to a divisor, and how far it keeps probabilities from 0 and 1.
inline constexpr double kKerasEpsilon = 1e-7;

inline constexpr Range kPositiveFraction{FLT_MIN, 1, "a number above 0, up to 1"};
inline constexpr Range kNotPositive{-FLT_MAX, 0, "a finite number that is not positive"};

/// The entry whose `name` is a spelling of `className`, or null.
template <typename Table>
auto *findClass(const Table &table, llvm::StringRef className) {
  auto found =
      llvm::find_if(table, [&](const auto &entry) { return sameClass(className, entry.name); });
  return found == std::end(table) ? nullptr : &*found;
}

/// A class that Keras has and mlc lacks.
struct MissingClass {
  const char *name, *reason;
};

/// Neither is set for a class that mlc has never heard of.
struct Support {
  bool isSupported = false;
  std::string reasonAgainst;
};

Support supportOf(llvm::StringRef className, bool isSupported,
                  llvm::ArrayRef<MissingClass> missing);
void refuseIfMissing(const Settings &settings, llvm::StringRef className,
                     llvm::ArrayRef<MissingClass> missing);

double requiredNumber(Settings &settings, llvm::StringRef key, const Range &range);
/// Different axes of a tensor of `rank`, counted from 0. Empty if there are none under `key`.
nn::Axes readAxes(Settings &settings, llvm::StringRef key, int64_t rank);

/// 0 where the denominator is 0.
nn::Tensor divideOrZero(nn::Tensor numerator, nn::Tensor denominator);
/// Of one or more terms.
nn::Tensor sumOf(llvm::ArrayRef<nn::Tensor> terms);
nn::Tensor squaredNorm(nn::Tensor x);
/// Spares the common exponents the cost of `pow`.
nn::Tensor power(nn::Tensor x, double exponent);
/// Divides `x` by its Euclidean length over `axes`, or by `shortest` if that is more.
nn::Tensor toUnitLength(nn::Tensor x, nn::ShapeRef axes, double shortest = kKerasEpsilon);

} // namespace mlc::frontend
