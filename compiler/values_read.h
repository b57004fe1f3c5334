#pragma once

#include "mlir/IR/Operation.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlc {

/// The operands of `op`, and all that its body takes from around it, each once.
inline llvm::SmallVector<mlir::Value> valuesReadBy(mlir::Operation *op) {
  llvm::SetVector<mlir::Value> values(llvm::from_range, op->getOperands());
  mlir::getUsedValuesDefinedAbove(op->getRegions(), values);
  return llvm::SmallVector<mlir::Value>(values.getArrayRef());
}

} // namespace mlc
