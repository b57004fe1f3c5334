// The routines of LSTM and GRU layers.
#pragma once

#include "kernels/cpu/builds.h"

namespace mlc::cpu {

/// `call` is a `Recur` or a `RecurGrad`.
MLC_IN_EACH_BUILD(std::unique_ptr<Plan> planRecurrence(const abi::LibraryCall &call))

} // namespace mlc::cpu
