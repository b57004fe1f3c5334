#pragma once

#include "runtime/abi/model.h"

namespace mlc::data {

/// Whether it takes measurements, which can be scaled, standardized or filled in, and not ids.
inline bool takesFeatures(const abi::Input &input) {
  return input.dtype == abi::DType::F32 && !input.holdsIds();
}

} // namespace mlc::data
