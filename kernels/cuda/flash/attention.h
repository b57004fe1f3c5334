// Attention and its gradient by cuDNN's flash attention, in bfloat16.
#pragma once

#include "runtime/device/library.h"

#include <cuda.h>

namespace mlc::cuda {

/// Its plan is null for a call that cuDNN cannot serve, or cannot serve with repeatable bits. That
/// holds for both directions or for neither, since the gradient must find the very same scores.
///
/// The gradient's workspace has two bytes for each score. So the batch is taken in rounds, each of
/// as many rows as have theirs in `scoreBudget` bytes.
std::unique_ptr<abi::Library> createFlashAttentionLibrary(CUstream stream,
                                                          int64_t scoreBudget = 256 << 20);

} // namespace mlc::cuda
