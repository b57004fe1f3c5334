#include "compiler/passes.h"
#include "dialects/nn/ops.h"
#include "dialects/nn/tensor.h"

using namespace mlir;

namespace mlc {

#define GEN_PASS_DEF_SPLITREDUCTIONS
#include "compiler/passes.h.inc"

namespace {

/// How much one part of a reduction should span, in terms times the results that lie side by side.
struct PartSize {
  int64_t largest;    ///< More is split.
  int64_t preferred;  ///< What an axis is cut to.
  int64_t maxColumns; ///< Further results are another part's anyway.

  int64_t span(int64_t terms, int64_t columns) const {
    return terms * std::min(columns, maxColumns);
  }
};
/// What fits a core's own cache.
constexpr PartSize kForCores{1 << 15, 1 << 15, std::numeric_limits<int32_t>::max()};
/// A block takes one sector of each term. It loads `largest` in about the time of another launch.
constexpr PartSize kForBlocks{1 << 14, 1 << 11, 8};

/// With fewer terms in each partial result, storing those costs more than the split gains.
constexpr int64_t kMinTerms = 32;
/// Unless the whole would have more than these; then a part may have as few as those.
constexpr int64_t kManyTerms = 1 << 12, kFewTerms = 4;

/// Into what pieces to cut an axis of `length`, so that they are no longer than `longest`. A
/// divisor if there is a fair one.
int64_t pieceLength(int64_t length, int64_t longest, int64_t termsAfter) {
  for (int64_t piece = longest; 4 * piece > longest && piece * termsAfter >= kMinTerms; --piece)
    if (length % piece == 0)
      return piece;
  return longest;
}

/// Whether a few ops compute `value`, and it does not change along `axes`.
bool isConstantAlong(Value value, ArrayRef<int64_t> axes, int depth = 3) {
  Operation *op = value.getDefiningOp();
  auto isKept = [&](int64_t axis) { return !llvm::is_contained(axes, axis); };
  if (auto iota = dyn_cast_if_present<nn::IotaOp>(op))
    return isKept(static_cast<int64_t>(iota.getAxis()));
  if (auto broadcast = dyn_cast_if_present<nn::BroadcastOp>(op))
    return llvm::all_of(broadcast.getAxes(), isKept);
  return isa_and_nonnull<nn::FillOp>(op) || (op && op->hasTrait<nn::Pointwise>() && depth > 0 &&
                                             llvm::all_of(op->getOperands(), [&](Value operand) {
                                               return isConstantAlong(operand, axes, depth - 1);
                                             }));
}

/// Computes a value that `isConstantAlong` the `axes` without them.
Value withoutAxes(nn::Builder &builder, Value value, ArrayRef<int64_t> axes) {
  Operation *op = value.getDefiningOp();
  nn::Shape shape = nn::dropAxes(nn::shapeOf(value), axes);
  auto renumber = [&](int64_t axis) -> int64_t {
    return axis - llvm::count_if(axes, [&](int64_t dropped) { return dropped < axis; });
  };
  if (auto iota = dyn_cast<nn::IotaOp>(op))
    return nn::iota(builder, shape, renumber(static_cast<int64_t>(iota.getAxis())),
                    nn::elementTypeOf(value))
        .value();
  if (auto broadcast = dyn_cast<nn::BroadcastOp>(op))
    return nn::broadcast({builder, broadcast.getInput()}, shape,
                         llvm::map_to_vector(broadcast.getAxes(), renumber))
        .value();
  auto operands = llvm::map_to_vector(
      op->getOperands(), [&](Value operand) { return withoutAxes(builder, operand, axes); });
  return nn::cloneWithShape(builder, op, operands, shape);
}

/// The first stage. Where a mask leaves out whole parts, as that of padded rows does, it is applied
/// to their results instead of to each term.
Value reduceParts(nn::Builder &builder, nn::Combiner combiner, Value x, ArrayRef<int64_t> axes) {
  Type type = nn::tensorType(nn::dropAxes(nn::shapeOf(x), axes), nn::elementTypeOf(x));
  auto mask = x.getDefiningOp<nn::SelectOp>();
  auto filler = mask ? mask.getOnFalse().getDefiningOp<nn::FillOp>() : nullptr;
  if (!filler || filler.getValue() != nn::identityOf(combiner, nn::elementTypeOf(x)) ||
      !x.hasOneUse() || !isConstantAlong(mask.getCondition(), axes))
    return builder.create<nn::ReduceOp>(type, combiner, x, axes);
  Value parts = builder.create<nn::ReduceOp>(type, combiner, mask.getOnTrue(), axes);
  Value condition = withoutAxes(builder, mask.getCondition(), axes);
  return builder.create<nn::SelectOp>(condition, parts, withoutAxes(builder, filler, axes));
}

void split(nn::ReduceOp op, const PartSize &part) {
  nn::Builder builder(op.getLoc(), op);
  nn::Tensor x(builder, op.getInput());
  nn::Shape shape = x.shape();
  // The first stage reduces `inner`. The leading axes that it keeps are the second stage's.
  nn::Axes inner(op.getAxes()), outer;
  int64_t terms = nn::elementCount(shape) / op.getType().getNumElements();
  while (terms >= 4 * kMinTerms) {
    int64_t axis = inner.front(), termsAfter = terms / shape[axis];
    int64_t columns = nn::elementCount(nn::ShapeRef(shape).drop_front(axis)) / terms;
    if (part.span(terms, columns) <= part.largest)
      break;
    if (termsAfter >= (terms > kManyTerms ? kFewTerms : kMinTerms)) {
      outer.push_back(axis);
      inner.erase(inner.begin());
      terms = termsAfter;
      continue;
    }
    // Keeping the whole axis would leave too little to reduce, so only a factor of it is kept. That
    // takes a reshape, which stores the input, so it must be worth several parts.
    if (termsAfter >= kFewTerms)
      break;
    int64_t longest =
        std::max(part.preferred / part.span(termsAfter, columns), 2 * kMinTerms / termsAfter);
    int64_t piece = pieceLength(shape[axis], longest, termsAfter);
    int64_t pieces = llvm::divideCeilSigned(shape[axis], piece);
    bool needsZeros = pieces * piece > shape[axis];
    if (pieces >= 16 && (!needsZeros || op.getCombiner() == nn::Combiner::Sum)) {
      nn::Axes none(shape.size()), zeros = none;
      zeros[axis] = pieces * piece - shape[axis];
      x = pad(x, none, zeros);
      shape[axis] = pieces;
      shape.insert(shape.begin() + axis + 1, piece);
      outer.push_back(axis);
      for (int64_t &later : inner)
        ++later;
    }
    break;
  }
  if (outer.empty())
    return;
  op.getInputMutable().assign(
      reduceParts(builder, op.getCombiner(), nn::reshape(x, shape).value(), inner));
  op.setAxes(outer);
}

struct SplitReductions : impl::SplitReductionsBase<SplitReductions> {
  using SplitReductionsBase::SplitReductionsBase;

  void runOnOperation() override {
    getOperation().walk([&](nn::ReduceOp op) { split(op, gpu ? kForBlocks : kForCores); });
  }
};

} // namespace
} // namespace mlc
