#pragma once

#include "runtime/cluster/onlooker.h"
#include "runtime/training/jobs.h"

namespace mlc {

struct EvaluatorEvents {
  /// The results are in the session's `Phase::Eval` metrics.
  std::function<void(int64_t step, double seconds)> evaluated;
  std::function<bool()> shouldStop;
  NoteSink note;
};

/// Evaluates each checkpoint of the job that `options` describe, on its validation rows, and
/// returns how that job has ended. Throws `Interrupted` if it is to stop before.
cluster::Verdict evaluateCheckpoints(Session &session, data::Dataset &dataset,
                                     const FitOptions &options, cluster::Onlooker &job,
                                     const EvaluatorEvents &events);

} // namespace mlc
