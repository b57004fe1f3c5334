// The half of `--pad-batch` that keeps the invalid rows of a short batch out of every result.
#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlc {

/// Expects a symbolic batch. The i32 scalar `validRows` counts those of the global batch, and a
/// replica has room for `rows`.
void maskInvalidRows(mlir::func::FuncOp function, mlir::Value validRows, int64_t rows);

} // namespace mlc
