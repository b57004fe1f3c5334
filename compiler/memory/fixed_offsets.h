#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace mlc {

/// The offsets of what outlives a call.
struct FixedOffsets {
  FixedOffsets(mlir::ModuleOp module, int64_t alignment);

  int64_t alignment; ///< Of these, and of all tensors in the arena.
  llvm::DenseMap<mlir::StringAttr, int64_t> variables;
  llvm::DenseMap<mlir::Attribute, int64_t> constants;
  int64_t stateBytes = 0;
  llvm::SmallVector<int8_t> constantBytes;
};

} // namespace mlc
