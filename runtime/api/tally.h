#pragma once

#include "runtime/training/runner.h"

namespace mlc::api {

/// How far a model's training has come, over all of its steps and jobs.
struct Tally {
  int64_t steps = 0, epochs = 0, stepsInEpoch = 0;
  NamedBytes hookStates; ///< Of the last loop, or of the checkpoint that was restored since.

  void countStep() {
    ++steps;
    ++stepsInEpoch;
  }

  void countEpoch() {
    ++epochs;
    stepsInEpoch = 0;
  }
};

} // namespace mlc::api
