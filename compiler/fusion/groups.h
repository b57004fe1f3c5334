// The second half of fusion: which stored values are computed in one loop.
#pragma once

#include "compiler/fusion/chains.h"

namespace mlc {

/// Either the roots of one kernel, or a single opaque op.
struct Group {
  llvm::SmallVector<mlir::Operation *> ops;
  Reads reads; ///< Of values from outside the group.
  /// If its roots are a chain: the groups that they form among themselves, and their tile.
  std::vector<Group> stages;
  nn::Shape tile;
};

/// Covers the ops of `chains`, in an order in which they can run.
std::vector<Group> formGroups(llvm::ArrayRef<Chain> chains, const StoragePlan &storage);

} // namespace mlc
