// The training loop.
#include "runtime/engine/row_states.h"
#include "runtime/training/adapting.h"
#include "runtime/training/checkpointer.h"
#include "runtime/training/feed.h"
#include "runtime/training/fit_plan.h"
#include "runtime/training/outputs.h"
#include "runtime/training/runner.h"

#include <algorithm>

namespace mlc {
namespace {

class Trainer {
public:
  Trainer(Runner &runner, const FitPlan &plan, const FitOptions &options, Position &position)
      : runner(runner), session(runner.session()), progress(runner.state), plan(plan),
        position(position), firstStep(position.step) {
    training.emplace(
        session, plan.training,
        FeedOptions{.seed = options.shuffle ? std::optional(session.seed()) : std::nullopt,
                    .start = position.nextRow},
        options.classWeights);
    if (plan.validation)
      validation.emplace(session, *plan.validation,
                         FeedOptions{.isValidationSource = !options.validationSplit});
    FitPlan::Totals totals = plan.totalsFrom(position);
    progress.step = position.step;
    progress.steps = totals.steps;
    progress.epoch = std::min(position.epochsDone + 1, totals.epochs);
    progress.epochs = totals.epochs;
    runner.validates = validation.has_value();
    checkForStatefulLayers(options);
  }

  void run() {
    if (hasWork())
      session.prepareToTrain(validation.has_value());
    runner.enter(Activity::Training, position.stepsInEpoch, stepsOfEpoch());
    runner.run([&] {
      adaptStatistics(runner, plan.training);
      while (hasWork())
        runEpoch();
      // As in Keras, this precedes the hooks' end. The last checkpoint's `Rewind` undoes it.
      session.finishTraining();
    });
  }

private:
  /// A short batch matters only if the job gets as far as that.
  void checkForStatefulLayers(const FitOptions &options) {
    const abi::Model &model = session.model();
    int64_t wholeBatches = (plan.training.size() - position.nextRow.row) / model.batchSize;
    if (progress.steps - position.step > wholeBatches)
      checkWholeBatches(model, plan.training.size(), "the training data");
    if (validation && plan.validationSteps > plan.validation->size() / model.batchSize)
      checkWholeBatches(model, plan.validation->size(), "the validation data");
    if (const std::string *layer = findStatefulLayer(model); layer && options.shuffle)
      runner.note("layer '" + *layer +
                  "' is stateful, so each row goes on from the same row of the batch before, but "
                  "the rows are shuffled; --no-shuffle keeps their order");
  }

  /// Or the rest of one. The totals or a hook may cut it short.
  void runEpoch() {
    auto start = Progress::Clock::now();
    int64_t batches = stepsOfEpoch();
    progress.epoch = position.epochsDone + 1;
    progress.endsEpoch = false;
    if (position.stepsInEpoch == 0)
      session.resetMetrics(Phase::Train);

    while (position.stepsInEpoch < batches && !runner.stopped) {
      runner.enter(Activity::Training, position.stepsInEpoch, batches, start);
      if (int64_t steps = plan.stepsToValidation(position); steps > 0)
        train(std::min(steps, batches - position.stepsInEpoch));
      else
        validate();
    }
    progress.endsEpoch = true;
    if (validation && position.validatedStep < position.step)
      validate();

    runner.enter(Activity::Training, position.stepsInEpoch, batches, start);
    position.reportedStep = position.step;
    if (plan.stepsLeftInEpoch(position) == 0) {
      ++position.epochsDone;
      position.stepsInEpoch = 0;
    }
    runner.sumUp(&Hook::endEpoch);
    runner.checkNotDiverged();
  }

  void train(int64_t steps) {
    int64_t number = position.step - firstStep, end = number + steps;
    auto load = [&]() -> Batch & { return training->load(number, end); };
    auto step = [&](Batch &batch) {
      session.trainStep(batch);
      position.nextRow = training->startOf(++number);
      progress.step = ++position.step;
      progress.endsEpoch = ++position.stepsInEpoch == progress.batches;
    };
    while (number < end && !runner.stopped)
      runner.runStep(load, step);
    // It may be staging a batch from the source that validation is about to use.
    if (runner.stopped)
      training.reset();
  }

  void validate() {
    int64_t batches = plan.validationSteps;
    session.resetMetrics(Phase::Eval);
    runner.enter(Activity::Validating, 0, batches);
    for (int64_t number = 0; number < batches; ++number)
      runner.runStep([&]() -> Batch & { return validation->load(number, batches); },
                     [&](Batch &batch) { session.evalStep(batch); });
    position.validatedStep = position.step;
    runner.sumUp(&Hook::afterValidation);
  }

  bool hasWork() const {
    return position.isEpochOpen() || (position.step < progress.steps && !runner.stopped);
  }

  int64_t stepsOfEpoch() const {
    return position.stepsInEpoch +
           std::min(plan.stepsLeftInEpoch(position), progress.steps - position.step);
  }

  Runner &runner;
  Session &session;
  Progress &progress;
  const FitPlan &plan;
  Position &position;
  int64_t firstStep; ///< Of this run, and so that of the feed's batch 0.
  std::optional<Feed> training, validation;
};

} // namespace

void fit(Session &session, data::Dataset &dataset, const FitOptions &options, Hooks hooks,
         const NoteSink &note) {
  checkOutputs(hooks, {&dataset, options.validationData});
  auto makePlan = [&](data::Schema schema, const NoteSink &sink) {
    FitPlan made(session, dataset, schema, options, sink);
    session.setSchema(std::move(schema));
    return made;
  };
  FitPlan plan = makePlan(session.preprocessing().schema, note);
  Position position;
  Runner runner(session, std::move(hooks), note);
  if (options.modelDir) {
    auto checkpointer = std::make_unique<Checkpointer>(runner, plan, options, position);
    checkpointer->resume([&](const data::Schema &saved) {
      plan = makePlan(saved, [](const std::string &) {});
      if (session.preprocessing().schema != saved)
        note("the data's classes, columns or statistics have changed since the checkpoint");
    });
    runner.hooks.push_back(std::move(checkpointer));
  }
  Trainer(runner, plan, options, position).run();
}

} // namespace mlc
