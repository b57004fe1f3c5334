// The loops of one `linalg.generic`, and how they walk its memory.
#pragma once

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlc {

/// By how much a value grows from one iteration of a loop to the next; nothing if it is irregular.
using Stride = std::optional<int64_t>;

/// One or more adjacent loops of the op, which every operand walks as if they were one.
struct Loop {
  int64_t tileCount() const { return llvm::divideCeilSigned(extent, tile); }

  int64_t extent = 1;
  bool reduces = false;
  std::optional<uint64_t> dimension;  ///< Set if the body asks for this loop's index.
  llvm::SmallVector<int64_t> strides; ///< In elements, for each operand.
  int64_t tile = 1;                   ///< The iterations that are written out side by side.
};

/// How the values of the body change along one loop.
class Strides {
public:
  Strides(mlir::linalg::GenericOp op, const Loop &loop);

  Stride of(mlir::Value value) const { return strides.lookup_or(value, 0); }
  /// That of the element's position in its tensor.
  Stride ofAddress(mlir::tensor::ExtractOp extract) const;

private:
  Stride compute(mlir::Operation *op, const Loop &loop) const;

  llvm::DenseMap<mlir::Value, Stride> strides;
};

/// Loops, of which one is run several iterations at a time.
struct VectorLoops {
  llvm::SmallVector<Loop> loops; ///< Outermost first.
  size_t vectorLoop = 0;
  int64_t lanes = 1;
  bool masksAreCheap = true; ///< Whether a masked load is one instruction.
};

/// The op's loops without those of extent 1, and with adjacent ones merged where possible.
llvm::SmallVector<Loop> collapseLoops(mlir::linalg::GenericOp op);
/// The stride along `loop` of each operand, and then of each extracted element.
llvm::SmallVector<Stride> accessStrides(mlir::linalg::GenericOp op, const Loop &loop);
/// Roughly the instructions of one iteration.
int64_t bodyCost(mlir::linalg::GenericOp op);

/// Whether result `index` is a reduction, rather than one element for each iteration.
bool isReduced(mlir::linalg::GenericOp op, unsigned index);
/// The size of one total of each reduced result, in 32 bits. At least 1.
int64_t reducedWords(mlir::linalg::GenericOp op);
/// How result `index` is reduced, if its terms may be taken in any order.
std::optional<mlir::vector::CombiningKind> combinerOf(mlir::linalg::GenericOp op, unsigned index);

} // namespace mlc
