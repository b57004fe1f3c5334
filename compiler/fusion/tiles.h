// Whether roots are worth running a few rows at a time, and how many.
#pragma once

#include "compiler/fusion/storage.h"
#include "dialects/nn/shape.h"

namespace mlc {

/// What runs one tile.
enum class Worker : uint8_t { Core, Block };

/// Roots whose results all begin with the axes `rows`.
struct RowWork {
  llvm::ArrayRef<mlir::Operation *> roots;
  nn::ShapeRef rows;
};

/// Of the loops that compute a root.
int64_t iterationsOf(mlir::Operation *root);
/// Whether a single row is little enough for one worker.
bool fitsWorker(const RowWork &work, Worker worker);
/// Whether one kernel would be faster than one for each stage.
bool isWorthStaging(const RowWork &work, Worker worker, const StoragePlan &storage);
/// Ones, then a part of one axis, then whole axes. So a tile is contiguous in each result.
nn::Shape chooseTile(const RowWork &work, Worker worker);
/// What a worker may keep of the values that only pass between stages.
int64_t localBytesOf(Worker worker);

} // namespace mlc
