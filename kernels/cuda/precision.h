// The word for a precision, in the message about a call that NVIDIA's libraries refuse.
#pragma once

#include "runtime/abi/library_call.h"

namespace mlc::cuda {

inline std::string precisionOf(const abi::LibraryCall &call) {
  return call.factorType == abi::DType::BF16 ? "bfloat16" : call.allowsTf32 ? "tf32" : "float32";
}

} // namespace mlc::cuda
