#pragma once

#include "runtime/checkpoint/run.h"
#include "runtime/data/batcher.h"

namespace mlc {

/// How far a training job has come. The loop keeps nothing else between two calls of its hooks, so
/// it can go on from any of them.
struct Position {
  int64_t step = 0;         ///< Training steps done.
  int64_t epochsDone = 0;   ///< Whole ones, with their validation and their hooks.
  int64_t stepsInEpoch = 0; ///< Of the epoch after those.
  data::Cursor nextRow;
  int64_t validatedStep = 0; ///< The last that a validation has followed.
  int64_t reportedStep = 0;  ///< The last that the hooks of an epoch's end have followed.

  /// Whether steps have been done that the end of an epoch has yet to report.
  bool isEpochOpen() const { return stepsInEpoch > 0 && reportedStep < step; }
};

inline Position positionOf(const checkpoint::Run &run) {
  return {.step = run.step,
          .epochsDone = run.epochsDone,
          .stepsInEpoch = run.stepsInEpoch,
          .nextRow = {run.pass, run.rowInPass},
          .validatedStep = run.validatedStep,
          .reportedStep = run.reportedStep};
}

} // namespace mlc
