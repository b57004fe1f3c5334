#include "compiler/codegen/cpu/erf.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"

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

} // namespace mlc
