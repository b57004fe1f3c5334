// Computes single elements of a kernel's tensors, in the body of its `linalg.generic`.
#pragma once

#include "compiler/lowering/windows.h"
#include "dialects/nn/ops.h"
#include "dialects/nn/tensor.h"

#include <map>

namespace mlc {

/// An index with the range that it is known to lie in, ends included.
struct Index {
  mlir::Value value;
  int64_t low = 0, high = 0;
};
using Point = llvm::SmallVector<Index>;

class ElementEmitter {
public:
  /// A tensor that is read at the loops' own indices, and the argument of the body that holds it.
  struct Operand {
    mlir::Value tensor;
    mlir::AffineMap map;
    mlir::BlockArgument element;
  };

  /// `builder` points into the empty body of loops with the given `extents`.
  ElementEmitter(nn::Builder &builder, nn::ShapeRef extents);

  const Point &loops() const { return loopIndices; }
  llvm::ArrayRef<Operand> operands() const { return directReads; }

  /// Outside the tensor the result is of no use, but no memory is touched.
  mlir::Value element(mlir::Value tensor, llvm::ArrayRef<Index> point);
  /// Outside the tensor the result is `outside`.
  mlir::Value elementOr(mlir::Value tensor, llvm::ArrayRef<Index> point, mlir::Value outside);
  /// What one window adds to `point` of an unpooled tensor. `windowsBack` says which, counting
  /// back along each spatial axis from the last window that begins at or before the point.
  mlir::Value unpoolTerm(nn::UnpoolOp op, llvm::ArrayRef<Index> point,
                         llvm::ArrayRef<Index> windowsBack);
  /// The row-major position of `point` in `shape`, as i32.
  mlir::Value position(llvm::ArrayRef<Index> point, nn::ShapeRef shape);
  /// `index * scale + offset`.
  Index affine(Index index, int64_t scale, int64_t offset);
  Index add(Index lhs, Index rhs);

private:
  mlir::Value compute(mlir::Operation *op, llvm::ArrayRef<Index> point);
  mlir::Value load(mlir::Value tensor, llvm::ArrayRef<Index> point);
  mlir::Value concatenate(nn::ConcatOp op, llvm::ArrayRef<Index> point);
  mlir::Value unpool(nn::UnpoolOp op, llvm::ArrayRef<Index> point);
  mlir::Value convolve(mlir::Operation *depthwise, llvm::ArrayRef<Index> point);
  mlir::Value multiply(nn::MulOp op, llvm::ArrayRef<Index> point);
  /// What `tap` sees of `image`, times `factor` if there is one.
  mlir::Value tap(mlir::Value image, llvm::ArrayRef<Index> point, const Tap &tap,
                  mlir::Value factor = {});
  /// An index that can always be read. It is the one that was asked for if both conditions hold.
  struct Clamped {
    Index index;
    mlir::Value isInside, isWhole;
  };
  Clamped tapAlong(size_t axis, Index index, const Tap &tap, int64_t length);
  /// A null condition is true.
  mlir::Value both(mlir::Value lhs, mlir::Value rhs);
  Point shift(llvm::ArrayRef<Index> point, llvm::ArrayRef<int64_t> offsets, int64_t sign);
  /// Null if `point` is always inside.
  mlir::Value isInside(llvm::ArrayRef<Index> point, nn::ShapeRef shape);
  /// A null condition is true.
  mlir::Value choose(mlir::Value condition, mlir::Value onTrue, mlir::Value onFalse);
  Index constant(int64_t value);
  Point constantPoint(llvm::ArrayRef<int64_t> indices);

  nn::Builder &builder;
  nn::Shape extents;
  Point loopIndices;
  llvm::SmallVector<Operand> directReads;
  /// By the tensor and its indices.
  std::map<std::vector<const void *>, mlir::Value> known;
  llvm::DenseMap<int64_t, mlir::Value> constants;
  /// By the index, then stride, offset, divisor and length. Equal taps so share their elements.
  llvm::DenseMap<std::tuple<mlir::Value, int64_t, int64_t, int64_t, int64_t>, Clamped> taps;
};

} // namespace mlc
