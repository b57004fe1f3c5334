#include "dialects/nn/attention.h"
#include "dialects/nn/ops.h"

using namespace mlir;

namespace mlc::nn {
namespace {

template <typename Op>
LogicalResult verifyAttention(Op op) {
  auto inputs = llvm::map_to_vector(op.getInputs(), [](Value input) { return shapeOf(input); });
  Shape output = shapeOf(op.getOutput());
  std::optional<AttentionLayout> layout =
      AttentionLayout::find(inputs, output.size() == 4 ? output[2] : 0);
  if (!layout)
    return op.emitOpError("expects inputs that hold a query with the output's heads, and a key and "
                          "a value that fit it");
  Shape scores = layout->scores();
  if (op.getKept() && failed(verifyShape(op, "`kept`", op.getKept(), scores)))
    return failure();
  if (op.getMask()) {
    for (auto [expected, length] : llvm::zip(scores, shapeOf(op.getMask())))
      if (length == 1 && &expected != &scores.back())
        expected = 1;
    if (failed(verifyShape(op, "a mask", op.getMask(), scores)))
      return failure();
  }
  return success(
      succeeded(verifyShape(op, "an output", op.getOutput(), layout->output())) &&
      succeeded(verifyShape(op, "statistics", op.getStatistics(), layout->statistics())));
}

/// The steps that both decompositions take.
template <typename Op>
class Decomposition {
public:
  Decomposition(Op op, Builder &builder)
      : layout(layoutOf(op)), query(read(op, builder, layout.query) * scaleOf(op)),
        key(read(op, builder, layout.key)), value(read(op, builder, layout.value)), op(op),
        builder(builder) {}

  static double scaleOf(Op op) { return op.getScale().convertToFloat(); }

  /// `onFalse` in place of each element of `x` that belongs to a masked score.
  Tensor unlessMasked(Tensor x, Operand onFalse) {
    Tensor allowed(builder, op.getMask());
    if (op.getCausal()) {
      Shape steps{x.dim(2), x.dim(3)};
      Tensor isPast = iota(builder, steps, 1) <= iota(builder, steps, 0);
      allowed = allowed ? logicalAnd(allowed, isPast) : isPast;
    }
    return allowed ? select(allowed, x, onFalse) : x;
  }

  Tensor scores() {
    Tensor products = einsum("bqhd,bkhd->bhqk", query, key);
    return unlessMasked(products,
                        op.getAdditive() ? products + kMaskedScore : Operand(kMaskedScore));
  }

  Tensor drop(Tensor x) {
    return op.getKept() ? select({builder, op.getKept()}, x * op.getGain().convertToFloat(), 0) : x;
  }

  Value inValidRows(Tensor x) {
    if (op.getRows())
      x = select(iota(builder, x.shape(), 0) < Tensor(builder, op.getRows()), x, 0);
    return x.value();
  }

  const AttentionLayout layout;
  /// Each with a head for each of the query's. The query is scaled.
  const Tensor query, key, value;

private:
  Tensor read(Op from, Builder &with, const AttentionLayout::Part &part) const {
    Tensor x = slice({with, from.getInputs()[part.input]}, 2, part.firstHead, part.shape[2]);
    int64_t heads = layout.query.shape[2];
    if (heads == x.dim(2))
      return x;
    x = broadcast(x, {x.dim(0), x.dim(1), x.dim(2), heads / x.dim(2), x.dim(3)}, {0, 1, 2, 4});
    return reshape(x, {x.dim(0), x.dim(1), heads, x.dim(4)});
  }

  Op op;
  Builder &builder;
};

/// Adds up the heads of `x` that share one of `part`.
Tensor sumOverGroups(Tensor x, const AttentionLayout::Part &part) {
  int64_t heads = part.shape[2];
  if (heads == x.dim(2))
    return x;
  return sum(reshape(x, {x.dim(0), x.dim(1), heads, x.dim(2) / heads, x.dim(3)}), 3);
}

} // namespace

LogicalResult AttentionOp::verify() { return verifyAttention(*this); }

SmallVector<Value> AttentionOp::decompose(Builder &builder) {
  Decomposition steps(*this, builder);
  Tensor scores = steps.scores(), largest = max(scores, 3, true);
  Tensor powers = exp(scores - largest), share = 1 / sum(powers, 3, true);
  Tensor output = einsum("bhqk,bkhd->bqhd", steps.drop(powers * share), steps.value);
  return {steps.inValidRows(output), steps.inValidRows(concat({largest, share}, 3))};
}

LogicalResult AttentionGradOp::verify() {
  if (failed(verifyAttention(*this)) ||
      failed(verifyShape(*this, "a gradient", getOutputGrad(), shapeOf(getOutput()))))
    return failure();
  if (!llvm::equal(getInputs().getTypes(), getResultTypes()))
    return emitOpError("expects a result like each input");
  return success();
}

/// It finds the weights as the forward op's decomposition does, so that the two share them.
SmallVector<Value> AttentionGradOp::decompose(Builder &builder) {
  Decomposition steps(*this, builder);
  Tensor scores = steps.scores(), powers = exp(scores - max(scores, 3, true));
  Tensor weights = powers * (1 / sum(powers, 3, true));

  Tensor dOutput(builder, getOutputGrad());
  Tensor dWeights = steps.drop(einsum("bqhd,bkhd->bhqk", dOutput, steps.value));
  Tensor dScores = weights * (dWeights - sum(weights * dWeights, 3, true));
  if (!getAdditive())
    dScores = steps.unlessMasked(dScores, 0);

  SmallVector<Tensors> parts(getNumResults());
  auto add = [&](const AttentionLayout::Part &part, Tensor gradient) {
    parts[part.input].push_back(sumOverGroups(gradient, part));
  };
  add(steps.layout.query, einsum("bhqk,bkhd->bqhd", dScores, steps.key) * steps.scaleOf(*this));
  add(steps.layout.key, einsum("bhqk,bqhd->bkhd", dScores, steps.query));
  add(steps.layout.value, einsum("bhqk,bqhd->bkhd", steps.drop(weights), dOutput));
  return llvm::map_to_vector(parts, [&](const Tensors &heads) {
    return steps.inValidRows(heads.size() == 1 ? heads[0] : concat(heads, 2));
  });
}

} // namespace mlc::nn
