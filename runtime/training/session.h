#pragma once

#include "runtime/data/preprocessing.h"
#include "runtime/engine/engine.h"
#include "runtime/weights/warm_start.h"

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

namespace mlc {

struct Metric {
  std::string_view name; ///< One of `Model::metrics`.
  Phase phase = Phase::Train;
  float value = 0;
};

/// A model in use: its engine, and the settings that every step needs.
class Session {
public:
  /// The model starts with the weights that came in its file, or else with those of `seed`.
  Session(const abi::Image &image, const DeviceOptions &options, uint64_t seed);

  const abi::Model &model() const { return engine.model(); }

  /// Null unless other tasks share the replicas.
  cluster::Cluster *cluster() const { return tasks; }
  /// Those of each batch that this process must load.
  RowShare ownRows() const { return tasks ? engine.ownRows() : RowShare(); }
  /// All that a worker's session does.
  void obey(cluster::Message &order, const Batch *batch) { upToDate().obey(order, batch); }

  /// Starts all variables afresh. The seed also decides shuffling and dropout.
  void init(uint64_t newSeed);
  bool hasInitialWeights() const { return initialWeights != nullptr; }
  uint64_t seed() const { return currentSeed; }
  void restoreSeed(uint64_t value) { currentSeed = value; }

  /// That of the next step. Under a schedule, reading it waits for the devices.
  float learningRate() const { return model().hasSchedule ? engine.scheduledRate() : rate; }
  /// Throws `InputError` under a schedule.
  void setLearningRate(float value);

  const data::Preprocessing &preprocessing() const { return inputPreprocessing; }
  void setScale(double scale);
  void setImageMode(data::ImageMode mode);
  /// Throws `InputError` if it could not be saved.
  void setSchema(data::Schema schema);

  /// A checkpoint's values give way to those that were chosen, by the setters above.
  bool hasChosenLearningRate() const { return isRateChosen; }
  /// After a job, the rate is what its hooks made of it, and no longer the caller's choice.
  void forgetChoiceOfLearningRate() { isRateChosen = false; }
  void restoreLearningRate(float value) { rate = value; }
  void restorePreprocessing(const data::Preprocessing &value) { inputPreprocessing = value; }
  void restoreUnchosenPreprocessing(const data::Preprocessing &value);

  /// Also takes over the file's preprocessing. If it throws, nothing has changed.
  void loadWeights(const std::filesystem::path &path, const NoteSink &note);
  /// Likewise, for those of the file's weights that fit.
  void warmStart(const std::filesystem::path &path, const weights::WarmStartOptions &options);
  void saveWeights(const std::filesystem::path &path);

  /// The canonical state, valid until the next step. Reading or editing many weights one by one
  /// costs one transfer.
  const State &state();
  State &editState();
  void copyState(State &into) { upToDate().saveInto(into); }
  void restore(const State &from) { upToDate().restore(from); }
  void checkReplicasAgree() { upToDate().checkReplicasAgree(); }

  void prepareToTrain(bool validates) { engine.prepareToTrain(validates); }
  void finishTraining() { upToDate().finishTraining(); }

  // Each of these preprocesses the batch in place.
  void trainStep(Batch &batch);
  void evalStep(Batch &batch);
  const std::vector<HostBuffer> &predict(Batch &batch);
  void adapt(Batch &batch);

  void finishAdapting() { upToDate().finishAdapting(); }

  std::vector<Metric> metrics(Phase phase);
  void resetMetrics(Phase phase);

  int64_t startTiming(const char *function, int64_t calls) {
    return engine.startTiming(function, calls);
  }
  Timeline stopTiming() { return engine.stopTiming(); }

private:
  /// The engine, with any edits sent to it.
  Engine &upToDate();
  void preprocess(Batch &batch) const;

  Engine engine;
  cluster::Cluster *tasks;
  const std::byte *initialWeights;
  uint64_t currentSeed = 0;
  float rate;
  data::Preprocessing inputPreprocessing;
  std::optional<State> hostState;
  bool edited = false;
  bool isRateChosen = false, isScaleChosen = false, isImageModeChosen = false;
};

} // namespace mlc
