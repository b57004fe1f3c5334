#pragma once

#include "runtime/training/hook.h"

namespace mlc::summaries {

/// One phase's part of a job's logs, by the metrics' own names. It goes by position, since the name
/// of a metric may itself start with "val_".
inline Logs logsOf(Job &job, Phase phase) {
  const std::vector<std::string> &names = job.session().model().metrics;
  size_t first = phase == Phase::Train ? 0 : names.size();
  const Logs &all = job.logs();
  Logs logs;
  for (size_t i = 0; i < names.size(); ++i)
    logs.emplace_back(names[i], all.at(first + i).second);
  return logs;
}

/// With the next step's rate.
inline Logs trainingLogs(Job &job) {
  Logs logs = logsOf(job, Phase::Train);
  logs.emplace_back(kRateLog, job.session().learningRate());
  return logs;
}

inline bool validates(Job &job) {
  return job.logNames().size() > job.session().model().metrics.size();
}

} // namespace mlc::summaries
