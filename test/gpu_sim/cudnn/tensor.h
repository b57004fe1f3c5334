#pragma once

#include "test/gpu_sim/library/array.h"

namespace mlc::sim::cudnn {

struct Tensor {
  /// A virtual one exists only inside a graph. One by value is a scalar in the host's memory.
  enum class Kind : uint8_t { Stored, Virtual, ByValue };

  int64_t uid = 0;
  uint64_t alignment = 0;
  Kind kind = Kind::Stored;
  Array array;
};

} // namespace mlc::sim::cudnn
