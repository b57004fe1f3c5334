// Where a value lies between calls, or between the iterations of a loop.
#pragma once

#include "mlir/IR/Operation.h"

namespace mlc {

/// Stands for a variable or a carry, whose next value is best written over the one before.
using Home = const void *;

/// Null if `value` lies in none.
Home homeOf(mlir::Value value);
/// The homes that the results of `op` are bound for.
llvm::SmallVector<Home> destinationsOf(mlir::Operation *op);

} // namespace mlc
