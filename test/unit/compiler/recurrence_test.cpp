// LSTM and GRU layers, and the sums that leave a scan.
#include "dialects/nn/recurrence.h"
#include "test/unit/compiler/harness/checks.h"
#include "test/unit/compiler/harness/compiled.h"

#include <cmath>

namespace mlc::harness {
namespace {

using namespace nn;
using Step = const Tensors &;
constexpr int64_t B = kBatch;
enum Gates : uint8_t { kGru = 3, kLstm = 4 };

struct Layer {
  Gates gates;
  int64_t steps, units;
  bool reverse = false;

  Tensors operator()(Graph &g) const {
    double limit = 1.5 / std::sqrt(units);
    // A product, which dies with the call, lets the gates take its place.
    RecurrentInputs inputs{g.input({B, steps, gates * units}) * 2,
                           g.input({units, gates * units}, -limit, limit),
                           g.input({gates * units}),
                           g.integers({B, steps}, 0, 3) > 0,
                           {g.input({B, units})},
                           reverse};
    if (gates == kLstm)
      inputs.states.push_back(g.input({B, units}));
    auto [outputs, results] = gates == kLstm ? lstm(inputs) : gru(inputs);
    results.push_back(outputs);
    return results;
  }
};

Tensors withDefaults(Graph &g) {
  Tensor zeros = fill(g.builder, {B, 2}, 0), x = g.input({B, 3, 8}), kernel = g.input({2, 8});
  RecurrentInputs inputs{.projected = x, .kernel = kernel, .states = {zeros, zeros}};
  Tensor last = lstm(inputs).lastStates[0];
  inputs.reverse = true;
  return {last, lstm(inputs).outputs};
}

/// Weights that each step uses twice, and one whose terms are no products.
Tensors sharedWeights(Graph &g) {
  Tensor weights = g.input({4, 4}), bias = g.input({4}), first = g.input({B, 4});
  return scan(g.builder, 3, first, g.input({3, B, 4}), true,
              [&](Step h, Step x) {
                Tensor next = tanh(matmul(h[0], weights) + matmul(x[0], weights) + bias);
                return ScanResult{{next * sum(weights, 0)}, {next}};
              })
      .outputs;
}

Tensors sharedFilter(Graph &g) {
  Tensor filter = g.input({2, 3, 3}), first = g.input({B, 5, 3});
  return scan(g.builder, 3, first, g.input({3, B, 5, 3}), false,
              [&](Step h, Step x) {
                return ScanResult{{tanh(conv(h[0], filter, {{1}, {1}, {0}}, {1}) + x[0])}, {}};
              })
      .carries;
}

std::vector<Case> recurrenceCases() {
  return {{"lstm", Layer{kLstm, 4, 5}},
          {"gru", Layer{kGru, 4, 19, true}, {3, 2}},
          {"lstm_of_one_step", Layer{kLstm, 1, 1, true}},
          {"lstm_with_defaults", withDefaults, {3, 2}},
          {"lstm_saves_nothing", Layer{kLstm, 3, 9, true}, {}, false},
          {"gru_saves_nothing", Layer{kGru, 3, 2}, {}, false},
          {"lstm_decomposed", Layer{kLstm, 3, 2, true}, {}, true, ",decompose-recurrences"},
          {"gru_decomposed", Layer{kGru, 3, 2}, {}, true, ",decompose-recurrences"},
          {"shared_weights", sharedWeights},
          {"shared_filter", sharedFilter}};
}

MLC_CASES(Recurrences, recurrenceCases());

void expectRoutinesMatchScans(const Layer &layer, Batch batch) {
  SCOPED_TRACE(testing::Message() << batch.size << " rows of " << layer.units << " units");
  Graph graph(batch);
  graph.finishWithGradients(layer(graph));
  Arrays expected =
      Compiled(graph, *after(graph, "differentiate,decompose-recurrences"), "native").run(1, 0);
  for (const std::string &cpu : runnableCpus()) {
    SCOPED_TRACE("--cpu " + cpu);
    Compiled program(graph, *graph.module, cpu);
    Arrays outcomes[] = {program.run(1, NAN), program.run(2, NAN)};
    EXPECT_TRUE(outcomes[0][0].values == outcomes[1][0].values) << "the last state, on two threads";
    for (const Arrays &outcome : outcomes) {
      for (auto [index, have, want] : llvm::enumerate(outcome, expected)) {
        Number scale = 1, error = 0;
        for (auto [x, y] : llvm::zip_equal(have.values, want.values)) {
          scale = std::max(scale, std::abs(y));
          error = std::isnan(x) ? INFINITY : std::max(error, std::abs(x - y));
        }
        // The loss is one long sum that cancels.
        EXPECT_LE(error, (want.shape.empty() ? 1e-3 : 1e-5) * scale) << "in outcome " << index;
      }
    }
  }
}

TEST(Recurrences, MatchTheirScansOverLongSequences) {
  expectRoutinesMatchScans({kLstm, 200, 64, true}, {32, 31});
}

TEST(Recurrences, MatchTheirScansInGroupsOfAnySize) {
  expectRoutinesMatchScans({kGru, 5, 75}, {53, 50});
  expectRoutinesMatchScans({kLstm, 5, 67}, {3, 3});
}

TEST(Recurrences, MatchTheirScansWhenThreadsDivideTheKernel) {
  expectRoutinesMatchScans({kLstm, 3, 187}, {7, 6});
  expectRoutinesMatchScans({kGru, 3, 224, true}, {2, 2});
}

} // namespace
} // namespace mlc::harness
