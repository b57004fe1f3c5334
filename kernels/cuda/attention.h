#pragma once

#include "runtime/device/library.h"

#include <cuda.h>

namespace mlc::cuda {

/// Attention and its gradient in mlc's own kernels, which compute in float32.
std::unique_ptr<abi::Library> createAttentionLibrary(CUstream stream);

} // namespace mlc::cuda
