// The jobs that make one pass over the data: evaluating and predicting.
#include "runtime/data/prediction_writer.h"
#include "runtime/engine/row_states.h"
#include "runtime/support/error.h"
#include "runtime/support/text.h"
#include "runtime/training/feed.h"
#include "runtime/training/jobs.h"
#include "runtime/training/outputs.h"
#include "runtime/training/runner.h"

#include <format>

namespace mlc {
namespace {

std::unique_ptr<data::RowSource> rowsFor(data::Use use, data::Dataset &dataset,
                                         const Session &session, const NoteSink &note) {
  data::Schema schema = session.preprocessing().schema;
  auto source = openRows(session, dataset, {use, session.model(), schema, note});
  checkWholeBatches(session.model(), source->rows(), "the data");
  dataset.reportUnused({use}, session.model(), note);
  return source;
}

/// Gives `step` each batch, until a hook stops the job.
template <typename Step>
void runPass(Runner &runner, Activity activity, data::RowSource &source, Step step) {
  Feed feed(runner.session(), data::RowRange::all(source));
  int64_t batches = feed.batchesPerPass();
  runner.enter(activity, 0, batches);
  runner.run([&] {
    for (int64_t number = 0; number < batches && !runner.stopped; ++number)
      runner.runStep([&]() -> Batch & { return feed.load(number, batches); }, step);
  });
}

} // namespace

void evaluate(Session &session, data::Dataset &dataset, Hooks hooks, const NoteSink &note) {
  checkOutputs(hooks, {&dataset});
  auto source = rowsFor(data::Use::Evaluate, dataset, session, note);
  Runner runner(session, std::move(hooks), note);
  session.resetMetrics(Phase::Eval);
  runPass(runner, Activity::Evaluating, *source, [&](Batch &batch) { session.evalStep(batch); });
  if (runner.state.batchesDone < runner.state.batches)
    note(std::format("a hook stopped the job, so the results cover only {} of {} batches",
                     runner.state.batchesDone, runner.state.batches));
}

void predict(Session &session, data::Dataset &dataset, const std::filesystem::path &output,
             Hooks hooks, const NoteSink &note) {
  if (dataset.isStoredIn(output))
    throw InputError(
        std::format("cannot write predictions to '{}': it holds the data", output.string()));
  checkOutputs(hooks, {&dataset}, output);
  auto source = rowsFor(data::Use::Predict, dataset, session, note);
  auto writer = data::createPredictionWriter(output, session.model(), *source,
                                             session.preprocessing().schema, note);
  Runner runner(session, std::move(hooks), note);
  runPass(runner, Activity::Predicting, *source,
          [&](Batch &batch) { writer->append(session.predict(batch), batch.rows); });
  if (runner.state.batchesDone < runner.state.batches)
    throw std::runtime_error(
        std::format("a hook stopped the job after {} of {} batches, so '{}' was not written",
                    runner.state.batchesDone, runner.state.batches, output.string()));
  writer->finish();
  note(std::format("wrote the predictions for {} to {}", formatCount(source->rows(), "row"),
                   output.string()));
}

} // namespace mlc
