#include "runtime/training/fit_plan.h"

#include "runtime/data/holdout.h"
#include "runtime/support/error.h"
#include "runtime/training/feed.h"

#include <algorithm>
#include <format>
#include <limits>

namespace mlc {
namespace {

constexpr int64_t kEndless = std::numeric_limits<int64_t>::max();

int64_t divideUp(int64_t total, int64_t part) { return total / part + (total % part != 0); }

void checkAtLeast(std::string_view what, std::optional<int64_t> value, int64_t least) {
  if (value && *value < least)
    throw InputError(std::format("{} must be at least {}, but is {}", what, least, *value));
}

void check(const FitOptions &options) {
  checkAtLeast("the number of epochs", options.epochs, 0);
  checkAtLeast("the number of steps", options.steps, 0);
  checkAtLeast("the number of steps per epoch", options.stepsPerEpoch, 1);
  checkAtLeast("the number of validation steps", options.validationSteps, 1);
  checkAtLeast("the number of steps between validations", options.validateEverySteps, 1);
  checkAtLeast("the number of steps between checkpoints", options.checkpointSteps, 1);
  checkAtLeast("the number of checkpoints to keep", options.keepCheckpointMax, 0);
  if (options.checkpointSeconds && !(*options.checkpointSeconds > 0))
    throw InputError(std::format("the seconds between checkpoints must be above 0, but are {}",
                                 *options.checkpointSeconds));
  if (!options.modelDir &&
      (options.checkpointSteps || options.checkpointSeconds || options.keepCheckpointMax))
    throw InputError("checkpoints need a model folder");
  if (!options.validationSplit)
    return;
  if (options.validationData)
    throw InputError("give either validation data or a validation split, not both");
  if (!(*options.validationSplit > 0 && *options.validationSplit < 1))
    throw InputError(std::format("the validation split must be at least 0 and below 1, but is {}",
                                 *options.validationSplit));
}

} // namespace

FitPlan::FitPlan(const Session &session, data::Dataset &dataset, data::Schema &schema,
                 const FitOptions &options, const NoteSink &note)
    : batchSize(session.model().batchSize), mostSteps(options.steps.value_or(kEndless)),
      mostEpochs(options.epochs.value_or(options.steps ? kEndless : 1)),
      stepsPerEpoch(options.stepsPerEpoch), validateEverySteps(options.validateEverySteps) {
  check(options);
  const abi::Model &model = session.model();
  if (!options.classWeights.empty()) // To refuse them before the data is read.
    std::ignore = data::ClassWeights(options.classWeights, model);
  chooseRows(session, dataset, options,
             {data::Use::Train, model, schema, note, options.validationSplit.value_or(0)});
  if (!options.classWeights.empty() && trainingSource->hasSampleWeights())
    throw InputError("give either class weights or a 'sample_weight' array, not both");
  if (options.validationSteps && !validation)
    throw InputError("validation steps need validation data or a validation split");
  if (options.validateEverySteps && !validation)
    throw InputError("validating every few steps needs validation data or a validation split");
  if (validation)
    validationSteps = std::min(options.validationSteps.value_or(kEndless),
                               divideUp(validation->size(), batchSize));
}

void FitPlan::chooseRows(const Session &session, data::Dataset &dataset, const FitOptions &options,
                         data::RowRequest request) {
  const abi::Model &model = request.model;
  const NoteSink &note = request.note;
  trainingSource = openRows(session, dataset, request);
  training = data::RowRange::all(*trainingSource);
  std::vector<data::Use> uses{data::Use::Train};
  if (options.validationSplit) {
    validation = training;
    validation->begin = training.end = data::firstHeldOutRow(training.size(), request.heldOut);
  } else if (options.validationData) {
    request.use = data::Use::Validate;
    validationSource = openRows(session, *options.validationData, request);
    if (options.validationData == &dataset)
      uses.push_back(data::Use::Validate);
    else
      options.validationData->reportUnused({data::Use::Validate}, model, note);
  } else if (dataset.hasTestPart(model)) {
    request.use = uses.emplace_back(data::Use::ValidateOnTestPart);
    validationSource = openRows(session, dataset, request);
  }
  if (validationSource)
    validation = data::RowRange::all(*validationSource);
  dataset.reportUnused(uses, model, note);
}

int64_t FitPlan::stepsLeftInEpoch(const Position &position) const {
  if (stepsPerEpoch)
    return std::max<int64_t>(*stepsPerEpoch - position.stepsInEpoch, 0);
  bool isPassOver = position.stepsInEpoch > 0 && position.nextRow.row == 0;
  return isPassOver ? 0 : divideUp(training.size() - position.nextRow.row, batchSize);
}

int64_t FitPlan::stepsToValidation(const Position &position) const {
  if (!validateEverySteps)
    return kEndless;
  int64_t past = position.step % *validateEverySteps;
  bool isDue = past == 0 && position.validatedStep < position.step && position.stepsInEpoch > 0;
  return isDue ? 0 : *validateEverySteps - past;
}

FitPlan::Totals FitPlan::totalsFrom(const Position &position) const {
  int64_t first = stepsLeftInEpoch(position), later = stepsLeftInEpoch({});
  int64_t laterEpochs = mostEpochs - position.epochsDone - 1;
  int64_t byEpochs = kEndless;
  if (laterEpochs < 0)
    byEpochs = 0;
  else if (laterEpochs <= (kEndless - first) / later)
    byEpochs = first + laterEpochs * later;
  int64_t left = std::clamp<int64_t>(mostSteps - position.step, 0, byEpochs);
  int64_t epochs = position.epochsDone + (left > 0 || position.stepsInEpoch > 0) +
                   divideUp(std::max<int64_t>(left - first, 0), later);
  return {position.step + left, epochs};
}

} // namespace mlc
