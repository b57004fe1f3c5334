#pragma once

#include "mlir/IR/Operation.h"

namespace mlc {

/// If `op` is the error function in f32, replaces it with one quotient of polynomials, which is
/// within 4 ulps. Upstream's has three intervals, and selects each coefficient.
void expandErf(mlir::Operation *op);

} // namespace mlc
