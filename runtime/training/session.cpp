#include "runtime/training/session.h"

#include "runtime/abi/program.h"
#include "runtime/cluster/cluster.h"
#include "runtime/data/stored_schema.h"
#include "runtime/support/error.h"
#include "runtime/weights/initial.h"
#include "runtime/weights/weights_file.h"

#include <cmath>
#include <format>

namespace mlc {

Session::Session(const abi::Image &image, const DeviceOptions &options, uint64_t seed)
    : engine(image, options), tasks(options.cluster), initialWeights(image.initialWeights),
      rate(engine.model().learningRate) {
  if (initialWeights)
    inputPreprocessing = weights::unpackPreprocessing(initialWeights, model());
  if (!tasks || tasks->isChief())
    init(seed);
}

void Session::init(uint64_t newSeed) {
  currentSeed = newSeed;
  edited = false;
  upToDate().init(newSeed);
  if (!initialWeights)
    return;
  State state = engine.save();
  weights::unpackWeights(initialWeights, model(), state);
  engine.restore(state);
}

void Session::setLearningRate(float value) {
  if (model().hasSchedule)
    throw InputError("the learning rate cannot be set, because the optimizer has a schedule; to "
                     "set it, compile the model with a constant rate");
  if (!std::isfinite(value) || value < 0)
    throw InputError(std::format("the learning rate must be 0 or more, but is {}", value));
  rate = value;
  isRateChosen = true;
}

void Session::setScale(double scale) {
  data::Preprocessing{.scale = scale}.check(model());
  inputPreprocessing.scale = scale;
  isScaleChosen = true;
}

void Session::setImageMode(data::ImageMode mode) {
  data::Preprocessing{.imageMode = mode}.check(model());
  inputPreprocessing.imageMode = mode;
  isImageModeChosen = true;
}

void Session::setSchema(data::Schema schema) {
  data::describeBeyondScale({.schema = schema});
  inputPreprocessing.schema = std::move(schema);
}

void Session::restoreUnchosenPreprocessing(const data::Preprocessing &value) {
  if (!isScaleChosen)
    inputPreprocessing.scale = value.scale;
  if (!isImageModeChosen)
    inputPreprocessing.imageMode = value.imageMode;
}

void Session::loadWeights(const std::filesystem::path &path, const NoteSink &note) {
  State loaded = upToDate().save();
  inputPreprocessing = weights::load(path, model(), loaded, note);
  data::renameOnlyOutput(inputPreprocessing.schema, model());
  engine.restore(loaded);
}

void Session::warmStart(const std::filesystem::path &path,
                        const weights::WarmStartOptions &options) {
  State loaded = upToDate().save();
  inputPreprocessing =
      weights::warmStart(path, model(), options, loaded).value_or(inputPreprocessing);
  data::renameOnlyOutput(inputPreprocessing.schema, model());
  engine.restore(loaded);
}

void Session::saveWeights(const std::filesystem::path &path) {
  engine.checkReplicasAgree();
  weights::save(path, model(), state(), inputPreprocessing);
}

const State &Session::state() {
  if (!hostState)
    hostState = engine.save();
  return *hostState;
}

State &Session::editState() {
  if (!hostState)
    hostState = engine.save();
  edited = true;
  return *hostState;
}

Engine &Session::upToDate() {
  if (edited && hostState)
    engine.restore(*hostState);
  edited = false;
  hostState.reset();
  return engine;
}

void Session::preprocess(Batch &batch) const {
  inputPreprocessing.apply(model(), batch, batch.isPartial ? ownRows() : RowShare());
}

void Session::trainStep(Batch &batch) {
  preprocess(batch);
  upToDate().trainStep(batch, currentSeed, rate);
}

void Session::evalStep(Batch &batch) {
  preprocess(batch);
  upToDate().evalStep(batch);
}

const std::vector<HostBuffer> &Session::predict(Batch &batch) {
  preprocess(batch);
  return upToDate().predict(batch);
}

void Session::adapt(Batch &batch) {
  preprocess(batch);
  upToDate().adapt(batch);
}

std::vector<Metric> Session::metrics(Phase phase) {
  std::vector<Metric> result;
  for (float value : upToDate().metrics(phase))
    result.push_back({model().metrics[result.size()], phase, value});
  return result;
}

void Session::resetMetrics(Phase phase) { upToDate().resetMetrics(phase); }

} // namespace mlc
