#include "compiler/codegen/scalar_ops.h"

#include "compiler/codegen/random.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace mlc {

Value emitNumber(nn::Builder &builder, Type type, double value) {
  return builder.create<arith::ConstantOp>(nn::scalarAttr(type, value));
}

template <typename FloatOp, typename IntegerOp>
static Value arithmetic(nn::Builder &builder, Value lhs, Value rhs) {
  if (isa<FloatType>(lhs.getType()))
    return builder.create<FloatOp>(lhs, rhs);
  return builder.create<IntegerOp>(lhs, rhs);
}

Value emitCombine(nn::Builder &builder, nn::Combiner combiner, Value total, Value term) {
  switch (combiner) {
  case nn::Combiner::Sum: return arithmetic<arith::AddFOp, arith::AddIOp>(builder, total, term);
  case nn::Combiner::Max:
    return arithmetic<arith::MaximumFOp, arith::MaxSIOp>(builder, total, term);
  case nn::Combiner::Min:
    return arithmetic<arith::MinimumFOp, arith::MinSIOp>(builder, total, term);
  }
  llvm_unreachable("all combiners are handled");
}

static Value compare(nn::Builder &builder, nn::Predicate predicate, Value lhs, Value rhs) {
  using F = arith::CmpFPredicate;
  using I = arith::CmpIPredicate;
  // In the order of nn::Predicate.
  static constexpr std::pair<F, I> kPredicates[] = {{F::OEQ, I::eq},  {F::UNE, I::ne},
                                                    {F::OLT, I::slt}, {F::OLE, I::sle},
                                                    {F::OGT, I::sgt}, {F::OGE, I::sge}};
  auto [forFloats, forIntegers] = kPredicates[llvm::to_underlying(predicate)];
  if (isa<FloatType>(lhs.getType()))
    return builder.create<arith::CmpFOp>(forFloats, lhs, rhs);
  return builder.create<arith::CmpIOp>(forIntegers, lhs, rhs);
}

/// LLVM's own conversion gives poison for what does not fit.
static Value saturate(nn::Builder &builder, Value value, IntegerType type) {
  double limit = std::ldexp(1.0, static_cast<int>(type.getWidth()) - 1);
  auto is = [&](nn::Predicate predicate, double bound) {
    return compare(builder, predicate, value, emitNumber(builder, value.getType(), bound));
  };
  auto extreme = [&](nn::Combiner leftUnchanged) -> Value {
    return builder.create<arith::ConstantOp>(nn::identityOf(leftUnchanged, type));
  };
  Value result = builder.create<arith::FPToSIOp>(type, value);
  result = builder.create<arith::SelectOp>(is(nn::Predicate::Ge, limit), extreme(nn::Combiner::Min),
                                           result);
  result = builder.create<arith::SelectOp>(is(nn::Predicate::Lt, -limit),
                                           extreme(nn::Combiner::Max), result);
  return builder.create<arith::SelectOp>(compare(builder, nn::Predicate::Ne, value, value),
                                         emitNumber(builder, type, 0), result);
}

Value emitCast(nn::Builder &builder, Value value, Type type) {
  Type from = value.getType();
  if (type.isInteger(1))
    return compare(builder, nn::Predicate::Ne, value, emitNumber(builder, from, 0));
  if (from.isInteger(1))
    return builder.create<arith::SelectOp>(value, emitNumber(builder, type, 1),
                                           emitNumber(builder, type, 0));
  if (from.isIndex() && isa<FloatType>(type))
    value = builder.create<arith::IndexCastOp>(builder.getI32Type(), value);
  else if (isa<FloatType>(from) && isa<IntegerType>(type))
    return saturate(builder, value, cast<IntegerType>(type));
  return convertScalarToDtype(builder, builder.getLoc(), value, type, /*isUnsignedCast=*/false);
}

/// Through `exp(-|x|)`, which neither overflows nor loses small results.
static Value sigmoid(nn::Builder &builder, Value x) {
  Value one = emitNumber(builder, x.getType(), 1);
  Value power =
      builder.create<math::ExpOp>(builder.create<arith::NegFOp>(builder.create<math::AbsFOp>(x)));
  Value negative = compare(builder, nn::Predicate::Lt, x, emitNumber(builder, x.getType(), 0));
  Value numerator = builder.create<arith::SelectOp>(negative, power, one);
  return builder.create<arith::DivFOp>(numerator, builder.create<arith::AddFOp>(power, one));
}

template <typename From, typename To>
static Value sameAs(nn::Builder &builder, Operation *op, ValueRange operands) {
  return isa<From>(op) ? builder.create<To>(operands.back().getType(), operands).getResult()
                       : Value();
}

/// The ops that have a twin upstream.
static Value emitTwin(nn::Builder &builder, Operation *op, ValueRange operands) {
  static constexpr std::array kTwins = {
      sameAs<nn::DivOp, arith::DivFOp>,      sameAs<nn::NegOp, arith::NegFOp>,
      sameAs<nn::AndOp, arith::AndIOp>,      sameAs<nn::OrOp, arith::OrIOp>,
      sameAs<nn::SelectOp, arith::SelectOp>, sameAs<nn::PowOp, math::PowFOp>,
      sameAs<nn::AbsOp, math::AbsFOp>,       sameAs<nn::FloorOp, math::FloorOp>,
      sameAs<nn::SqrtOp, math::SqrtOp>,      sameAs<nn::RsqrtOp, math::RsqrtOp>,
      sameAs<nn::ExpOp, math::ExpOp>,        sameAs<nn::Expm1Op, math::ExpM1Op>,
      sameAs<nn::LogOp, math::LogOp>,        sameAs<nn::Log1pOp, math::Log1pOp>,
      sameAs<nn::SinOp, math::SinOp>,        sameAs<nn::CosOp, math::CosOp>,
      sameAs<nn::TanhOp, math::TanhOp>,      sameAs<nn::ErfOp, math::ErfOp>};
  for (auto twin : kTwins)
    if (Value result = twin(builder, op, operands))
      return result;
  llvm::report_fatal_error("no scalar form of " + op->getName().getStringRef());
}

Value emitPointwise(nn::Builder &builder, Operation *op, ValueRange operands) {
  Value x = operands.front(), y = operands.back();
  Type type = nn::elementTypeOf(op->getResult(0));
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](nn::AddOp) { return emitCombine(builder, nn::Combiner::Sum, x, y); })
      .Case([&](nn::MaxOp) { return emitCombine(builder, nn::Combiner::Max, x, y); })
      .Case([&](nn::MinOp) { return emitCombine(builder, nn::Combiner::Min, x, y); })
      .Case([&](nn::SubOp) { return arithmetic<arith::SubFOp, arith::SubIOp>(builder, x, y); })
      .Case([&](nn::MulOp) { return arithmetic<arith::MulFOp, arith::MulIOp>(builder, x, y); })
      .Case([&](nn::CompareOp op) { return compare(builder, op.getPredicate(), x, y); })
      .Case([&](nn::CastOp) { return emitCast(builder, x, type); })
      .Case([&](nn::RandomOp) { return emitRandom(builder, x, y, type); })
      .Case([&](nn::SigmoidOp) { return sigmoid(builder, x); })
      .Case([&](nn::ReluOp) {
        // This form keeps a NaN, and is one instruction on x86.
        Value zero = emitNumber(builder, type, 0);
        return builder.create<arith::SelectOp>(compare(builder, nn::Predicate::Lt, x, zero), zero,
                                               x);
      })
      .Default([&](Operation *) { return emitTwin(builder, op, operands); });
}

} // namespace mlc
