#pragma once

#include "runtime/abi/library_call.h"

namespace mlc::abi {

/// Serves what `kCpuLibrarySymbol` does, and the calls below.
inline constexpr const char *kOneDnnLibrarySymbol = "mlc_create_onednn_library";

/// Whether a convolution has so few filters that gathering its windows costs about as much as
/// multiplying them.
inline bool isNarrowConvolution(const LibraryCall &call) {
  const Shape &filter = call.shapes[1], ones = {1, 1};
  int64_t channels = filter.end()[-2], filters = filter.back();
  if (filters <= 8)
    return true;
  // oneDNN gains little on strides, single pixels and colour images. Its sum for a filter's
  // gradient would depend on the number of threads.
  if (call.windowStrides != ones || filter[0] * filter[1] == 1 || channels < 4 ||
      call.kind == LibraryCall::Kind::ConvFilterGrad)
    return false;
  auto fillsVectors = [](int64_t count) { return count >= 16 && count % 8 == 0; };
  bool maySuitWinograd = filter[0] == 3 && filter[1] == 3 && call.dilations == ones &&
                         fillsVectors(channels) && fillsVectors(filters);
  return channels <= 32 && filters < 32 && !maySuitWinograd;
}

/// Whether a CPU leaves the call to oneDNN. A program without such a call does not load it.
inline bool needsOneDnn(const LibraryCall &call) {
  using enum LibraryCall::Kind;
  // oneDNN still finds the wider vectors of the processor that the program runs on.
  bool isPortable = call.vectors == LibraryCall::Vectors::Sse2;
  if (call.kind == Matmul) {
    bool yieldsVector = call.shapes[2][1] == 1 || call.shapes[2][2] == 1;
    return isPortable || yieldsVector;
  }
  if (call.kind == Conv || call.kind == ConvInputGrad || call.kind == ConvFilterGrad) {
    bool hasGroups = call.shapes[0].back() != call.shapes[1].end()[-2];
    int64_t pixels = elementCount(call.shapes[2]) / call.shapes[2].back();
    bool isLarge = pixels * elementCount(call.shapes[1]) >= 1 << 21;
    return isPortable || hasGroups || (isLarge && isNarrowConvolution(call));
  }
  return false;
}

} // namespace mlc::abi
