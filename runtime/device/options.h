#pragma once

#include "runtime/support/note.h"

#include <optional>
#include <string>

namespace mlc {

namespace cluster {
class Cluster;
} // namespace cluster

/// What the user may say about the devices that a model runs on.
struct DeviceOptions {
  int threads = 0;     ///< 0: as many as the process may use.
  std::string devices; ///< As `--devices` takes them. Empty: all that there are.
  /// How long a collective may wait for the other devices, if not the default.
  std::optional<double> timeoutSeconds;
  NoteSink note = [](const std::string &) {};
  /// The tasks that share the replicas, or null for a process that has them all.
  cluster::Cluster *cluster = nullptr;
};

} // namespace mlc
