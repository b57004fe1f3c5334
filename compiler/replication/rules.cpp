// What each primitive computes when every replica runs it. The verifiers of `nn` keep rows whole
// and apart, so only two things are left to say of an op: whether it combines rows, and whether it
// is linear, so that it may be applied to each term of a sum instead of to the sum.
#include "compiler/replication/rules.h"

#include "dialects/dist/ops.h"

using namespace mlir;

namespace mlc {
namespace {

using dist::Kind;

enum class Linear : uint8_t {
  No,
  InAll,    ///< In its numeric operands together, as `a + b` is.
  InAnyOne, ///< In each operand while the others are fixed, as `a * b` is.
  InFirst,  ///< As `a / b` is.
};

bool acceptsTerms(Operation *op, Linear linear, ArrayRef<Kind> kinds) {
  if (nn::hasBatch(op->getResult(0).getType()))
    return false;
  if (linear == Linear::InAll)
    return llvm::all_of(op->getOpOperands(), [&](OpOperand &operand) {
      bool isCondition = nn::elementTypeOf(operand.get()).isInteger(1);
      return kinds[operand.getOperandNumber()] == (isCondition ? Kind::Mirrored : Kind::PartialSum);
    });
  bool restMirrored = llvm::count(kinds, Kind::Mirrored) + 1 == std::ssize(kinds);
  return restMirrored && (linear == Linear::InAnyOne ||
                          (linear == Linear::InFirst && kinds.front() == Kind::PartialSum));
}

std::optional<Kind> inferKind(Operation *op, Linear linear, ArrayRef<Kind> kinds) {
  auto reduce = dyn_cast<nn::ReduceOp>(op);
  nn::Combiner combiner = reduce ? reduce.getCombiner() : nn::Combiner::Sum;
  if (llvm::is_contained(kinds, Kind::PartialSum))
    return combiner == nn::Combiner::Sum && acceptsTerms(op, linear, kinds)
               ? std::optional(Kind::PartialSum)
               : std::nullopt;
  if (!llvm::all_of(kinds, [](Kind kind) { return kind == Kind::Split || kind == Kind::Mirrored; }))
    return std::nullopt;
  Kind whole = dist::wholeKind(op->getResult(0).getType());
  bool combinesRows = whole == Kind::Mirrored && llvm::is_contained(kinds, Kind::Split);
  return combinesRows ? dist::partialOf(combiner) : whole;
}

template <typename Op, Linear Linearity>
struct Rule : dist::Replicable::ExternalModel<Rule<Op, Linearity>, Op> {
  std::optional<Kind> inferKind(Operation *op, ArrayRef<Kind> operands) const {
    return mlc::inferKind(op, Linearity, operands);
  }
};

template <Linear Linearity, typename... Ops>
void attach(MLIRContext &context) {
  (Ops::template attachInterface<Rule<Ops, Linearity>>(context), ...);
}

} // namespace

void attachReplicationRules(MLIRContext &context) {
  using namespace nn;
  attach<Linear::InAll, AddOp, SubOp, NegOp, SelectOp, BroadcastOp, ReshapeOp, TransposeOp, SliceOp,
         PadOp, ConcatOp, ReverseOp, ReduceOp, SumPoolOp>(context);
  attach<Linear::InAnyOne, MulOp, EinsumOp, ConvOp, ConvInputGradOp, ConvFilterGradOp>(context);
  attach<Linear::No, AttentionOp, AttentionGradOp, RecurOp, RecurGradOp>(context);
  attach<Linear::InFirst, DivOp, GatherOp, TakeOp, UnpoolOp>(context);
  attach<Linear::No, FillOp, ConstantOp, IotaOp, RowsOp, ReadOp, MaxOp, MinOp, PowOp, AndOp, OrOp,
         AbsOp, FloorOp, SqrtOp, RsqrtOp, ExpOp, Expm1Op, LogOp, Log1pOp, SinOp, CosOp, TanhOp,
         ErfOp, SigmoidOp, ReluOp, CompareOp, CastOp, RandomOp, MaxPoolOp, ScatterAddOp>(context);
}

} // namespace mlc
