// Kernels of several stages, the random numbers and the tables that they read.
#include "test/unit/compiler/harness/checks.h"

namespace mlc::harness {
namespace {

using namespace nn;

Tensor dropOut(Graph &graph, Tensor x) {
  Tensor key = graph.given({}, {7}, graph.builder.getI64Type());
  return select(uniform(key, x.shape()) >= 0.25, x, 0);
}

/// With its residual and its dropout.
Case layerNormalization(const char *name, Batch batch, int64_t tokens, int64_t width) {
  auto build = [=](Graph &g) -> Tensors {
    Tensor x = g.input({kBatch, tokens, width});
    x = x + dropOut(g, g.input(x.shape()) + g.input({width}));
    Tensor centered = x - mean(x, {-1}, true);
    Tensor scaled = centered * rsqrt(mean(square(centered), {-1}, true) + 1e-3);
    Tensor y = scaled * g.input({width});
    return {sum(square(y + g.input(y.shape()) + g.input({width})), {0, 1, 2})};
  };
  return {name, build, batch};
}

/// Dense layers, their loss, and an update of each weight in place.
Case denseLayers(const char *name, Batch batch, Shape widths) {
  auto build = [=](Graph &g) -> Tensors {
    Tensor x = g.input({kBatch, widths.front()});
    std::vector<Variable> variables;
    Tensors weights;
    auto weight = [&](ShapeRef shape) {
      return weights.emplace_back(read(g.builder, variables.emplace_back(g.variable(shape))));
    };
    for (int64_t width : ShapeRef(widths).drop_front()) {
      Tensor product = matmul(variables.empty() ? x : relu(x), weight({x.dim(-1), width}));
      x = product + weight({width});
    }
    Tensor labels = oneHot(g.integers({kBatch}, 0, widths.back() - 1), widths.back());
    Tensor loss = mean(softmaxCrossEntropy(x, labels), {0});
    for (auto [variable, old, slope] : llvm::zip_equal(variables, weights, gradient(loss, weights)))
      assign(variable, old - slope * 0.5);
    return {loss, argmax(x, -1)};
  };
  return {name, build, batch, false};
}

/// Stages that read each other's rows at other places than their own.
Tensors rearrangedRows(Graph &g) {
  Tensor x = exp(g.input({kBatch, 6, 40}));
  Tensor shares = reshape(x / sum(x, {-1}, true), {kBatch, 240});
  Tensor joined = concat({reverse(shares, 1), pad(slice(shares, 1, 3, 50), {0, 2}, {0, 1})}, 1);
  return {take(joined - max(joined, {1}, true), g.integers({kBatch, 9}, -2, 300))};
}

/// The mean and the variance of each column, and what follows from them.
Tensors columnStatistics(Graph &g) {
  Moments statistics = moments(g.input({kBatch, 3, 44}), {0, 1});
  return {rsqrt(statistics.variance + 1) * statistics.mean, statistics.variance};
}

/// Whether four lanes can share a run of Philox depends on the row's length, and on a slice's
/// start.
Tensors randomRows(Graph &g) {
  Tensor key = g.given({}, {11}, g.builder.getI64Type());
  Tensors draws;
  for (int64_t width : {1, 3, 4, 8, 37, 64})
    draws.push_back(uniform(key, {kBatch, 2, width}));
  draws.push_back(slice(uniform(key, {kBatch, 48}), 1, 2, 32));
  draws.push_back(slice(uniform(key, {kBatch, 56}), 1, 4, 32));
  draws.push_back(transpose(uniform(key, {16, 8}), {1, 0}));
  return draws;
}

Tensors longRowsOfATable(Graph &g) {
  return {tanh(gather(g.input({40, 20}), g.integers({kBatch, 6}, -1, 40)))};
}

/// Enough rows for threads to share, and more ids than a GPU merges in one launch.
Tensors manyRepeatedIds(Graph &g) {
  return {tanh(gather(g.input({90, 8}), g.integers({kBatch, 260}, -1, 90)))};
}

const Case kCases[] = {layerNormalization("LayerNormalization", {3, 2}, 64, 128),
                       layerNormalization("LayerNormalizationWithAShortTile", {2, 2}, 211, 54),
                       denseLayers("DenseLayers", {32, 29}, {30, 64, 64, 2}),
                       denseLayers("AwkwardDenseLayers", {131, 129}, {37, 71, 53, 10}),
                       {"RearrangedRows", rearrangedRows, {211, 209}},
                       {"ColumnStatistics", columnStatistics, {9, 7}},
                       {"RandomRows", randomRows, {}, false},
                       {"LongRowsOfATable", longRowsOfATable},
                       {"ManyRepeatedIds", manyRepeatedIds}};
MLC_CASES(Stages, kCases);

} // namespace
} // namespace mlc::harness
