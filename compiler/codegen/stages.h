// Runs the stages of a kernel on one tile. Each back end writes a stage as it would a whole kernel,
// but with shorter loops, and from the tile's origin on.
#pragma once

#include "compiler/codegen/lanes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlc {

/// One `linalg.generic` with its memory: that of a whole kernel, or of a stage.
struct Nest {
  mlir::linalg::GenericOp op;
  llvm::SmallVector<mlir::Value> buffers; ///< For each of `VectorKernel::tensors`.
  TileOrigin origin = TileOrigin();
};

/// Whether `--lower-to-linalg` has been over the kernel.
bool isLowered(mlir::func::FuncOp kernel);
/// What that pass left in the body of a kernel or of a stage.
inline mlir::linalg::GenericOp genericIn(mlir::Region &body) {
  return *body.getOps<mlir::linalg::GenericOp>().begin();
}

class Stages {
public:
  /// The kernel's body must outlive this, though it may be taken out of the kernel.
  explicit Stages(mlir::func::FuncOp kernel);

  int64_t tileCount() const;
  /// `buffers` are those of the kernel's arguments, then of its results. `allocate` gives memory
  /// for one tile of any other value, whose tensor type it is told.
  void emitTile(nn::Builder &builder, mlir::Value number, mlir::ValueRange buffers,
                llvm::function_ref<mlir::Value(mlir::Type)> allocate,
                llvm::function_ref<void(const Nest &)> emitStage) const;

private:
  mlir::Block &body;
  nn::Shape tile, rows;
};

} // namespace mlc
