// Chooses the loops, tiles and tasks with which a CPU runs one `linalg.generic`.
#pragma once

#include "compiler/codegen/cpu/target.h"
#include "compiler/codegen/loops.h"

namespace mlc {

/// Of its loops, the parallel ones come before the reducing ones.
struct Tiling : VectorLoops {
  /// A parallel loop that is unrolled so that its iterations share loads.
  std::optional<size_t> rowLoop;
  /// Whether the vector loop runs inside the reducing ones, as streaming.h describes.
  bool streams = false;
  /// Each combination of tiles of this many outermost loops is a task.
  size_t taskLoops = 0;
  int64_t tasks = 1;
  /// The loads from rows that data selects, which no processor can foresee, each with the loop that
  /// moves on to the next row.
  llvm::SmallVector<std::pair<mlir::tensor::ExtractOp, size_t>> lookups;
};

/// Whether the body tells the even iterations of `loop` from the odd ones, as the transpose of a
/// window with stride 2 does. Most of its terms vanish once it is known which is which.
bool alternates(mlir::linalg::GenericOp op, const Loop &loop);

Tiling chooseTiling(mlir::linalg::GenericOp op, const VectorUnit &unit);

} // namespace mlc
