#include "compiler/frontend/layers/heads.h"

#include "compiler/frontend/layers/activations.h"
#include "compiler/frontend/layers/attention.h"
#include "compiler/frontend/layers/einsum.h"
#include "compiler/frontend/layers/masks.h"
#include "compiler/frontend/layers/resizing.h"

namespace mlc::frontend {
namespace {

bool isCausal(LayerCall &call) { return call.arguments.flag("use_causal_mask", false); }
bool returnsScores(LayerCall &call) {
  return call.arguments.flag("return_attention_scores", false);
}
double scaleOf(const Heads &heads) {
  return 1 / std::sqrt(static_cast<double>(heads.query.dim(-1)));
}

/// A query whose keys are all masked gets their mean from tf.keras and from Keras 3's fused
/// attention, and otherwise 0.
bool zeroesMaskedWeights(LayerCall &call, const Heads &heads) {
  bool isFused =
      !returnsScores(call) && heads.query.rank() == 4 && call.settings.number("dropout", 0) == 0;
  return !isFused && !hasOlderMasks(call);
}

Tensor withCausalMask(LayerCall &call, const Heads &heads, Tensor mask) {
  if (!isCausal(call))
    return mask;
  return bothMasks(call, mask, stepsAhead(call, heads.query.dim(1), heads.key.dim(1)) <= 0);
}

/// Adds axes before those of the steps, of which queries and keys each have `count`.
Tensor alignMask(Tensor mask, int64_t count, int64_t rank) {
  while (mask.rank() < rank && mask.rank() >= 2 * count)
    mask = nn::expandDims(mask, -2 * count - 1);
  return mask;
}

LayerValues attendInParts(LayerCall &call, const Heads &heads, const nn::Axes &axes, Tensor mask) {
  // The scores are [other axes and heads..., steps of the query..., steps of the key...].
  int64_t rank = heads.query.rank(), count = std::ssize(axes);
  std::string query = einsumLetters(0, rank), key = query, score;
  for (int64_t axis : nn::otherAxes(rank - 1, axes))
    score += query[axis];
  for (int64_t axis : axes)
    score += query[axis];
  for (int64_t axis : axes)
    score += key[axis] = llvm::toUpper(key[axis]);
  auto forEachHead = [&](Tensor x) {
    if (x.dim(-2) == heads.query.dim(-2))
      return x;
    call.checkSize({nn::kBatch, x.dim(1), heads.query.dim(2), x.dim(3)});
    return repeat(x, 2, heads.query.dim(2) / x.dim(2));
  };
  Tensor scores = checkedEinsum(call, query + "," + key + "->" + score,
                                {heads.query * scaleOf(heads), forEachHead(heads.key)});

  mask = withCausalMask(call, heads, mask);
  if (mask) {
    mask = alignMask(mask, count, scores.rank());
    checkMask(call, mask, scores.shape());
    scores = nn::select(mask, scores,
                        hasOlderMasks(call) ? scores + kMaskedLogit : nn::Operand(kMaskedLogit));
  }
  Tensor weights = nn::softmax(scores, llvm::to_vector(llvm::seq<int64_t>(-count, 0)));
  if (mask && zeroesMaskedWeights(call, heads))
    weights = nn::select(mask, weights, 0);
  LayerValues outputs{checkedEinsum(call, score + "," + key + "->" + query,
                                    {dropWeights(call, weights), forEachHead(heads.value)})};
  if (returnsScores(call))
    outputs.push_back(weights);
  return outputs;
}

/// [batch, steps, heads, width]
Tensor withOneAxisOfSteps(Tensor x) {
  nn::Shape shape = x.shape();
  int64_t steps = nn::elementCount(nn::ShapeRef(shape).drop_front().drop_back(2));
  return nn::reshape(x, {x.dim(0), steps, x.dim(-2), x.dim(-1)});
}

/// Null if `nn.attention` does not fit the call.
Tensor attendWhole(LayerCall &call, const Heads &heads, const nn::Axes &axes, Tensor mask) {
  bool hasOneAxis = heads.query.rank() == 4;
  if (returnsScores(call) || !llvm::equal(axes, llvm::seq<int64_t>(1, heads.query.rank() - 2)) ||
      (!hasOneAxis && (mask || isCausal(call))))
    return {};
  WholeAttention whole{withOneAxisOfSteps(heads.query),
                       withOneAxisOfSteps(heads.key),
                       withOneAxisOfSteps(heads.value),
                       {.mask = mask ? alignMask(mask, 1, 4) : mask,
                        .scale = scaleOf(heads),
                        .causal = isCausal(call),
                        .additive = hasOlderMasks(call)}};
  if (!whole.fits())
    return {};
  whole.addDropout(call);
  Tensor y = whole.build(call);
  if (mask && zeroesMaskedWeights(call, heads)) {
    Tensor allowed = nn::toFloat(withCausalMask(call, heads, whole.options.mask));
    y = nn::select(nn::transpose(nn::max(allowed, 3, true), {0, 2, 1, 3}) > 0, y, 0);
  }
  nn::Shape shape = heads.query.shape();
  shape.back() = y.dim(-1);
  return nn::reshape(y, shape);
}

} // namespace

LayerValues attend(LayerCall &call, const Heads &heads, const nn::Axes &axes, Tensor mask) {
  Tensor whole = attendWhole(call, heads, axes, mask);
  LayerValues outputs = whole ? LayerValues{whole} : attendInParts(call, heads, axes, mask);
  if (heads.gate)
    outputs[0].tensor = outputs[0].tensor * heads.gate;
  return outputs;
}

} // namespace mlc::frontend
