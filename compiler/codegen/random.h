// Philox4x32-10, from "Parallel random numbers: as easy as 1, 2, 3" (Salmon et al., 2011).
#pragma once

#include "dialects/nn/tensor.h"

namespace mlc {

/// How many neighbouring counters share one run.
inline constexpr int64_t kPhiloxWords = 4;

/// An element of `nn.random`, of that `type`.
mlir::Value emitRandom(nn::Builder &builder, mlir::Value key, mlir::Value counter, mlir::Type type);
/// What `exec.random_word` means, on scalars or on vectors.
mlir::Value expandRandomWord(nn::Builder &builder, mlir::Value key, mlir::Value counter);
/// The same for `count` counters from `first` on, at a quarter of the cost. Both are multiples of
/// `kPhiloxWords`.
mlir::Value expandRandomWords(nn::Builder &builder, mlir::Value key, mlir::Value first,
                              int64_t count);

} // namespace mlc
