// The values of the flags that describe a program's devices, and which of them go together.
#pragma once

#include "tools/mlc/request.h"

#include <string_view>

namespace mlc::cli {

// Each throws `InputError`, naming its flag.
Target parseTarget(std::string_view text);
Precision parsePrecision(std::string_view text);
/// 90 for "sm_90".
int parseGpuArch(std::string_view text);
/// The bytes in "512M", "1.5GiB" or "2gb". Only kB, MB, GB and TB count in thousands.
int64_t parseMemoryLimit(std::string_view text);

/// Fills in what follows from the other flags. Throws `InputError` for one that the target cannot
/// honour.
void settleTargetFlags(Request &request);

} // namespace mlc::cli
