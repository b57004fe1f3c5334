#pragma once

#include "kernels/cpu/builds.h"
#include "kernels/cpu/simd.h"

MLC_SIMD_BEGIN

/// Whether Winograd's method can do this pass of an ungrouped convolution, and gains by it.
bool suitsWinograd(const abi::LibraryCall &call);

/// For the forward pass and the input's gradient.
std::unique_ptr<Plan> planWinograd(const abi::LibraryCall &call);
std::unique_ptr<Plan> planWinogradFilterGradient(const abi::LibraryCall &call);

MLC_SIMD_END
