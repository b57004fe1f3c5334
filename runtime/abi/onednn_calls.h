#pragma once

#include "runtime/abi/library_call.h"

namespace mlc::abi {

/// Serves what `kCpuLibrarySymbol` does, and the calls below.
inline constexpr const char *kOneDnnLibrarySymbol = "mlc_create_onednn_library";

/// Whether a CPU leaves the call to oneDNN. A program without such a call does not load it.
inline bool needsOneDnn(const LibraryCall &call) {
  using enum LibraryCall::Kind;
  // oneDNN still finds the wider vectors of the processor that the program runs on.
  bool isPortable = call.vectors == LibraryCall::Vectors::Sse2;
  if (call.kind == Matmul) {
    bool yieldsVector = call.shapes[2][1] == 1 || call.shapes[2][2] == 1;
    return isPortable || yieldsVector || call.strides[2][2] != 1;
  }
  if (call.kind == Conv || call.kind == ConvInputGrad || call.kind == ConvFilterGrad) {
    bool hasGroups = call.shapes[0].back() != call.shapes[1].end()[-2];
    int64_t filters = call.shapes[1].back(), pixels = elementCount(call.shapes[2]) / filters;
    // Gathering the windows would cost as much as multiplying them with so few filters.
    bool isNarrow = filters <= 8 && pixels * elementCount(call.shapes[1]) >= 1 << 21;
    return isPortable || hasGroups || isNarrow;
  }
  return false;
}

} // namespace mlc::abi
