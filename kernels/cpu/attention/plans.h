#pragma once

#include "kernels/cpu/builds.h"

namespace mlc::cpu {

MLC_IN_EACH_BUILD(std::unique_ptr<Plan> planAttention(const abi::LibraryCall &call))
MLC_IN_EACH_BUILD(std::unique_ptr<Plan> planAttentionGrad(const abi::LibraryCall &call))

} // namespace mlc::cpu
