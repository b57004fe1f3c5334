#pragma once

#include "test/gpu_sim/cudnn/tensor.h"

#include <array>

namespace mlc::sim::cudnn {

/// One of the three operations on y = convolve(x, w). Each computes one of the tensors, or its
/// gradient, from the other two.
struct Convolution {
  enum Role : uint8_t { X, W, Y };

  struct Spatial {
    int64_t stride, dilation, paddingBefore;
  };

  /// [N, C, spatial...], or for the filter [K, C / groups, spatial...].
  std::array<Tensor, 3> tensors;
  Role output = Y;
  std::vector<Spatial> spatial;
  bool flipsFilter = false;
  float alpha = 1, beta = 0;

  /// output = alpha * result + beta * output, from inputs that are rounded to `precision`.
  void run(Memory &memory, Element precision) const;
};

} // namespace mlc::sim::cudnn
