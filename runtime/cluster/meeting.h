#pragma once

#include "runtime/cluster/cluster.h"

namespace mlc::cluster {

/// Starts the watch, and returns once the chief and all workers are there. Meanwhile it says from
/// time to time what it waits for. Throws after the timeout, or if the task is turned away.
void meet(Watch &watch, const Terms &terms, const NoteSink &note);

} // namespace mlc::cluster
