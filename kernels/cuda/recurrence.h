// The routines of LSTM and GRU layers.
#pragma once

#include "runtime/device/library.h"

#include <cuda.h>

namespace mlc::cuda {

/// Serves `Recur` and `RecurGrad`. Opens cuBLASLt for a step of over `mostFusedProducts`
/// multiplications, which it does faster than a kernel that is fused with the cells.
std::unique_ptr<abi::Library> createRecurrenceLibrary(CUstream stream,
                                                      int64_t mostFusedProducts = 1 << 26);

} // namespace mlc::cuda
