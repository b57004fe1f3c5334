// Turns a group into a kernel.
#pragma once

#include "compiler/fusion/groups.h"

namespace mlc {

struct Outlined {
  mlir::func::FuncOp kernel;              ///< In no module yet. Null if nothing is needed.
  llvm::SmallVector<mlir::Value> results; ///< The values that it returns.
};

/// The kernel takes the group's reads, and returns those of its values that are `needed`. Between
/// stages it keeps up to `localBytes` for a tile, and returns what does not fit.
Outlined outline(const Group &group, const llvm::DenseSet<mlir::Value> &needed,
                 const StoragePlan &storage, int64_t localBytes);

} // namespace mlc
