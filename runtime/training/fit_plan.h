#pragma once

#include "runtime/data/batcher.h"
#include "runtime/training/jobs.h"
#include "runtime/training/position.h"

#include <memory>
#include <optional>

namespace mlc {

/// `FitOptions`, checked and resolved against the data: which rows, and how many steps.
struct FitPlan {
  /// `schema` is what the weights know of their data, and becomes what this data teaches.
  FitPlan(const Session &session, data::Dataset &dataset, data::Schema &schema,
          const FitOptions &options, const NoteSink &note);

  /// What the totals come to for a job that goes on from `position`.
  struct Totals {
    int64_t steps = 0, epochs = 0; ///< The last epoch may be short.
  };
  Totals totalsFrom(const Position &position) const;
  /// Until the epoch is whole, whatever the totals.
  int64_t stepsLeftInEpoch(const Position &position) const;
  /// Leaves aside the one at the end of the epoch.
  int64_t stepsToValidation(const Position &position) const;

  data::RowRange training;
  std::optional<data::RowRange> validation;
  int64_t validationSteps = 0;

private:
  void chooseRows(const Session &session, data::Dataset &dataset, const FitOptions &options,
                  data::RowRequest request);

  int64_t batchSize, mostSteps, mostEpochs;
  std::optional<int64_t> stepsPerEpoch; ///< Without it, an epoch ends where a pass does.
  std::optional<int64_t> validateEverySteps;
  std::unique_ptr<data::RowSource> trainingSource, validationSource;
};

} // namespace mlc
