#pragma once

#include "dialects/nn/tensor.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlc {

/// Reduces the lanes of each vector to a scalar, as a tree of fixed shape. Vectors that are reduced
/// together share their shuffles and additions, so each takes about a third as many.
llvm::SmallVector<mlir::Value> reduceLanes(nn::Builder &builder, mlir::vector::CombiningKind kind,
                                           llvm::ArrayRef<mlir::Value> vectors);

} // namespace mlc
