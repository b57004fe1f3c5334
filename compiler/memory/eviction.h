#pragma once

#include "compiler/memory/dataflow.h"

namespace mlc {

struct Replay {
  std::vector<int> sequence; ///< The function's steps in their order, with repeats among them.
  int64_t peakBytes = 0;
};

/// Plays the function through, and drops a tensor whenever more than `budget` bytes would be live.
/// Where nothing is left to drop, it goes over the budget. Gives up if the repeats would outnumber
/// the function's steps two to one.
std::optional<Replay> replayWithin(const Dataflow &flow, int64_t budget);

} // namespace mlc
