#include "compiler/codegen/cpu/transcendentals.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <numbers>

using namespace mlir;

namespace mlc {

/// From here on erf rounds to 1.
static constexpr float kSaturation = 3.92F;
/// `erf(x) / x` in `x * x`, from the highest power down: a minimax fit of the relative error.
static constexpr float kNumerator[] = {2.05005995e-06F, 2.84883543e-04F, 3.7656941e-03F,
                                       5.27489558e-02F, 0.190408379F,    1.12837911F};
static constexpr float kDenominator[] = {3.80914753e-05F, 1.16255251e-03F, 1.49693713e-02F,
                                         0.114109889F,    0.502077758F,    1};

void expandErf(Operation *op) {
  if (!isa<math::ErfOp>(op) || !getElementTypeOrSelf(op->getResult(0)).isF32())
    return;
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Value x = op->getOperand(0);
  auto number = [&](float value) {
    return createScalarOrSplatConstant(builder, builder.getLoc(), x.getType(), APFloat(value));
  };
  Value size = builder.create<math::AbsFOp>(x), square = builder.create<arith::MulFOp>(x, x);
  auto polynomial = [&](ArrayRef<float> coefficients) {
    Value sum = number(coefficients.front());
    for (float coefficient : coefficients.drop_front())
      sum = builder.create<math::FmaOp>(sum, square, number(coefficient));
    return sum;
  };
  Value numerator = builder.create<arith::MulFOp>(size, polynomial(kNumerator));
  Value result = builder.create<arith::DivFOp>(numerator, polynomial(kDenominator));
  // A NaN fails both comparisons, and so stays.
  auto becomeOneIf = [&](Value value, float limit) {
    Value exceeds = builder.create<arith::CmpFOp>(arith::CmpFPredicate::OGT, value, number(limit));
    result = builder.create<arith::SelectOp>(exceeds, number(1), result);
  };
  becomeOneIf(result, 1);
  becomeOneIf(size, kSaturation);
  op->getResult(0).replaceAllUsesWith(builder.create<math::CopySignOp>(result, x));
  op->erase();
}

/// `sin(x + phase * pi)`.
static Value sine(ImplicitLocOpBuilder &builder, Value x, double phase) {
  using std::numbers::pi;
  // A whole multiple of the head is exact. Adding the rounder leaves a whole number in the last
  // bits.
  constexpr double kPiHead = 0x1.921fb4p1, kPiTail = 0x1.4442d18469899p-23, kRounder = 0x1.8p52;
  auto like = [&](Type element) -> Type {
    auto vector = dyn_cast<VectorType>(x.getType());
    return vector ? vector.clone(element) : element;
  };
  auto number = [&](double value) {
    return createScalarOrSplatConstant(builder, builder.getLoc(), like(builder.getF64Type()),
                                       APFloat(value));
  };
  auto add = [&](Value a, Value b) -> Value { return builder.create<arith::AddFOp>(a, b); };
  auto sub = [&](Value a, Value b) -> Value { return builder.create<arith::SubFOp>(a, b); };
  auto mul = [&](Value a, Value b) -> Value { return builder.create<arith::MulFOp>(a, b); };

  Value wide = builder.create<arith::ExtFOp>(like(builder.getF64Type()), x);
  Value rounded = add(add(mul(wide, number(1 / pi)), number(phase)), number(kRounder));
  Value halfTurns = sub(rounded, number(kRounder));
  halfTurns = sub(halfTurns, number(phase));
  Value rest = sub(sub(wide, mul(halfTurns, number(kPiHead))), mul(halfTurns, number(kPiTail)));
  // Where no digit is left, the result still stays within [-1, 1].
  rest = builder.create<arith::MaximumFOp>(rest, number(-pi / 2));
  rest = builder.create<arith::MinimumFOp>(rest, number(pi / 2));

  Value square = mul(rest, rest), series = number(1);
  for (double power = 13; power > 1; power -= 2)
    series = sub(number(1), mul(series, mul(square, number(1 / (power * (power - 1))))));
  Value result = builder.create<arith::TruncFOp>(x.getType(), mul(rest, series));
  Value bits = builder.create<arith::BitcastOp>(like(builder.getI64Type()), rounded);
  Value isOdd = builder.create<arith::TruncIOp>(like(builder.getI1Type()), bits);
  return builder.create<arith::SelectOp>(isOdd, builder.create<arith::NegFOp>(result), result);
}

void expandSine(Operation *op) {
  if (!isa<math::SinOp, math::CosOp>(op) || !getElementTypeOrSelf(op->getResult(0)).isF32())
    return;
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Value result = sine(builder, op->getOperand(0), isa<math::CosOp>(op) ? 0.5 : 0);
  op->getResult(0).replaceAllUsesWith(result);
  op->erase();
}

} // namespace mlc
