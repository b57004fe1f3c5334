// The sources, variables, element-wise functions and random numbers of tensor.h.
#include "dialects/nn/tensor_support.h"

using mlir::Type;
using mlir::Value;

namespace mlc::nn {

Tensor fill(Builder &builder, ShapeRef shape, double value, Type elementType) {
  if (!elementType)
    elementType = builder.getF32Type();
  return {builder,
          builder.create<FillOp>(tensorType(shape, elementType), scalarAttr(elementType, value))};
}

Tensor fillLike(Tensor like, double value) {
  return fill(like.builder(), like.shape(), value, like.elementType());
}

Tensor constant(Builder &builder, ShapeRef shape, llvm::ArrayRef<float> values) {
  auto table = mlir::DenseElementsAttr::get(tensorType(shape, builder.getF32Type()), values);
  if (table.isSplat())
    return fill(builder, shape, values.front());
  return {builder, builder.create<ConstantOp>(table)};
}

Tensor iota(Builder &builder, ShapeRef shape, int64_t axis, Type elementType) {
  Type type = tensorType(shape, elementType ? elementType : builder.getI32Type());
  return {builder, builder.create<IotaOp>(type, absoluteAxis(axis, std::ssize(shape)))};
}

Tensor countElements(Builder &builder, ShapeRef shape) {
  int64_t count = elementCount(shape);
  if (!isBatch(count))
    return fill(builder, {}, static_cast<double>(count));
  return toFloat({builder, builder.create<RowsOp>()}) * static_cast<double>(-count);
}

Variable declareVariable(mlir::SymbolTable &symbols, mlir::Location location, llvm::StringRef name,
                         mlir::RankedTensorType type, bool isMetric) {
  mlir::OpBuilder detached(location.getContext());
  return {symbols.insert(detached.create<VariableOp>(location, name, type, isMetric)), type};
}

Tensor read(Builder &builder, Variable variable) {
  return {builder, builder.create<ReadOp>(variable.type, variable.symbol)};
}

void assign(Variable variable, Tensor value) {
  value.builder().create<AssignOp>(variable.symbol, value.value());
}

static Tensor expand(Operand operand, Builder &builder, ShapeRef shape, Type elementType) {
  return operand.tensor ? broadcastTo(operand.tensor, shape)
                        : fill(builder, shape, operand.number, elementType);
}

static Shape commonShape(std::initializer_list<Operand> operands) {
  Shape shape;
  for (const Operand &operand : operands)
    if (operand.tensor)
      shape = broadcastShapes(shape, operand.tensor.shape()).value();
  return shape;
}

template <typename Op, typename... Attributes>
static Tensor binary(Operand lhs, Operand rhs, Attributes... attributes) {
  Tensor like = lhs.tensor ? lhs.tensor : rhs.tensor;
  Shape shape = commonShape({lhs, rhs});
  Value left = expand(lhs, like.builder(), shape, like.elementType()).value();
  Value right = expand(rhs, like.builder(), shape, like.elementType()).value();
  return build<Op>(like, attributes..., left, right);
}

Tensor operator+(Operand lhs, Operand rhs) { return binary<AddOp>(lhs, rhs); }
Tensor operator-(Operand lhs, Operand rhs) { return binary<SubOp>(lhs, rhs); }
Tensor operator*(Operand lhs, Operand rhs) { return binary<MulOp>(lhs, rhs); }
Tensor operator/(Operand lhs, Operand rhs) { return binary<DivOp>(lhs, rhs); }
Tensor maximum(Operand lhs, Operand rhs) { return binary<MaxOp>(lhs, rhs); }
Tensor minimum(Operand lhs, Operand rhs) { return binary<MinOp>(lhs, rhs); }
Tensor pow(Operand base, Operand exponent) { return binary<PowOp>(base, exponent); }

Tensor clip(Tensor x, Operand low, Operand high) {
  Tensor capped = select(x > high, high, x);
  return select(x < low, low, capped);
}

Tensor sign(Tensor x) {
  Tensor negative = toFloat(x < 0);
  return toFloat(x > 0) - negative;
}

Tensor square(Tensor x) { return x * x; }
Tensor operator-(Tensor x) { return build<NegOp>(x, x.value()); }
Tensor abs(Tensor x) { return build<AbsOp>(x, x.value()); }
Tensor floor(Tensor x) { return build<FloorOp>(x, x.value()); }
Tensor sqrt(Tensor x) { return build<SqrtOp>(x, x.value()); }
Tensor rsqrt(Tensor x) { return build<RsqrtOp>(x, x.value()); }
Tensor exp(Tensor x) { return build<ExpOp>(x, x.value()); }
Tensor expm1(Tensor x) { return build<Expm1Op>(x, x.value()); }
Tensor log(Tensor x) { return build<LogOp>(x, x.value()); }
Tensor log1p(Tensor x) { return build<Log1pOp>(x, x.value()); }
Tensor sin(Tensor x) { return build<SinOp>(x, x.value()); }
Tensor cos(Tensor x) { return build<CosOp>(x, x.value()); }
Tensor tanh(Tensor x) { return build<TanhOp>(x, x.value()); }
Tensor erf(Tensor x) { return build<ErfOp>(x, x.value()); }
Tensor sigmoid(Tensor x) { return build<SigmoidOp>(x, x.value()); }
Tensor relu(Tensor x) { return build<ReluOp>(x, x.value()); }
Tensor stopGradient(Tensor x) { return build<StopGradientOp>(x, x.value()); }

Tensor operator<(Operand lhs, Operand rhs) { return binary<CompareOp>(lhs, rhs, Predicate::Lt); }
Tensor operator<=(Operand lhs, Operand rhs) { return binary<CompareOp>(lhs, rhs, Predicate::Le); }
Tensor operator>(Operand lhs, Operand rhs) { return binary<CompareOp>(lhs, rhs, Predicate::Gt); }
Tensor operator>=(Operand lhs, Operand rhs) { return binary<CompareOp>(lhs, rhs, Predicate::Ge); }
Tensor equal(Operand lhs, Operand rhs) { return binary<CompareOp>(lhs, rhs, Predicate::Eq); }
Tensor notEqual(Operand lhs, Operand rhs) { return binary<CompareOp>(lhs, rhs, Predicate::Ne); }
Tensor logicalAnd(Tensor lhs, Tensor rhs) { return binary<AndOp>(lhs, rhs); }
Tensor logicalOr(Tensor lhs, Tensor rhs) { return binary<OrOp>(lhs, rhs); }
Tensor logicalNot(Tensor x) { return select(x, fillLike(x, 0), 1); }

Tensor select(Tensor condition, Operand onTrue, Operand onFalse) {
  Builder &builder = condition.builder();
  Shape shape = commonShape({condition, onTrue, onFalse});
  Tensor like = onTrue.tensor ? onTrue.tensor : onFalse.tensor;
  Type type = like ? like.elementType() : builder.getF32Type();
  Value chooser = broadcastTo(condition, shape).value();
  Value first = expand(onTrue, builder, shape, type).value();
  return build<SelectOp>(condition, chooser, first, expand(onFalse, builder, shape, type).value());
}

Tensor cast(Tensor x, Type elementType) {
  return build<CastOp>(x, tensorType(x.shape(), elementType), x.value());
}

Tensor toFloat(Tensor x) { return cast(x, x.builder().getF32Type()); }
Tensor toDouble(Tensor x) { return cast(x, x.builder().getF64Type()); }
Tensor toInteger(Tensor x) { return cast(x, x.builder().getI32Type()); }

Tensor deriveKey(Tensor key, Operand index) {
  auto type = tensorType({}, key.elementType());
  // A number comes from memory, unlike a fill, so that one kernel serves every site.
  Value counter = index.tensor ? cast(index.tensor, key.elementType()).value()
                               : key.builder().create<ConstantOp>(mlir::DenseElementsAttr::get(
                                     type, static_cast<int64_t>(index.number)));
  return build<RandomOp>(key, type, key.value(), counter);
}

Tensor uniform(Tensor key, ShapeRef shape) {
  Builder &builder = key.builder();
  // Counting with the batch as the slowest axis keeps the counter free of the batch size.
  Axes order = llvm::to_vector(llvm::seq<int64_t>(std::ssize(shape)));
  std::ranges::stable_partition(order, [&](int64_t axis) { return isBatch(shape[axis]); });
  Tensor counter = fill(builder, shape, 0, key.elementType());
  for (int64_t axis : order) {
    Tensor index = iota(builder, shape, axis, key.elementType());
    // Four neighbours along the last axis share a run of Philox, so that axis begins with one.
    int64_t length = axis == order.back() ? (shape[axis] + 3) / 4 * 4 : shape[axis];
    counter = axis == order.front() ? index : counter * static_cast<double>(length) + index;
  }
  return build<RandomOp>(key, tensorType(shape, builder.getF32Type()),
                         broadcastTo(key, shape).value(), counter.value());
}

} // namespace mlc::nn
