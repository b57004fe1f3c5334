// The rules for ops that combine elements: reductions, contractions, windows and composites.
#include "compiler/autodiff/rules.h"
#include "dialects/dist/ops.h"

using mlir::MLIRContext;
using mlir::Value;

namespace mlc {

using namespace nn;

/// Repeats the result of a reduction of `input` along the `axes` that it dropped.
static Tensor unreduce(Tensor reduced, Tensor input, llvm::ArrayRef<int64_t> axes) {
  return broadcast(reduced, input.shape(), otherAxes(input.rank(), axes));
}

static void differentiateReduce(ReduceOp op, Tensor dy, Backward &b) {
  Tensor x = b(op.getInput());
  b.add(op.getInput(), [&] {
    if (op.getCombiner() == Combiner::Sum)
      return unreduce(dy, x, op.getAxes());
    Tensor chosen = equal(x, unreduce(b(op.getResult()), x, op.getAxes()));
    Tensor share = dy / sum(cast(chosen, x.elementType()), op.getAxes());
    return select(chosen, unreduce(share, x, op.getAxes()), 0);
  });
}

static void differentiateEinsum(EinsumOp op, Tensor dy, Backward &b) {
  auto [lhs, rhs, result] = op.getTerms();
  b.add(op.getRhs(), [&] { return einsum(Equation{lhs, result, rhs}.str(), b(op.getLhs()), dy); });
  b.add(op.getLhs(), [&] { return einsum(Equation{result, rhs, lhs}.str(), dy, b(op.getRhs())); });
}

/// Adds to the gradient of `operand` another op of the same convolution as `op`.
template <typename Sibling, typename Op>
static void addConvolution(Op op, Backward &b, Value operand, Value first, Value second) {
  b.add(operand, [&] {
    return b(b.builder.create<Sibling>(operand.getType(), first, second, op.getDilations(),
                                       op.getStrides(), op.getPadLow(), op.getPadHigh()));
  });
}

template <typename Op>
static void addUnpool(Op op, Tensor dy, Value positions, Backward &b) {
  b.add(op.getInput(), [&] {
    return b(b.builder.create<UnpoolOp>(op.getInput().getType(), dy.value(), positions,
                                        op.getSize(), op.getStrides(), op.getPadLow(),
                                        op.getPadHigh()));
  });
}

static void attachWindowRules(MLIRContext &context) {
  attachRule<ConvOp>(context, [](ConvOp op, Tensor dy, Backward &b) {
    addConvolution<ConvFilterGradOp>(op, b, op.getFilter(), op.getInput(), dy.value());
    addConvolution<ConvInputGradOp>(op, b, op.getInput(), dy.value(), op.getFilter());
  });
  attachRule<ConvInputGradOp>(context, [](ConvInputGradOp op, Tensor dy, Backward &b) {
    addConvolution<ConvFilterGradOp>(op, b, op.getFilter(), dy.value(), op.getOutput());
    addConvolution<ConvOp>(op, b, op.getOutput(), dy.value(), op.getFilter());
  });
  attachRule<SumPoolOp>(context,
                        [](SumPoolOp op, Tensor dy, Backward &b) { addUnpool(op, dy, {}, b); });
  attachRule<MaxPoolOp>(context, [](MaxPoolOp op, Tensor dy, Backward &b) {
    addUnpool(op, dy, op.getPositions(), b);
  });
}

static void differentiateAttention(AttentionOp op, Backward &b) {
  auto gradient = b.builder.create<AttentionGradOp>(
      op.getInputs().getTypes(), op.getInputs(), op.getMask(), op.getKept(), op.getRows(),
      op.getScale(), op.getGain(), op.getCausal(), op.getAdditive(), op.getOutput(),
      op.getStatistics(), b.gradientOrZeros(op.getOutput()).value());
  for (auto [input, inputGrad] : llvm::zip_equal(op.getInputs(), gradient.getResults()))
    b.add(input, [&] { return b(inputGrad); });
}

static void attachCompositeRules(MLIRContext &context) {
  attachRule<AttentionOp>(
      context, [](AttentionOp op, Tensor, Backward &b) { differentiateAttention(op, b); });
  attachRule<MomentsOp>(context, [](MomentsOp op, Tensor, Backward &b) {
    Tensor x = b(op.getInput());
    auto spread = [&](Tensor statistic) { return unreduce(statistic, x, op.getAxes()); };
    b.add(op.getInput(), [&] {
      Tensor count =
          countElements(b.builder, dropAxes(x.shape(), otherAxes(x.rank(), op.getAxes())));
      Tensor shift = b.gradientOrZeros(op.getMean()) / count;
      Tensor slope = b.gradientOrZeros(op.getVariance()) * 2 / count;
      Tensor centered = x - spread(b(op.getMean()));
      Tensor stretch = centered * spread(slope);
      return stretch + spread(shift);
    });
  });
  // Two sums over the batch give all three vectors their gradients.
  attachRule<NormalizeOp>(context, [](NormalizeOp op, Tensor dy, Backward &b) {
    auto axis = static_cast<int64_t>(op.getAxis());
    Axes others = otherAxes(dy.rank(), axis);
    auto spread = [&](Value vector) { return broadcast(b(vector), dy.shape(), axis); };
    Tensor total = sum(dy, others);
    b.add(op.getScale(),
          [&] { return sum((b(op.getInput()) - spread(op.getMean())) * dy, others); });
    b.add(op.getOffset(), [&] { return total; });
    b.add(op.getMean(), [&] { return -(total * b(op.getScale())); });
    b.add(op.getInput(), [&] { return dy * spread(op.getScale()); });
  });
  attachRule<SoftmaxCrossEntropyOp>(context, [](SoftmaxCrossEntropyOp op, Tensor dy, Backward &b) {
    Tensor logits = b(op.getLogits()), targets = b(op.getTargets());
    Tensor weight = expandDims(dy, -1);
    b.add(op.getLogits(), [&] {
      Tensor probabilities = softmax(logits, -1);
      return (probabilities * sum(targets, -1, true) - targets) * weight;
    });
    b.add(op.getTargets(), [&] { return -logSoftmax(logits, -1) * weight; });
  });
}

void attachReductionRules(MLIRContext &context) {
  attachRule<dist::ShardSumOp>(context, [](dist::ShardSumOp op, Tensor dy, Backward &b) {
    b.add(op.getInput(), [&] { return b(b.builder.create<dist::ShardSumOp>(dy.value())); });
  });
  attachRule<ReduceOp>(context,
                       [](ReduceOp op, Tensor dy, Backward &b) { differentiateReduce(op, dy, b); });
  attachRule<EinsumOp>(context,
                       [](EinsumOp op, Tensor dy, Backward &b) { differentiateEinsum(op, dy, b); });
  attachWindowRules(context);
  attachCompositeRules(context);
}

} // namespace mlc
