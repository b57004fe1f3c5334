// The reductions, contractions, windows and composites of tensor.h.
#include "dialects/nn/tensor_support.h"

namespace mlc::nn {

static Axes sortedAxes(Tensor x, llvm::ArrayRef<int64_t> axes) {
  Axes sorted =
      llvm::map_to_vector(axes, [&](int64_t axis) { return absoluteAxis(axis, x.rank()); });
  llvm::sort(sorted);
  return sorted;
}

static Tensor reduce(Combiner combiner, Tensor x, llvm::ArrayRef<int64_t> axes, bool keepDims) {
  Axes sorted = sortedAxes(x, axes);
  Shape shape = x.shape();
  Tensor result = build<ReduceOp>(x, tensorType(dropAxes(shape, sorted), x.elementType()), combiner,
                                  x.value(), sorted);
  for (int64_t axis : sorted)
    shape[axis] = 1;
  return keepDims ? reshape(result, shape) : result;
}

Axes allAxes(Tensor x) { return otherAxes(x.rank(), {}); }

Tensor sum(Tensor x, llvm::ArrayRef<int64_t> axes, bool keepDims) {
  return reduce(Combiner::Sum, x, axes, keepDims);
}

Tensor max(Tensor x, llvm::ArrayRef<int64_t> axes, bool keepDims) {
  return reduce(Combiner::Max, x, axes, keepDims);
}

Tensor min(Tensor x, llvm::ArrayRef<int64_t> axes, bool keepDims) {
  return reduce(Combiner::Min, x, axes, keepDims);
}

Tensor mean(Tensor x, llvm::ArrayRef<int64_t> axes, bool keepDims) {
  Tensor total = sum(x, axes, keepDims);
  auto lengths = llvm::map_to_vector(axes, [&](int64_t axis) { return x.dim(axis); });
  return total / cast(countElements(x.builder(), lengths), x.elementType());
}

Tensor argmax(Tensor x, int64_t axis) {
  Tensor smaller = x < max(x, axis, true);
  Tensor index = iota(x.builder(), x.shape(), axis);
  return min(select(smaller, std::numeric_limits<int32_t>::max(), index), axis);
}

Tensor oneHot(Tensor ids, int64_t classes) {
  Shape shape = ids.shape();
  shape.push_back(classes);
  Tensor index = iota(ids.builder(), shape, -1, ids.elementType());
  return toFloat(equal(index, broadcast(ids, shape, allAxes(ids))));
}

Tensor einsum(llvm::StringRef equation, Tensor lhs, Tensor rhs) {
  Equation terms = Equation::parse(equation);
  auto shape = llvm::map_to_vector(terms.result, [&](char letter) {
    size_t axis = terms.lhs.find(letter);
    return axis != std::string::npos ? lhs.shape()[axis] : rhs.shape()[terms.rhs.find(letter)];
  });
  return build<EinsumOp>(lhs, tensorType(shape, lhs.elementType()), equation, lhs.value(),
                         rhs.value());
}

Tensor matmul(Tensor lhs, Tensor rhs) {
  std::string rows = llvm::StringRef("bcdefghijBCDEFGHIJ").take_front(lhs.rank() - 1).str();
  std::string columns = llvm::StringRef("nopqrstuvNOPQRSTUV").take_front(rhs.rank() - 1).str();
  return einsum(Equation{rows + "k", "k" + columns, rows + columns}.str(), lhs, rhs);
}

static mlir::RankedTensorType windowedType(Tensor x, llvm::ArrayRef<int64_t> size,
                                           const Window &window, llvm::ArrayRef<int64_t> dilations,
                                           int64_t channels) {
  Shape shape = x.shape();
  for (size_t axis = 0; axis < size.size(); ++axis)
    shape[axis + 1] = windowCount(shape[axis + 1] + window.padLow[axis] + window.padHigh[axis],
                                  size[axis], window.strides[axis], dilations[axis]);
  shape.back() = channels;
  return tensorType(shape, x.elementType());
}

Tensor conv(Tensor x, Tensor filter, const Window &window, llvm::ArrayRef<int64_t> dilations) {
  auto type =
      windowedType(x, ShapeRef(filter.shape()).drop_back(2), window, dilations, filter.dim(-1));
  auto op = x.builder().create<ConvOp>(type, x.value(), filter.value(), dilations, window.strides,
                                       window.padLow, window.padHigh);
  // Padding is absorbed before differentiation, so that the gradients need none either.
  mlir::PatternRewriter rewriter(op.getContext());
  (void)ConvOp::canonicalize(op, rewriter);
  return {x.builder(), op};
}

Tensor convTranspose(Tensor x, Tensor filter, ShapeRef shape, const Window &window,
                     llvm::ArrayRef<int64_t> dilations) {
  return build<ConvInputGradOp>(x, tensorType(shape, x.elementType()), x.value(), filter.value(),
                                dilations, window.strides, window.padLow, window.padHigh);
}

Tensor maxPool(Tensor x, llvm::ArrayRef<int64_t> size, const Window &window) {
  Builder &builder = x.builder();
  auto type = windowedType(x, size, window, Axes(size.size(), 1), x.dim(-1));
  auto pool =
      builder.create<MaxPoolOp>(type, tensorType(shapeOf(type), builder.getI32Type()), x.value(),
                                size, window.strides, window.padLow, window.padHigh);
  return {builder, pool.getResult()};
}

Tensor sumPool(Tensor x, llvm::ArrayRef<int64_t> size, const Window &window) {
  auto type = windowedType(x, size, window, Axes(size.size(), 1), x.dim(-1));
  return build<SumPoolOp>(x, type, x.value(), size, window.strides, window.padLow, window.padHigh);
}

Moments moments(Tensor x, llvm::ArrayRef<int64_t> axes) {
  Axes sorted = sortedAxes(x, axes);
  auto type = tensorType(dropAxes(x.shape(), sorted), x.elementType());
  auto op = x.builder().create<MomentsOp>(type, type, x.value(), sorted);
  return {{x.builder(), op.getMean()}, {x.builder(), op.getVariance()}};
}

Tensor normalize(Tensor x, Tensor mean, Tensor scale, Tensor offset, int64_t axis) {
  return build<NormalizeOp>(x, x.value(), mean.value(), scale.value(), offset.value(),
                            absoluteAxis(axis, x.rank()));
}

/// Softmax ignores a common shift, and this one keeps `exp` from overflowing.
static Tensor shiftToZero(Tensor x, llvm::ArrayRef<int64_t> axes) {
  return x - stopGradient(max(x, axes, true));
}

Tensor softmax(Tensor x, llvm::ArrayRef<int64_t> axes) {
  Tensor powers = exp(shiftToZero(x, axes));
  return powers / sum(powers, axes, true);
}

Tensor logSoftmax(Tensor x, int64_t axis) {
  Tensor shifted = shiftToZero(x, axis);
  return shifted - log(sum(exp(shifted), axis, true));
}

Tensor softmaxCrossEntropy(Tensor logits, Tensor targets) {
  auto type = tensorType(ShapeRef(logits.shape()).drop_back(), logits.elementType());
  return build<SoftmaxCrossEntropyOp>(logits, type, logits.value(), targets.value());
}

} // namespace mlc::nn
