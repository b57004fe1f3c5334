#pragma once

#include "mlir/IR/Value.h"

namespace mlc {

/// A power of two, up to `limit`, that `integer` is always a multiple of. LLVM's own analysis gives
/// up after six ops.
int64_t knownDivisor(mlir::Value integer, int64_t limit);

} // namespace mlc
