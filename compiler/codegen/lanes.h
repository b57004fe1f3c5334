// Runs the body of a `linalg.generic` for one vector of iterations.
#pragma once

#include "compiler/codegen/loops.h"
#include "dialects/nn/tensor.h"

namespace mlir::scf {
class IfOp;
} // namespace mlir::scf

namespace mlc {

/// Where the tile that a stage works on begins. What is missing or null is 0.
struct TileOrigin {
  llvm::DenseMap<uint64_t, mlir::Value> loops;    ///< By dimension.
  llvm::DenseMap<unsigned, mlir::Value> operands; ///< The position in each one's buffer, by number.
  /// For each tensor whose buffer holds only that tile, the position of the tile in the tensor.
  llvm::DenseMap<mlir::Value, mlir::Value> firstElements;
  /// The same for the other tensors that have the tile's rows. Other tiles may be writing the rest.
  llvm::DenseMap<mlir::Value, mlir::Value> ownElements;
};

/// What all the vectors of a kernel have in common.
struct VectorKernel {
  VectorKernel(mlir::linalg::GenericOp op, const VectorLoops &nest);

  /// The tensors that the kernel has buffers for: its arguments, then the op's initial values.
  llvm::SmallVector<mlir::Value> tensors() const;
  /// Gives each of them its buffer.
  void bind(mlir::ValueRange memory, const TileOrigin &tile);
  /// A vector of what reduced result `index` starts from.
  mlir::Value identity(nn::Builder &builder, unsigned index) const;

  mlir::linalg::GenericOp op;
  const VectorLoops &nest;
  Strides strides;                                  ///< Along the vector loop.
  llvm::DenseMap<mlir::Value, mlir::Value> buffers; ///< For each of `tensors`.
  TileOrigin origin;
  /// The numbers of the results that are reductions, and of those with an element for each
  /// iteration.
  llvm::SmallVector<unsigned> reduced, mapped;
};

/// The buffer that holds a tensor of that type.
mlir::MemRefType flatBuffer(mlir::Type tensor, mlir::Attribute memorySpace = {});

class LaneEmitter {
public:
  /// The first lane is at iteration `starts[i] + offsets[i]` of loop i. Only the first `active`
  /// lanes touch memory.
  LaneEmitter(nn::Builder &builder, const VectorKernel &kernel, llvm::ArrayRef<mlir::Value> starts,
              llvm::ArrayRef<int64_t> offsets, int64_t active);

  /// The vector that the body yields for result `index`.
  mlir::Value compute(unsigned index);
  /// Gives the body the vector that result `index` has been reduced to so far.
  void setRunning(unsigned index, mlir::Value vector);
  /// Stores a vector, or the scalar that all lanes were reduced to, in result `index`.
  void store(unsigned index, mlir::Value value);
  /// Asks the cache for what `extract` loads, even if that is outside its tensor.
  void prefetch(mlir::tensor::ExtractOp extract);
  /// `onActive` in the active lanes, and `onIdle` in the others.
  mlir::Value blend(mlir::Value onActive, mlir::Value onIdle);

private:
  /// Where in a buffer the lanes are: at `first` and then `stride` apart, or else at `positions`.
  struct Address {
    mlir::Value buffer, first;
    Stride stride;
    mlir::Value positions;
  };

  /// The value in the first lane.
  mlir::Value scalarOf(mlir::Value value);
  mlir::Value vectorOf(mlir::Value value);
  mlir::Value computeScalar(mlir::Value value);
  mlir::Value computeVector(mlir::Value value);
  mlir::Value randomWords(mlir::Value key, mlir::Value counter);
  mlir::Value cloneOn(mlir::Operation *op, mlir::Type type,
                      llvm::function_ref<mlir::Value(mlir::Value)> convert);

  Address addressOf(mlir::OpOperand &operand);
  Address addressOf(mlir::tensor::ExtractOp extract);
  /// A position that can always be loaded from, in place of a guarded one that is out of range.
  mlir::Value sparePosition(mlir::scf::IfOp guarded);
  mlir::Value loadScalar(const Address &address, mlir::Type type);
  /// `guard`, if not null, leaves further lanes at zero.
  mlir::Value loadVector(const Address &address, mlir::Type type, mlir::Value guard);

  mlir::Value index(int64_t value);
  mlir::Value steps(mlir::Type type, int64_t stride);
  mlir::Value activeMask();
  mlir::Value splat(mlir::Value scalar);
  mlir::VectorType vectorType(mlir::Type element) const;

  nn::Builder &builder;
  const VectorKernel &kernel;
  mlir::linalg::GenericOp op;
  llvm::SmallVector<mlir::Value> starts;
  llvm::SmallVector<int64_t> offsets;
  int64_t active;
  llvm::DenseMap<mlir::Value, mlir::Value> scalars, vectors;
};

} // namespace mlc
