// The functions for which upstream's approximations are too slow or too coarse.
#pragma once

#include "mlir/IR/Operation.h"

namespace mlc {

/// If `op` is the error function in f32, replaces it with one quotient of polynomials, which is
/// within 4 ulps. Upstream's has three intervals, and selects each coefficient.
void expandErf(mlir::Operation *op);
/// Likewise a sine or a cosine. Upstream's reduces its argument in f32, which loses digits from
/// |x| = 16 on. In f64 they last to 2^30.
void expandSine(mlir::Operation *op);

} // namespace mlc
