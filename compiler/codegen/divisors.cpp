#include "compiler/codegen/divisors.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include <numeric>

using namespace mlir;

namespace mlc {

int64_t knownDivisor(Value integer, int64_t limit) {
  if (std::optional<int64_t> constant = getConstantIntValue(integer))
    return std::gcd(*constant % limit, limit);
  auto of = [&](Value value) { return knownDivisor(value, limit); };
  if (scf::ForOp loop = scf::getForInductionVarOwner(integer))
    return std::min(of(loop.getLowerBound()), of(loop.getStep()));
  Operation *op = integer.getDefiningOp();
  if (isa_and_nonnull<arith::IndexCastOp>(op))
    return of(op->getOperand(0));
  if (isa_and_nonnull<arith::MulIOp>(op))
    return std::min(limit, of(op->getOperand(0)) * of(op->getOperand(1)));
  if (isa_and_nonnull<arith::AddIOp, arith::SubIOp>(op))
    return std::min(of(op->getOperand(0)), of(op->getOperand(1)));
  return isa_and_nonnull<arith::SelectOp>(op)
             ? std::min(of(op->getOperand(1)), of(op->getOperand(2)))
             : 1;
}

} // namespace mlc
