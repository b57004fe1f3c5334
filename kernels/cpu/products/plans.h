// Matrix products and convolutions on the CPU.
#pragma once

#include "kernels/cpu/builds.h"

namespace mlc::cpu {

/// `call` is a matmul or a pass of a convolution, and `abi::needsOneDnn` is false of it.
MLC_IN_EACH_BUILD(std::unique_ptr<Plan> planProductOrConvolution(const abi::LibraryCall &call))

} // namespace mlc::cpu
