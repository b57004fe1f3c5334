#pragma once

#include "runtime/api/mlc.h"

#include <string>

#define EXPECT_OK(call) EXPECT_EQ(call, MLC_OK) << mlc_error_message()

namespace mlc::testing {

/// The message, if that is the status.
inline std::string badInput(mlc_status status) {
  return status == MLC_BAD_INPUT ? mlc_error_message() : "status " + std::to_string(status);
}

} // namespace mlc::testing
