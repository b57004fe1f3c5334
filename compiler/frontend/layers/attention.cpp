// Attention without projections: Luong's, which multiplies, and Bahdanau's, which adds.
#include "compiler/frontend/layers/attention.h"

#include "compiler/frontend/layers/activations.h"
#include "compiler/frontend/layers/einsum.h"
#include "compiler/frontend/layers/layers.h"
#include "compiler/frontend/training/random.h"

namespace mlc::frontend {

Tensor stepsAhead(const LayerCall &call, int64_t queries, int64_t keys) {
  nn::Shape shape{1, queries, keys};
  return nn::iota(call.builder(), shape, 2) - nn::iota(call.builder(), shape, 1);
}

Tensor bothMasks(const LayerCall &call, Tensor lhs, Tensor rhs) {
  if (!lhs || !rhs)
    return lhs ? lhs : rhs;
  if (!nn::broadcastShapes(lhs.shape(), rhs.shape()))
    call.failOnInputs("has masks of the shapes " + nn::toString(lhs.shape()) + " and " +
                      nn::toString(rhs.shape()) + ", which do not broadcast to one");
  return nn::logicalAnd(lhs, rhs);
}

Tensor maskArgument(LayerCall &call, const std::string &keyword, Tensor fallback) {
  Tensor given = call.keywordInput(keyword);
  if (given && given.rank() < 2)
    call.failOnInputs("needs its '" + keyword + "' to have at least 2 axes");
  return given ? nn::notEqual(given, 0) : fallback;
}

void checkMask(const LayerCall &call, Tensor mask, nn::ShapeRef shape) {
  if (nn::broadcastShapes(mask.shape(), shape) != nn::Shape(shape))
    call.failOnInputs("needs a mask that broadcasts to " + nn::toString(shape) +
                      ", but it comes to " + nn::toString(mask.shape()));
}

/// The rate of dropout, and noise of that shape unless the call drops nothing.
static std::pair<double, Tensor> readDropout(LayerCall &call, nn::ShapeRef shape) {
  double rate = call.settings.number("dropout", 0, kFraction);
  std::optional<int64_t> seed = call.settings.seed();
  bool drops = call.isTraining() && rate > 0;
  return {rate, drops ? nn::uniform(call.randomKey(seed), shape) : Tensor()};
}

Tensor dropWeights(LayerCall &call, Tensor weights) {
  auto [rate, noise] = readDropout(call, weights.shape());
  return noise ? dropOut(weights, noise, rate) : weights;
}

std::optional<nn::AttentionLayout> WholeAttention::layout() const {
  return nn::AttentionLayout::find({query.shape(), key.shape(), value.shape()}, query.dim(-2));
}

void WholeAttention::addDropout(LayerCall &call) {
  if (auto [rate, noise] = readDropout(call, scores()); noise) {
    options.kept = noise >= rate;
    options.gain = rate < 1 ? 1 / (1 - rate) : 0;
  }
}

Tensor WholeAttention::build(const LayerCall &call) const {
  static_assert(kMaskedLogit == nn::kMaskedScore);
  call.checkSize(scores()); // The decomposition would store them.
  nn::AttentionOptions whole = options;
  if (whole.mask) {
    checkMask(call, whole.mask, scores());
    nn::Shape shape = whole.mask.shape();
    shape.insert(shape.begin(), 4 - shape.size(), 1);
    shape.back() = key.dim(1);
    whole.mask = nn::broadcastTo(whole.mask, shape);
  }
  return nn::attention(query, key, value, whole);
}

namespace {

/// [..., queries, keys, width]
Tensor sumsOfPairs(LayerCall &call, Tensor query, Tensor key) {
  Tensor lhs = nn::expandDims(query, -2), rhs = nn::expandDims(key, -3);
  std::optional<nn::Shape> shape = nn::broadcastShapes(lhs.shape(), rhs.shape());
  if (!shape)
    call.failOnInputs("needs a query and a key that differ only in their number of steps");
  call.checkSize(*shape);
  return lhs + rhs;
}

/// The weighted values and the weights. `mask` is that of the values, or null.
LayerValues weighValues(LayerCall &call, Tensor scores, Tensor value, Tensor mask) {
  if (mask && mask.rank() < scores.rank())
    mask = nn::expandDims(mask, -2);
  if (call.arguments.flag("use_causal_mask", false))
    mask = bothMasks(call, mask, stepsAhead(call, scores.dim(-2), scores.dim(-1)) <= 0);
  if (mask) {
    checkMask(call, mask, scores.shape());
    scores = nn::select(mask, scores, scores + kMaskedLogit);
  }
  Tensor weights = dropWeights(call, nn::softmax(scores, -1));
  return {checkedEinsum(call, "...qk,...kd->...qd", {weights, value}), weights};
}

/// The same without the weights, as a single head. Null if that does not fit the call.
Tensor weighByProducts(LayerCall &call, Tensor query, Tensor key, Tensor value, Tensor mask) {
  WholeAttention whole{nn::expandDims(query, -2), nn::expandDims(key, -2),
                       nn::expandDims(value, -2)};
  if (!whole.fits() || call.arguments.flag("return_attention_scores", false))
    return {};
  if (mask) {
    mask = mask.rank() < 3 ? nn::expandDims(mask, -2) : mask;
    checkMask(call, mask, nn::dropAxes(whole.scores(), 1));
    whole.options.mask = nn::expandDims(mask, 1);
  }
  whole.options.causal = call.arguments.flag("use_causal_mask", false);
  whole.options.additive = true;
  whole.addDropout(call);
  return nn::squeeze(whole.build(call), 2);
}

LayerValues luong(LayerCall &call, Tensor query, Tensor key, Tensor value, Tensor mask) {
  Tensor scale;
  if (call.settings.flag("use_scale", false))
    scale = call.weight({"scale", {}, "Ones"});
  auto scaled = [&](Tensor x) { return scale ? x * scale : x; };
  if (call.settings.choice("score_mode", {"dot", "concat"}) == "concat") {
    Tensor weight = call.weight({"concat_score_weight", {}, "Ones"});
    Tensor scores = nn::sum(nn::tanh(scaled(sumsOfPairs(call, query, key))), -1) * weight;
    return weighValues(call, scores, value, mask);
  }
  if (Tensor output = weighByProducts(call, scaled(query), key, value, mask))
    return {output};
  return weighValues(call, scaled(checkedEinsum(call, "...qd,...kd->...qk", {query, key})), value,
                     mask);
}

LayerValues bahdanau(LayerCall &call, Tensor query, Tensor key, Tensor value, Tensor mask) {
  Tensor terms = nn::tanh(sumsOfPairs(call, query, key));
  if (call.settings.flag("use_scale", true))
    terms = terms * call.weight({"scale", {query.dim(-1)}, "GlorotUniform"});
  return weighValues(call, nn::sum(terms, -1), value, mask);
}

template <decltype(luong) *weigh>
LayerValues attention(LayerCall &call) {
  Tensors x = call.inputs();
  if (x.size() < 2 || x.size() > 3)
    call.failOnInputs(
        llvm::formatv("needs a query, a value and perhaps a key, but has {0} inputs", x.size()));
  if (llvm::any_of(x, [&](Tensor input) { return input.rank() < 3; }))
    call.failOnInputs("needs inputs of at least 3 axes, the batch included; with fewer, Keras lets "
                      "the rows of a batch attend to each other, which mlc does not support",
                      "Reshape((1, -1)) gives an input an axis of steps");
  // A list of masks, even a partly empty one, replaces the inputs' own.
  Tensor queryMask = maskArgument(call, maskKeyword(0));
  Tensor valueMask = maskArgument(call, maskKeyword(1));
  if (call.keywordValues(maskKeyword(2)).empty() && !queryMask && !valueMask) {
    queryMask = call.inputValues()[0].mask;
    valueMask = call.inputValues()[1].mask;
  }

  LayerValues outputs = weigh(call, x[0], x.back(), x[1], valueMask);
  LayerValue &output = outputs.front();
  if (queryMask) {
    checkMask(call, nn::expandDims(queryMask, -1), output.tensor.shape());
    output.tensor = nn::select(nn::expandDims(queryMask, -1), output.tensor, 0);
    output.mask = nn::broadcastTo(queryMask, nn::ShapeRef(output.tensor.shape()).drop_back());
  }
  if (call.arguments.flag("return_attention_scores", false))
    return outputs;
  return {output};
}

} // namespace

LayerFamily attentionLayers() {
  return {{"AdditiveAttention", attention<bahdanau>}, {"Attention", attention<luong>}};
}

} // namespace mlc::frontend
