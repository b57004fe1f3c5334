// Shapes over a symbolic batch.
//
// In a `Shape`, a negative length -k stands for k times the batch, so products of lengths keep
// their meaning. In a type, that axis is `?`, and a k above 1 is the encoding `#nn.per_row<k>`.
// A tensor has at most one such axis, and its rows are contiguous along it.
#pragma once

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Value.h"

#include <optional>

namespace mlc::nn {

using Shape = llvm::SmallVector<int64_t>;
using ShapeRef = llvm::ArrayRef<int64_t>;

inline constexpr int64_t kBatch = -1;

constexpr bool isBatch(int64_t length) { return length < 0; }
std::optional<int64_t> batchAxis(ShapeRef shape);
/// Negative, like a length, if the shape has a batch axis.
int64_t elementCount(ShapeRef shape);
/// Of the axes before the batch's. A reshape keeps rows apart only if it keeps this number.
int64_t elementsBeforeBatch(ShapeRef shape);
/// NumPy's result shape, or nothing if the two disagree.
std::optional<Shape> broadcastShapes(ShapeRef lhs, ShapeRef rhs);
Shape dropAxes(ShapeRef shape, llvm::ArrayRef<int64_t> axes);
/// The axes of a tensor of `rank` that are not among `axes`, in order.
llvm::SmallVector<int64_t> otherAxes(int64_t rank, llvm::ArrayRef<int64_t> axes);
/// How many places a window of `size` takes along an axis; below 1 if it does not fit.
int64_t windowCount(int64_t paddedLength, int64_t size, int64_t stride, int64_t dilation = 1);
/// As Keras users know it: "(batch, 28, 28, 1)".
std::string toString(ShapeRef shape);

mlir::RankedTensorType tensorType(ShapeRef shape, mlir::Type elementType);
Shape shapeOf(mlir::Type type);
inline Shape shapeOf(mlir::Value value) { return shapeOf(value.getType()); }
inline bool hasBatch(mlir::Type type) { return batchAxis(shapeOf(type)).has_value(); }
mlir::Type elementTypeOf(mlir::Value value);
/// The memory that a tensor of static shape takes. An i1 takes a byte.
int64_t byteSize(mlir::Type type);

} // namespace mlc::nn
