#pragma once

#include "runtime/device/library.h"

namespace mlc::cpu {

/// `call` is a matmul or a pass of a convolution.
std::unique_ptr<abi::Library::Plan> planWithOneDnn(const abi::LibraryCall &call);

} // namespace mlc::cpu
