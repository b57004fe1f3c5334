// The part of `ElementEmitter` for ops that slide a window.
#include "compiler/codegen/elements.h"
#include "compiler/codegen/scalar_ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace mlc {

Point ElementEmitter::constantPoint(ArrayRef<int64_t> indices) {
  return llvm::map_to_vector(indices, [&](int64_t index) { return constant(index); });
}

ElementEmitter::Clamped ElementEmitter::tapAlong(size_t axis, Index index, const Tap &tap,
                                                 int64_t length) {
  int64_t stride = tap.strides[axis], offset = tap.offsets[axis], divisor = tap.divisors[axis];
  Clamped &clamped = taps[{index.value, stride, offset, divisor, length}];
  if (clamped.index.value)
    return clamped;
  Value isWhole;
  if (divisor == 1) {
    index = affine(index, stride, offset);
  } else {
    // Unsigned division is the cheaper one, so the index is first lifted above zero.
    int64_t lift =
        llvm::divideCeilSigned(std::max<int64_t>(0, -(index.low * stride + offset)), divisor);
    index = affine(index, stride, offset + lift * divisor);
    Value by = constant(divisor).value;
    isWhole = builder.create<arith::CmpIOp>(arith::CmpIPredicate::eq,
                                            builder.create<arith::RemUIOp>(index.value, by),
                                            constant(0).value);
    index = {builder.create<arith::DivUIOp>(index.value, by), index.low / divisor,
             index.high / divisor};
    index = affine(index, 1, -lift);
  }
  // Clamping each axis once is cheaper than guarding each load.
  Value inside = isInside(index, length);
  if (inside)
    index = {choose(inside, index.value, constant(0).value), 0, length - 1};
  return clamped = {index, inside, isWhole};
}

Value ElementEmitter::tap(Value image, ArrayRef<Index> point, const Tap &tap, Value factor) {
  Point source(point);
  Value isInside, isWhole;
  for (size_t axis = 0; axis < tap.strides.size(); ++axis) {
    Clamped along = tapAlong(axis, point[axis + 1], tap, nn::shapeOf(image)[axis + 1]);
    source[axis + 1] = along.index;
    isInside = both(isInside, along.isInside);
    isWhole = both(isWhole, along.isWhole);
  }
  Value zero = emitNumber(builder, builder.getF32Type(), 0);
  Value seen = choose(isInside, element(image, source), zero);
  if (!factor)
    return choose(isWhole, seen, zero);
  // Adding minus zero changes nothing, so where `isWhole` is known the whole term folds away.
  Value product = builder.create<arith::MulFOp>(seen, factor, arith::FastMathFlags::contract);
  return choose(isWhole, product, emitNumber(builder, builder.getF32Type(), -0.0));
}

Value ElementEmitter::multiply(nn::MulOp op, ArrayRef<Index> point) {
  if (auto place = op.getLhs().getDefiningOp<nn::TapOp>())
    return tap(place.getInput(), point, Tap(place), element(op.getRhs(), point));
  Value lhs = element(op.getLhs(), point);
  return emitPointwise(builder, op, {lhs, element(op.getRhs(), point)});
}

Value ElementEmitter::convolve(Operation *depthwise, ArrayRef<Index> point) {
  constexpr auto kFuse = arith::FastMathFlags::contract;
  nn::Convolution conv = *asDepthwise(depthwise);
  Value total;
  for (const auto &place : windowPlaces(nn::ShapeRef(conv.filter).drop_back(2))) {
    Point inFilter = constantPoint(place);
    inFilter.append({constant(0), point.back()});
    Tap forward(conv, place);
    Value product = tap(depthwise->getOperand(0), point,
                        isa<nn::ConvOp>(depthwise) ? forward : forward.transposed(),
                        element(depthwise->getOperand(1), inFilter));
    total = total ? builder.create<arith::AddFOp>(total, product, kFuse) : product;
  }
  return total;
}

Value ElementEmitter::unpoolTerm(nn::UnpoolOp op, ArrayRef<Index> point,
                                 ArrayRef<Index> windowsBack) {
  Point window(point), inWindow;
  for (auto [axis, stride, back] : llvm::enumerate(op.getStrides(), windowsBack)) {
    Index padded = affine(point[axis + 1], 1, op.getPadLow()[axis]);
    Value divisor = constant(stride).value;
    Index last = {builder.createOrFold<arith::FloorDivSIOp>(padded.value, divisor),
                  llvm::divideFloorSigned(padded.low, stride),
                  llvm::divideFloorSigned(padded.high, stride)};
    Index rest = {add(padded, affine(last, -stride, 0)).value, 0, stride - 1};
    if (padded.low >= 0) {
      last.value = builder.createOrFold<arith::DivUIOp>(padded.value, divisor);
      rest.value = builder.createOrFold<arith::RemUIOp>(padded.value, divisor);
    }
    window[axis + 1] = add(last, affine(back, -1, 0));
    inWindow.push_back(add(rest, affine(back, stride, 0)));
  }
  Value zero = emitNumber(builder, builder.getF32Type(), 0);
  Value covered = isInside(inWindow, op.getSize());
  Value term = choose(covered, elementOr(op.getPooled(), window, zero), zero);
  if (!op.getPositions())
    return term;
  Value chosen = element(op.getPositions(), window);
  return choose(builder.create<arith::CmpIOp>(arith::CmpIPredicate::eq, chosen,
                                              position(inWindow, op.getSize())),
                term, zero);
}

Value ElementEmitter::unpool(nn::UnpoolOp op, ArrayRef<Index> point) {
  Value total;
  for (const auto &windowsBack : windowPlaces(coveringWindows(op))) {
    Value term = unpoolTerm(op, point, constantPoint(windowsBack));
    total = total ? builder.create<arith::AddFOp>(total, term) : term;
  }
  return total;
}

} // namespace mlc
