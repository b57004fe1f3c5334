// Builds `nn` ops the way one writes NumPy. Layers, losses, optimizers, derivatives and
// decompositions are all written against this header, which keeps the op classes out of sight.
//
// Every function expects valid operands: the front end checks users' shapes before it gets here.
#pragma once

#include "dialects/nn/shape.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/SymbolTable.h"

#include <functional>

namespace mlc::nn {

/// Where new ops go, and the location that they carry.
using Builder = mlir::ImplicitLocOpBuilder;
using Axes = llvm::SmallVector<int64_t>;

/// A value, with the builder that further ops on it will use.
class Tensor {
public:
  Tensor() = default;
  Tensor(Builder &builder, mlir::Value value) : owner(&builder), ssa(value) {}

  explicit operator bool() const { return static_cast<bool>(ssa); }
  Builder &builder() const { return *owner; }
  mlir::Value value() const { return ssa; }
  Shape shape() const { return shapeOf(ssa); }
  int64_t rank() const { return static_cast<int64_t>(shape().size()); }
  /// The length of an axis; a negative axis counts from the end, here and in all that follows.
  int64_t dim(int64_t axis) const { return shape()[axis < 0 ? axis + rank() : axis]; }
  mlir::Type elementType() const { return elementTypeOf(ssa); }

private:
  Builder *owner = nullptr;
  mlir::Value ssa;
};

using Tensors = llvm::SmallVector<Tensor>;

Tensors tensorsOf(Builder &builder, mlir::ValueRange values);
llvm::SmallVector<mlir::Value> valuesOf(llvm::ArrayRef<Tensor> tensors);

/// An operand of an element-wise function: a tensor, or a number that takes the others' type.
struct Operand {
  Operand(Tensor tensor) : tensor(tensor) {}
  Operand(double number) : number(number) {}
  Tensor tensor;
  double number = 0;
};

//===--- Sources ------------------------------------------------------------------------------===//

/// `elementType` is f32 unless given.
Tensor fill(Builder &builder, ShapeRef shape, double value, mlir::Type elementType = {});
Tensor fillLike(Tensor like, double value);
Tensor constant(Builder &builder, ShapeRef shape, llvm::ArrayRef<float> values);
/// Each element's index along `axis`; i32 unless another type is given.
Tensor iota(Builder &builder, ShapeRef shape, int64_t axis, mlir::Type elementType = {});
/// How many elements `shape` has in this step, valid rows only, as an f32 scalar.
Tensor countElements(Builder &builder, ShapeRef shape);

//===--- Variables ----------------------------------------------------------------------------===//

struct Variable {
  mlir::StringAttr symbol;
  mlir::RankedTensorType type;
};

/// Adds a variable to the module that `symbols` covers, under `name` or a unique form of it.
Variable declareVariable(mlir::SymbolTable &symbols, mlir::Location location, llvm::StringRef name,
                         mlir::RankedTensorType type, bool isMetric = false);
/// The value that the variable had when the function was entered.
Tensor read(Builder &builder, Variable variable);
/// Takes effect when the function returns. At most once for a variable, and not inside a scan.
void assign(Variable variable, Tensor value);

//===--- Element-wise, with NumPy's broadcasting ----------------------------------------------===//

Tensor operator+(Operand lhs, Operand rhs);
Tensor operator-(Operand lhs, Operand rhs);
Tensor operator*(Operand lhs, Operand rhs);
Tensor operator/(Operand lhs, Operand rhs);
Tensor operator-(Tensor x);
Tensor maximum(Operand lhs, Operand rhs);
Tensor minimum(Operand lhs, Operand rhs);
Tensor pow(Operand base, Operand exponent);
/// The gradient passes where `low <= x <= high`.
Tensor clip(Tensor x, Operand low, Operand high);
Tensor square(Tensor x);
Tensor abs(Tensor x);
Tensor sign(Tensor x);
Tensor floor(Tensor x);
Tensor sqrt(Tensor x);
Tensor rsqrt(Tensor x);
Tensor exp(Tensor x);
Tensor expm1(Tensor x);
Tensor log(Tensor x);
Tensor log1p(Tensor x);
Tensor sin(Tensor x);
Tensor cos(Tensor x);
Tensor tanh(Tensor x);
Tensor erf(Tensor x);
Tensor sigmoid(Tensor x);
Tensor relu(Tensor x);

Tensor operator<(Operand lhs, Operand rhs);
Tensor operator<=(Operand lhs, Operand rhs);
Tensor operator>(Operand lhs, Operand rhs);
Tensor operator>=(Operand lhs, Operand rhs);
Tensor equal(Operand lhs, Operand rhs);
Tensor notEqual(Operand lhs, Operand rhs);
Tensor logicalAnd(Tensor lhs, Tensor rhs);
Tensor logicalOr(Tensor lhs, Tensor rhs);
Tensor logicalNot(Tensor x);
/// Two numbers give f32.
Tensor select(Tensor condition, Operand onTrue, Operand onFalse);
Tensor cast(Tensor x, mlir::Type elementType);
/// To f32, to f64 and to i32.
Tensor toFloat(Tensor x);
Tensor toDouble(Tensor x);
Tensor toInteger(Tensor x);

Tensor stopGradient(Tensor x);

//===--- Random numbers -----------------------------------------------------------------------===//

/// A new i64 scalar key, independent of `key` and of the keys for any other integer `index`.
Tensor deriveKey(Tensor key, Operand index);
/// Uniform in [0, 1). An element depends only on the key, its global row and its place in the row.
Tensor uniform(Tensor key, ShapeRef shape);

//===--- Shapes -------------------------------------------------------------------------------===//

/// Axis i of `x` becomes axis `axes[i]` of the result, and must have its length. The axes ascend.
Tensor broadcast(Tensor x, ShapeRef shape, llvm::ArrayRef<int64_t> axes);
/// Aligns the last axes, and stretches those of length 1.
Tensor broadcastTo(Tensor x, ShapeRef shape);
Tensor reshape(Tensor x, ShapeRef shape);
Tensor expandDims(Tensor x, int64_t axis);
Tensor squeeze(Tensor x, int64_t axis);
/// Axis i of the result is axis `permutation[i]` of `x`.
Tensor transpose(Tensor x, llvm::ArrayRef<int64_t> permutation);
Tensor moveAxis(Tensor x, int64_t from, int64_t to);
Tensor slice(Tensor x, int64_t axis, int64_t start, int64_t length);
/// Adds zeros before and after each axis.
Tensor pad(Tensor x, llvm::ArrayRef<int64_t> low, llvm::ArrayRef<int64_t> high);
Tensor concat(llvm::ArrayRef<Tensor> parts, int64_t axis);
Tensor reverse(Tensor x, int64_t axis);
/// The rows of `table`, which is [entries, width], at the i32 `ids`; zeros for an id out of range.
Tensor gather(Tensor table, Tensor ids);
/// `x[i..., indices[i..., j], k...]`, for i32 `indices`; zeros for an index out of range.
Tensor take(Tensor x, Tensor indices);

//===--- Reductions and contractions ----------------------------------------------------------===//

Axes allAxes(Tensor x);
Tensor sum(Tensor x, llvm::ArrayRef<int64_t> axes, bool keepDims = false);
Tensor mean(Tensor x, llvm::ArrayRef<int64_t> axes, bool keepDims = false);
Tensor max(Tensor x, llvm::ArrayRef<int64_t> axes, bool keepDims = false);
Tensor min(Tensor x, llvm::ArrayRef<int64_t> axes, bool keepDims = false);
/// The i32 index of the first largest element.
Tensor argmax(Tensor x, int64_t axis);
/// f32, with a new last axis of length `classes`.
Tensor oneHot(Tensor ids, int64_t classes);

/// `einsum("bti,io->bto", x, w)`. Each letter stands in at least two of the three terms.
Tensor einsum(llvm::StringRef equation, Tensor lhs, Tensor rhs);
/// Contracts the last axis of `lhs` with the first of `rhs`.
Tensor matmul(Tensor lhs, Tensor rhs);

/// A sliding window, with one entry for each spatial axis.
struct Window {
  Axes strides, padLow, padHigh;
};

/// `x` is [batch, spatial..., channels] and `filter` [spatial..., channels / groups, filters].
Tensor conv(Tensor x, Tensor filter, const Window &window, llvm::ArrayRef<int64_t> dilations);
/// The transpose of that `conv` whose input has `shape` and whose result has the shape of `x`.
Tensor convTranspose(Tensor x, Tensor filter, ShapeRef shape, const Window &window,
                     llvm::ArrayRef<int64_t> dilations);
/// `x` is [batch, spatial..., channels]. Padding never wins.
Tensor maxPool(Tensor x, llvm::ArrayRef<int64_t> size, const Window &window);
/// Likewise. Padding adds nothing.
Tensor sumPool(Tensor x, llvm::ArrayRef<int64_t> size, const Window &window);

//===--- Composites ---------------------------------------------------------------------------===//

struct Moments {
  Tensor mean, variance;
};

/// The mean and the biased variance over `axes`, which are dropped.
Moments moments(Tensor x, llvm::ArrayRef<int64_t> axes);
/// `(x - mean) * scale + offset`, where the last three are vectors along `axis`.
Tensor normalize(Tensor x, Tensor mean, Tensor scale, Tensor offset, int64_t axis);
/// One softmax over all of `axes`.
Tensor softmax(Tensor x, llvm::ArrayRef<int64_t> axes);
Tensor logSoftmax(Tensor x, int64_t axis);
/// `-sum(targets * logSoftmax(logits))` over the last axis.
Tensor softmaxCrossEntropy(Tensor logits, Tensor targets);

//===--- Loops and derivatives ----------------------------------------------------------------===//

struct ScanResult {
  Tensors carries, outputs;
};
using ScanBody = std::function<ScanResult(const Tensors &carries, const Tensors &slices)>;

/// Runs `body` `steps` times, on slice t of each sequence's first axis, and stacks its outputs
/// along a new first axis. `reverse` runs t downwards; output t still lands at index t.
ScanResult scan(Builder &builder, int64_t steps, llvm::ArrayRef<Tensor> carries,
                llvm::ArrayRef<Tensor> sequences, bool reverse, const ScanBody &body);

/// The gradient of the scalar `loss` with respect to each of `sources`.
Tensors gradient(Tensor loss, llvm::ArrayRef<Tensor> sources);

} // namespace mlc::nn
