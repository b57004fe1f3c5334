#pragma once

#include "runtime/cluster/verdict.h"
#include "runtime/data/dataset.h"
#include "runtime/training/session.h"

namespace mlc {

/// A worker's part in all that the chief does, until the job is over. Either data set may be null.
/// Once `shouldStop`, it asks the chief to interrupt the job.
cluster::Verdict serve(Session &session, data::Dataset *dataset, data::Dataset *validationData,
                       const std::function<bool()> &shouldStop);

} // namespace mlc
