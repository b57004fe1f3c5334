// Attention through all passes: in the routines and, where it has few steps, decomposed.
#include "dialects/nn/attention.h"
#include "dialects/nn/ops.h"
#include "test/unit/compiler/harness/checks.h"

namespace mlc::harness {
namespace {

using namespace nn;
constexpr int64_t B = kBatch;

Tensor flags(Graph &g, ShapeRef shape) { return g.integers(shape, 0, 2) > 0; }

Tensor project(Graph &g, Tensor x, int64_t heads, int64_t depth) {
  Tensor product = einsum("btc,chd->bthd", x, g.input({x.dim(2), heads, depth}));
  return product + g.input({heads, depth});
}

/// Of itself, and of another tensor, with a product after it that sums over rows for its gradient.
Tensors projectedAttention(Graph &g, int64_t steps) {
  Tensor x = g.input({B, steps, 3}), other = g.input({B, steps + 1, 2});
  Tensor own = attention(project(g, x, 2, 4), project(g, x, 1, 4), project(g, x, 1, 4),
                         {.scale = 0.5, .causal = true});
  Tensor cross = attention(own, project(g, other, 2, 4), project(g, other, 2, 4), {});
  return {einsum("bthd,hdc->btc", cross, g.input({2, 4, 3}))};
}

Tensors maskedAttention(Graph &g, int64_t steps) {
  Tensor query = g.input({B, steps, 4, 3}), key = g.input({B, steps + 1, 2, 3});
  Tensor value = g.input({B, steps + 1, 2, 5});
  // The first query has no key in a third of the rows.
  Tensor hidden = attention(query, key, value,
                            {.mask = flags(g, {B, 1, 1, steps + 1}), .scale = 2, .causal = true});
  Tensor first = equal(iota(g.builder, {1, 4, steps, steps + 1}, 3), 0);
  Tensor dropped = attention(query, key, key,
                             {.mask = logicalOr(first, flags(g, first.shape())),
                              .kept = flags(g, {B, 4, steps, steps + 1}),
                              .gain = 1.5,
                              .additive = true});
  return {hidden, dropped};
}

std::vector<Case> attentionCases() {
  return {
      {"projected", [](Graph &g) { return projectedAttention(g, 9); }},
      {"projected_and_decomposed", [](Graph &g) { return projectedAttention(g, 3); }},
      {"masked", [](Graph &g) { return maskedAttention(g, 10); }},
      {"masked_and_decomposed", [](Graph &g) { return maskedAttention(g, 2); }},
      {"other_rows_than_the_batch",
       [](Graph &g) -> Tensors {
         Tensor folded = reshape(g.input({B, 2, 8, 1, 3}), {2 * B, 8, 1, 3});
         Tensor fixed = g.input({2, 8, 1, 3});
         return {reshape(attention(folded, folded, folded, {}), {B, 48}) * g.input({48}),
                 attention(fixed, fixed, fixed, {})};
       }},
      {"in_a_loop",
       [](Graph &g) -> Tensors {
         Tensor key = g.input({B, 9, 1, 2});
         auto step = [&](const Tensors &carries, const Tensors &) -> ScanResult {
           return {{attention(carries[0], key, key * 2, {})}, {}};
         };
         return scan(g.builder, 2, {g.input({B, 8, 1, 2})}, {}, false, step).carries;
       }},
  };
}

MLC_CASES(Attention, attentionCases());

/// On one replica, the cases above join the pipeline after this pass.
TEST(MergeProducts, KeepsResultsAndGradients) {
  Graph graph;
  graph.finishWithGradients(projectedAttention(graph, 9));
  auto merged = after(graph, "merge-products,differentiate");
  std::vector<size_t> inputs;
  merged->walk([&](AttentionOp op) { inputs.push_back(op.getInputs().size()); });
  EXPECT_EQ(inputs, (std::vector<size_t>{1, 2}));
  expectPassesKeepMeaning(graph, *merged);
  expectProgramMatches(graph, *merged, {"native"});
}

} // namespace
} // namespace mlc::harness
