// What only a GPU's code has: teams of threads, vectors, combined launches, layouts and precisions.
#include "test/unit/compiler/harness/bounds.h"
#include "test/unit/compiler/harness/checks.h"
#include "test/unit/compiler/harness/compiled.h"

#include "dialects/nn/ops.h"

#include <gmock/gmock.h>

#include <cmath>

namespace mlc::harness {
namespace {

using namespace nn;
constexpr int64_t B = kBatch;
const Window kSame = {{1, 1}, {1, 1}, {1, 1}};

/// A step of SGD with momentum and clipping on `weight`, through `apply`.
Tensors descend(Graph &g, const Shape &shape, const std::function<Tensor(Tensor)> &apply) {
  Variable weight = g.variable(shape), velocity = g.variable(shape);
  Tensor w = read(g.builder, weight), y = apply(w);
  Tensor slope = gradient(sum(square(y), allAxes(y)) + sum(abs(w), allAxes(w)), w).front();
  Tensor step = read(g.builder, velocity) * 0.9 + slope * rsqrt(sum(square(slope), allAxes(slope)));
  assign(velocity, step);
  assign(weight, w - step * 0.1);
  return {y};
}

std::vector<Case> threadCases() {
  return {
      {"teams_along_rows",
       [](Graph &g) {
         Tensors results;
         for (int64_t length : {3, 4, 6, 33, 128, 130, 516, 2051}) {
           Tensor x = g.input({B, length});
           results.append({sum(x, {1}), min(x, {1})});
         }
         return results;
       },
       {},
       false},
      {"teams_across_columns",
       [](Graph &g) {
         Tensors results;
         for (auto [rows, columns] :
              {std::pair(5, 3), {9, 8}, {70, 2}, {67, 36}, {600, 4}, {521, 7}, {130, 134}}) {
           Tensor x = g.input({rows, columns});
           results.append({sum(x, {0}), max(x, {0})});
         }
         return results;
       },
       {},
       false},
      {"teams_that_also_store_their_terms",
       [](Graph &g) -> Tensors {
         Tensor y = exp(g.input({B, 4096})), z = exp(g.input({1024, 8}));
         return {y, sum(y, {1}), z, sum(z, {0})};
       },
       {},
       false},
      {"teams_with_64_bits",
       [](Graph &g) -> Tensors {
         Tensor wide = cast(g.integers({B, 300, 4}, -9, 9), g.builder.getI64Type()) * 0x1p33;
         auto [average, variance] = moments(g.input({B, 300, 8}), {0, 1});
         return {sum(wide, {0, 1}), max(wide, {1, 2}), average, variance};
       },
       {},
       false},
      {"teams_find_the_first_largest_of_a_window",
       [](Graph &g) {
         Tensors results;
         for (int64_t channels : {1, 4}) {
           Tensor x = toFloat(g.integers({B, 1200, channels}, 0, 300));
           auto pool = maxPool(x, {600}, {{600}, {0}, {0}}).value().getDefiningOp<MaxPoolOp>();
           results.append(tensorsOf(g.builder, pool.getResults()));
           results.push_back(maxPool(x + 1, {400}, {{400}, {0}, {0}}));
         }
         return results;
       },
       {},
       false},
      {"transposes_in_tiles",
       [](Graph &g) -> Tensors {
         return {transpose(g.input({40, 24}), {1, 0}), transpose(g.input({6, 5, 14}), {2, 1, 0}),
                 transpose(g.input({B, 7, 9}), {0, 2, 1}) + g.input({B, 9, 7})};
       }},
      {"vectors_off_their_alignment",
       [](Graph &g) -> Tensors {
         Tensor x = g.input({B, 3, 12}), odd = g.input({B, 3, 7});
         return {slice(x, 2, 1, 8),
                 slice(x, 2, 2, 8),
                 slice(odd, 2, 0, 4),
                 reverse(x, 2),
                 pad(x, {0, 1, 0}, {0, 2, 0}),
                 concat({odd, x, slice(odd, 2, 1, 1)}, 2)};
       }},
      {"more_small_kernels_than_one_launch_takes",
       [](Graph &g) {
         for (int64_t length = 1; length <= 60; ++length) {
           Variable variable = g.variable({length, 11});
           assign(variable, read(g.builder, variable) * 0.5 + g.input({length, 11}));
         }
         return Tensors{g.input({B})};
       },
       {},
       false},
      {"epilogues",
       [](Graph &g) -> Tensors {
         auto dense = [&](Tensor x, int64_t units) {
           Tensor product = matmul(x, g.input({x.dim(-1), units}));
           return product + g.input({units});
         };
         Tensor shared = dense(g.input({B, 20, 72}), 73);
         return {relu(dense(g.input({B, 30, 61}), 59)), shared, relu(shared)};
       },
       {},
       false},
  };
}

MLC_CASES(Threads, threadCases());

TEST(Bounds, AnIndexOffByOneIsCaught) {
  MLC_NEEDS_GPUS();
  Graph graph;
  graph.finish({-graph.input({301})});
  Compiled program(graph, *graph.module, kGpus);
  abi::Schedule schedule = program.schedule();
  EXPECT_TRUE(staysInBounds(schedule, program.bufferSizes()));

  // Threads above 300 are idle.
  std::string &ptx = schedule.gpu.ptx;
  ptx.replace(ptx.find(", 300;"), 6, ", 301;");
  EXPECT_THAT(staysInBounds(schedule, program.bufferSizes()).message(),
              testing::HasSubstr("outside buffer"));
}

/// The parameter is the number of replicas.
class Filters : public testing::TestWithParam<int> {
protected:
  void SetUp() override { MLC_NEEDS_GPUS(); }

  /// The generated kernels that one step launches for nothing but a change of layout.
  int transposingLaunches() {
    abi::Schedule schedule = Compiled(graph, *graph.module, kGpus).schedule();
    auto main = llvm::find_if(schedule.functions, [](auto &f) { return f.name == Graph::kName; });
    return llvm::count_if(main->commands, [&](const abi::Command &command) {
      return command.kind == abi::Command::Kind::Kernel &&
             schedule.gpu.kernels[command.callee].starts_with("transpose");
    });
  }

  Graph graph{{5, 3, GetParam()}};
};

TEST_P(Filters, AreTrainedInTheLibrarysLayoutAndSavedAsKerasHasThem) {
  Tensor x = graph.input({B, 5, 4, 3});
  graph.finish(descend(graph, {3, 3, 3, 5}, [&](Tensor w) { return conv(x, w, kSame, {1, 1}); }));
  expectGpusMatch(graph, *graph.module);
  EXPECT_EQ(transposingLaunches(), 0);
}

TEST_P(Filters, KeepThatLayoutThroughADepthwiseReshape) {
  Tensor x = graph.input({B, 5, 4, 3});
  // A smaller window would be generated.
  graph.finish(descend(graph, {8, 7, 3, 2}, [&](Tensor w) {
    return conv(x, reshape(w, {8, 7, 1, 6}), {{1, 1}, {4, 3}, {3, 3}}, {1, 1});
  }));
  expectGpusMatch(graph, *graph.module);
  EXPECT_EQ(transposingLaunches(), 0);
}

TEST_P(Filters, MayAlsoServeOpsThatCareAboutLayout) {
  Tensor x = graph.input({B, 5, 4, 4});
  graph.finish(descend(graph, {3, 3, 4, 4}, [&](Tensor w) {
    Tensor once = conv(x, reverse(w, 0) + w, kSame, {1, 1});
    return conv(once, transpose(w, {0, 1, 3, 2}), kSame, {1, 1}) * sum(w, {0, 1, 2});
  }));
  expectGpusMatch(graph, *graph.module);
}

INSTANTIATE_TEST_SUITE_P(Replicas, Filters, testing::Values(1, 3));

/// The largest error of a convolution and a dense layer with their gradients, relative to the size
/// of each result.
Number errorIn(Precision precision) {
  Graph graph;
  Tensor image = conv(graph.input({B, 6, 6, 8}), graph.input({3, 3, 8, 16}), kSame, {1, 1});
  Tensor product = matmul(reshape(image, {B, 576}), graph.input({576, 192}));
  graph.finishWithGradients({product + graph.input({192})});
  Arrays exact = graph.interpret(*after(graph, "differentiate"));
  Arrays actual = Compiled(graph, *graph.module, kGpus, precision).run(1, NAN);
  Number worst = 0;
  for (auto [have, want] : llvm::zip_equal(actual, exact)) {
    Number error = 0, size = 0;
    for (auto [x, y] : llvm::zip_equal(have.values, want.values)) {
      error += (x - y) * (x - y);
      size += y * y;
    }
    EXPECT_FALSE(std::isnan(error));
    if (want.values.size() > 1) // A loss may be near zero by chance.
      worst = std::max(worst, std::sqrt(error / size));
  }
  return worst;
}

TEST(Precisions, EachRoundsAsMuchAsItsTypeDoes) {
  MLC_NEEDS_GPUS();
  using testing::AllOf, testing::Gt, testing::Lt;
  EXPECT_LT(errorIn(Precision::Float32), 2e-6);
  EXPECT_THAT(errorIn(Precision::Tf32), AllOf(Gt(5e-5), Lt(1e-3)));
  EXPECT_THAT(errorIn(Precision::MixedBfloat16), AllOf(Gt(1e-3), Lt(1e-2)));
}

} // namespace
} // namespace mlc::harness
