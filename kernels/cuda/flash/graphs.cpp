#include "kernels/cuda/flash/graphs.h"

namespace mlc::cuda {
namespace {

using Layout = Fusion::Layout;
using Tensor = Fusion::Tensor;

constexpr cudnnDataType_t kBfloat16 = CUDNN_DATA_BFLOAT16;

/// cuDNN names the axes [rows, heads, steps, depth].
Layout layoutOf(const Extent &extent) {
  auto [rows, steps, heads, depth] = extent;
  return {{rows, heads, steps, depth}, {steps * heads * depth, depth, heads * depth, 1}};
}

/// What both directions have.
class FlashGraph : public Fusion {
public:
  explicit FlashGraph(const FlashSizes &sizes) : sizes(sizes) {}

  Tensor heads(FlashTensor id, const Extent &extent) {
    return stored(id, kBfloat16, layoutOf(extent));
  }
  Tensor transposedHeads(FlashTensor id, const Extent &extent) {
    return stored(id, kBfloat16, layoutOf(extent).transposed());
  }
  Axes perQuery() const { return {sizes.rows, sizes.heads, sizes.queries, 1}; }
  Axes perScore() const { return {sizes.rows, sizes.heads, sizes.queries, sizes.keys}; }

  Tensor biasedScores() {
    Tensor scores = apply(CUDNN_POINTWISE_MUL, {matmul(query, key, temporary(perScore())), scale});
    if (sizes.biasRows == 0)
      return scores;
    Layout bias = Layout::packed({sizes.biasRows, sizes.biasHeads, sizes.queries, sizes.keys});
    return apply(CUDNN_POINTWISE_ADD, {scores, stored(kBias, kBfloat16, bias)});
  }

  Tensor withCausalMask(const Tensor &scores) {
    if (!sizes.causal)
      return scores;
    Tensor isPast = apply(CUDNN_POINTWISE_CMP_GE, {indexAlong(scores, 2), indexAlong(scores, 3)},
                          CUDNN_DATA_BOOLEAN);
    return apply(CUDNN_POINTWISE_BINARY_SELECT, {scores, scalar(kMinusInfinity), isPast});
  }

  /// `result = perScore^T * perQuery`, summed over the query's heads that share one of `result`.
  void sumOverQueries(const Tensor &perScore, const Tensor &perQuery, const Tensor &result) {
    Tensor transposed = transpose(perScore, kBfloat16);
    if (sizes.heads == sizes.keyHeads) {
      matmul(transposed, perQuery, result);
      return;
    }
    Axes allHeads = result.layout.lengths;
    allHeads[1] = sizes.heads;
    reduce(CUDNN_REDUCE_TENSOR_ADD, matmul(transposed, perQuery, temporary(allHeads, kBfloat16)),
           result);
  }

  FlashSizes sizes;
  Tensor query = heads(kQuery, sizes.ofQuery()), key = transposedHeads(kKey, sizes.ofKey());
  Tensor output = heads(kOutput, sizes.ofOutput()), scale = scalar(kScale);
  Tensor logSums = stored(kLogSums, CUDNN_DATA_FLOAT, Layout::packed(perQuery()));
};

} // namespace

Fusion flashForward(const FlashSizes &sizes) {
  FlashGraph g(sizes);
  Tensor scores = g.withCausalMask(g.biasedScores());
  Tensor largest = g.reduce(CUDNN_REDUCE_TENSOR_MAX, scores, g.temporary(g.perQuery()));
  Tensor powers = g.apply(CUDNN_POINTWISE_EXP, {g.apply(CUDNN_POINTWISE_SUB, {scores, largest})});
  Tensor sums = g.reduce(CUDNN_REDUCE_TENSOR_ADD, powers, g.temporary(g.perQuery()));
  g.apply(CUDNN_POINTWISE_ADD, {largest, g.apply(CUDNN_POINTWISE_LOG, {sums})}, g.logSums);
  Tensor weights = g.apply(CUDNN_POINTWISE_DIV, {powers, sums}, kBfloat16);
  g.matmul(weights, g.heads(kValue, sizes.ofValue()), g.output);
  return g;
}

Fusion flashGradient(const FlashSizes &sizes) {
  FlashGraph g(sizes);
  Tensor outputGrad = g.heads(kOutputGrad, sizes.ofOutput());
  // Each query's mean of its weights' gradients. The factor 1 stands where dropout's would.
  Tensor products = g.apply(CUDNN_POINTWISE_MUL, {outputGrad, g.output});
  Tensor sums = g.reduce(CUDNN_REDUCE_TENSOR_ADD, products, g.temporary(g.perQuery()));
  Tensor means = g.apply(CUDNN_POINTWISE_MUL, {sums, g.scalar(kOne)},
                         g.stored(kMeans, CUDNN_DATA_FLOAT, g.logSums.layout));

  Tensor exponents = g.apply(CUDNN_POINTWISE_SUB, {g.biasedScores(), g.logSums});
  Tensor weights = g.apply(CUDNN_POINTWISE_EXP, {g.withCausalMask(exponents)});
  g.sumOverQueries(weights, outputGrad, g.heads(kValueGrad, sizes.ofValue()));

  Tensor value = g.transposedHeads(kValue, sizes.ofValue());
  Tensor weightGrads = g.matmul(outputGrad, value, g.temporary(g.perScore()));
  Tensor centred = g.apply(CUDNN_POINTWISE_SUB, {weightGrads, means});
  Tensor scoreGrads = g.apply(CUDNN_POINTWISE_MUL, {centred, weights});
  Tensor productGrads = g.apply(CUDNN_POINTWISE_MUL, {scoreGrads, g.scale});
  g.sumOverQueries(productGrads, g.query, g.heads(kKeyGrad, sizes.ofKey()));
  // With a stored float32 sum before this result, cuDNN would add with atomics, and none of its
  // notes would say so. Without one it keeps `productGrads` in its workspace.
  g.matmul(productGrads, g.transpose(g.key, kBfloat16), g.heads(kQueryGrad, sizes.ofQuery()));
  return g;
}

} // namespace mlc::cuda
