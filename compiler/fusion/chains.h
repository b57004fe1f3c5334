// Finds the roots that need only the same rows of each other, and so can be one kernel's stages.
#pragma once

#include "compiler/fusion/tiles.h"

namespace mlc {

/// Either several roots with the tile that they run on, or any single op that is not inlined.
struct Chain {
  llvm::SmallVector<mlir::Operation *> ops;
  nn::Shape tile;
};

/// Covers the roots and opaque ops of `block`, in an order in which they can run.
std::vector<Chain> formChains(mlir::Block &block, const StoragePlan &storage, Worker worker);

} // namespace mlc
