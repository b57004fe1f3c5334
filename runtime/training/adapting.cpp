#include "runtime/training/adapting.h"

#include "runtime/engine/variables.h"
#include "runtime/support/text.h"
#include "runtime/training/feed.h"

#include <algorithm>
#include <format>

namespace mlc {
namespace {

bool holdsOnly(const HostBuffer &buffer, float value) {
  return std::ranges::all_of(buffer.as<float>(), [&](float x) { return x == value; });
}

/// The layers whose mean is still 0 and whose variance is still 1.
struct Unadapted {
  std::vector<std::string> waiting;
  std::vector<std::string> loaded; ///< Those that were given just these values.
};

/// Also readies the state for a pass.
Unadapted survey(Session &session) {
  const std::vector<abi::Variable> &variables = session.model().variables;
  State &state = session.editState();
  Unadapted layers;
  for (size_t i = 0; i < variables.size(); ++i) {
    // An interrupted pass may have left its sums.
    if (variables[i].adapts && variables[i].role == abi::Role::Metric)
      std::ranges::fill(state[i].as<float>(), 0);
    if (!isCount(variables[i]))
      continue;
    float &count = state[i].as<float>().front();
    if (holdsOnly(state[i - 2], 0) && holdsOnly(state[i - 1], 1))
      (count < 0 ? layers.waiting : layers.loaded).push_back(variables[i].layer);
    else // They may have been set without the count.
      count = std::max(count, 0.0f);
  }
  return layers;
}

void runPass(Runner &runner, data::RowRange rows) {
  Session &session = runner.session();
  Feed feed(session, rows);
  int64_t batches = feed.batchesPerPass();
  for (int64_t number = 0; number < batches; ++number) {
    session.adapt(feed.load(number, batches));
    runner.announceAdapting();
  }
  session.finishAdapting();
}

} // namespace

void adaptStatistics(Runner &runner, data::RowRange rows) {
  if (std::ranges::none_of(runner.session().model().variables, isCount))
    return;
  Unadapted layers = survey(runner.session());
  if (!layers.loaded.empty() && !runner.resumed)
    runner.note(std::format("the weights give {} mean 0 and variance 1, which change nothing; "
                            "only a Normalization that gets no weights adapts to the data",
                            formatNames(layers.loaded)));
  if (!layers.waiting.empty())
    runner.note(std::format("adapting the mean and variance of {} to {}",
                            formatNames(layers.waiting), formatCount(rows.size(), "training row")));
  // A layer that follows another needs a pass of its own.
  for (; !layers.waiting.empty(); layers = survey(runner.session()))
    runPass(runner, rows);
}

} // namespace mlc
