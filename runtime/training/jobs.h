// Whole jobs over a data set. Each checks all of its data and options before the first step.
#pragma once

#include "runtime/data/dataset.h"
#include "runtime/training/hook.h"

#include <filesystem>
#include <map>
#include <optional>
#include <stdexcept>

namespace mlc {

/// Leaves a job that a hook has interrupted.
class Interrupted : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

struct FitOptions {
  /// Training ends at whichever comes first. With neither, after one epoch.
  std::optional<int64_t> epochs, steps;
  /// Default: one pass over the rows. Otherwise an epoch goes on where the last one ended.
  std::optional<int64_t> stepsPerEpoch;
  bool shuffle = true;
  std::map<int64_t, float> classWeights;

  /// At most one of these two. With neither, the data's own test part serves, if it has one.
  data::Dataset *validationData = nullptr;
  std::optional<double> validationSplit;
  std::optional<int64_t> validationSteps;
  std::optional<int64_t> validateEverySteps; ///< As well as after each epoch.

  /// Where checkpoints are saved. If it holds one, the job goes on from there.
  std::optional<std::filesystem::path> modelDir;
  bool replacesSeed = false; ///< Whether the session's wins over a checkpoint's.
  /// With neither, every 600 seconds.
  std::optional<int64_t> checkpointSteps;
  std::optional<double> checkpointSeconds;
  std::optional<int64_t> keepCheckpointMax; ///< Default: 5. 0 keeps all.
  std::string hookNames; ///< Of those that can stop the job, with their arguments.
};

/// Throws `std::runtime_error` after an epoch whose loss is not finite.
void fit(Session &session, data::Dataset &dataset, const FitOptions &options, Hooks hooks,
         const NoteSink &note);

/// Leaves the results in the session's `Phase::Eval` metrics.
void evaluate(Session &session, data::Dataset &dataset, Hooks hooks, const NoteSink &note);

void predict(Session &session, data::Dataset &dataset, const std::filesystem::path &output,
             Hooks hooks, const NoteSink &note);

} // namespace mlc
