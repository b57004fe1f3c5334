#include "compiler/codegen/elements.h"

#include "compiler/codegen/scalar_ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace mlc {

ElementEmitter::ElementEmitter(nn::Builder &builder, nn::ShapeRef extents)
    : builder(builder), extents(extents) {
  for (auto [loop, extent] : llvm::enumerate(extents))
    loopIndices.push_back(
        extent == 1 ? constant(0) : Index{builder.create<linalg::IndexOp>(loop), 0, extent - 1});
}

Index ElementEmitter::constant(int64_t value) {
  Value &index = constants[value];
  if (!index)
    index = builder.create<arith::ConstantIndexOp>(value);
  return {index, value, value};
}

Index ElementEmitter::add(Index lhs, Index rhs) {
  return {builder.createOrFold<arith::AddIOp>(lhs.value, rhs.value), lhs.low + rhs.low,
          lhs.high + rhs.high};
}

Index ElementEmitter::affine(Index index, int64_t scale, int64_t offset) {
  auto [low, high] = std::minmax({index.low * scale, index.high * scale});
  Value product = builder.createOrFold<arith::MulIOp>(index.value, constant(scale).value);
  return add({product, low, high}, constant(offset));
}

Point ElementEmitter::shift(ArrayRef<Index> point, ArrayRef<int64_t> offsets, int64_t sign) {
  Point shifted;
  for (auto [index, offset] : llvm::zip_equal(point, offsets))
    shifted.push_back(affine(index, 1, sign * offset));
  return shifted;
}

Value ElementEmitter::position(ArrayRef<Index> point, nn::ShapeRef shape) {
  Index flat = constant(0);
  for (auto [index, length] : llvm::zip_equal(point, shape))
    flat = add(affine(flat, length, 0), index);
  return builder.create<arith::IndexCastOp>(builder.getI32Type(), flat.value);
}

Value ElementEmitter::isInside(ArrayRef<Index> point, nn::ShapeRef shape) {
  Value inside;
  for (auto [index, length] : llvm::zip_equal(point, shape)) {
    if (index.low >= 0 && index.high < length)
      continue;
    // Unsigned, a negative index is too large.
    Value fits = builder.create<arith::CmpIOp>(arith::CmpIPredicate::ult, index.value,
                                               constant(length).value);
    inside = both(inside, fits);
  }
  return inside;
}

Value ElementEmitter::both(Value lhs, Value rhs) {
  if (lhs && rhs)
    return builder.create<arith::AndIOp>(lhs, rhs);
  return lhs ? lhs : rhs;
}

Value ElementEmitter::choose(Value condition, Value onTrue, Value onFalse) {
  return condition ? builder.create<arith::SelectOp>(condition, onTrue, onFalse) : onTrue;
}

Value ElementEmitter::element(Value tensor, ArrayRef<Index> point) {
  std::vector<const void *> key = {tensor.getAsOpaquePointer()};
  for (const Index &index : point)
    key.push_back(index.value.getAsOpaquePointer());
  Value &result = known[key];
  if (!result)
    result =
        isa<BlockArgument>(tensor) ? load(tensor, point) : compute(tensor.getDefiningOp(), point);
  return result;
}

Value ElementEmitter::elementOr(Value tensor, ArrayRef<Index> point, Value outside) {
  Value inside = isInside(point, nn::shapeOf(tensor));
  return choose(inside, element(tensor, point), outside);
}

Value ElementEmitter::load(Value tensor, ArrayRef<Index> point) {
  nn::Shape shape = nn::shapeOf(tensor);
  Type type = nn::elementTypeOf(tensor);
  SmallVector<AffineExpr> loops;
  for (auto [index, length] : llvm::zip_equal(point, shape)) {
    auto loop = index.value.getDefiningOp<linalg::IndexOp>();
    if (index.low == 0 && index.high == 0)
      loops.push_back(builder.getAffineConstantExpr(0));
    else if (loop && extents[loop.getDim()] == length)
      loops.push_back(builder.getAffineDimExpr(loop.getDim()));
  }
  if (loops.size() == point.size()) {
    auto map = AffineMap::get(extents.size(), 0, loops, builder.getContext());
    directReads.push_back({tensor, map, builder.getBlock()->addArgument(type, tensor.getLoc())});
    return directReads.back().element;
  }

  auto indices = llvm::map_to_vector(point, std::mem_fn(&Index::value));
  Value inside = isInside(point, shape);
  if (!inside)
    return builder.create<tensor::ExtractOp>(tensor, indices);
  Value zero = emitNumber(builder, type, 0);
  auto extract = [&](OpBuilder &nested, Location location) {
    Value value = nested.create<tensor::ExtractOp>(location, tensor, indices);
    nested.create<scf::YieldOp>(location, value);
  };
  auto skip = [&](OpBuilder &nested, Location location) {
    nested.create<scf::YieldOp>(location, zero);
  };
  return builder.create<scf::IfOp>(inside, extract, skip).getResult(0);
}

Value ElementEmitter::concatenate(nn::ConcatOp op, ArrayRef<Index> point) {
  Point inPart(point);
  Value result;
  int64_t start = 0;
  for (Value part : op.getInputs()) {
    inPart[op.getAxis()] = affine(point[op.getAxis()], 1, -start);
    result = result ? elementOr(part, inPart, result) : element(part, inPart);
    start += nn::shapeOf(part)[op.getAxis()];
  }
  return result;
}

/// An i32 from the data, which may be anything.
static Index dataIndex(nn::Builder &builder, Value id) {
  return {builder.create<arith::IndexCastOp>(builder.getIndexType(), id),
          std::numeric_limits<int32_t>::min(), std::numeric_limits<int32_t>::max()};
}

Value ElementEmitter::compute(Operation *op, ArrayRef<Index> point) {
  Type type = nn::elementTypeOf(op->getResult(0));
  nn::Shape shape = nn::shapeOf(op->getResult(0));
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](nn::FillOp op) { return builder.create<arith::ConstantOp>(op.getValue()); })
      .Case([&](nn::IotaOp op) { return emitCast(builder, point[op.getAxis()].value, type); })
      .Case([&](nn::BroadcastOp op) {
        return element(op.getInput(), llvm::map_to_vector(
                                          op.getAxes(), [&](int64_t axis) { return point[axis]; }));
      })
      .Case([&](nn::ReshapeOp op) {
        // Fusion admits only reshapes that add or drop axes of length 1.
        Point source;
        size_t next = 0;
        for (int64_t length : nn::shapeOf(op.getInput())) {
          while (length != 1 && shape[next] == 1)
            ++next;
          source.push_back(length == 1 ? constant(0) : point[next++]);
        }
        return element(op.getInput(), source);
      })
      .Case([&](nn::TransposeOp op) {
        Point source(point.size());
        for (auto [index, axis] : llvm::zip_equal(point, op.getPermutation()))
          source[axis] = index;
        return element(op.getInput(), source);
      })
      .Case([&](nn::SliceOp op) { return element(op.getInput(), shift(point, op.getStarts(), 1)); })
      .Case([&](nn::PadOp op) {
        Value zero = emitNumber(builder, type, 0);
        return elementOr(op.getInput(), shift(point, op.getStarts(), -1), zero);
      })
      .Case([&](nn::ConcatOp op) { return concatenate(op, point); })
      .Case([&](nn::ReverseOp op) {
        Point source(point);
        source[op.getAxis()] = affine(point[op.getAxis()], -1, shape[op.getAxis()] - 1);
        return element(op.getInput(), source);
      })
      .Case([&](nn::GatherOp op) {
        Index row = dataIndex(builder, element(op.getIds(), point.drop_back()));
        return elementOr(op.getTable(), {row, point.back()}, emitNumber(builder, type, 0));
      })
      .Case([&](nn::TakeOp op) {
        size_t rank = op.getIndices().getType().getRank();
        Point source(point);
        source[rank - 1] = dataIndex(builder, element(op.getIndices(), point.take_front(rank)));
        return elementOr(op.getInput(), source, emitNumber(builder, type, 0));
      })
      .Case([&](nn::UnpoolOp op) { return unpool(op, point); })
      .Case([&](nn::MulOp op) { return multiply(op, point); })
      .Case([&](nn::TapOp op) { return tap(op.getInput(), point, Tap(op)); })
      .Case<nn::ConvOp, nn::ConvInputGradOp>([&](Operation *) { return convolve(op, point); })
      .Default([&](Operation *) {
        auto operands = llvm::map_to_vector(op->getOperands(),
                                            [&](Value operand) { return element(operand, point); });
        return emitPointwise(builder, op, operands);
      });
}

} // namespace mlc
