#pragma once

#include "runtime/abi/schedule.h"

namespace mlc::cpu {

/// `total[i] = total[i] op other[i]` over `bytes`, for a reduction's kind and type. Integers wrap
/// around, and a NaN on either side wins.
void reduceInto(const abi::Collective &reduction, std::byte *total, const std::byte *other,
                int64_t bytes);

} // namespace mlc::cpu
