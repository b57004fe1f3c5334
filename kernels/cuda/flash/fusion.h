// Builds a graph of cuDNN's general operations, on tensors of four axes.
#pragma once

#include "kernels/cuda/cudnn.h"

#include <array>

namespace mlc::cuda {

class Fusion {
public:
  using Axes = std::array<int64_t, 4>;

  struct Layout {
    Axes lengths, strides;

    static Layout packed(const Axes &lengths);
    /// The same memory, with the last two axes swapped.
    Layout transposed() const;
  };

  struct Tensor {
    Layout layout;
    Descriptor descriptor;
  };

  /// In the GPU's memory. The caller's ids must be below `kFirstOwnId`.
  Tensor stored(int64_t id, cudnnDataType_t type, const Layout &layout);
  /// A float in the host's memory, which is read when the plan is run.
  Tensor scalar(int64_t id);
  /// Never stored.
  Tensor temporary(const Axes &lengths, cudnnDataType_t type = CUDNN_DATA_FLOAT);

  // Each adds an operation, and returns its result.

  /// Each head of `right` may serve several of `left`.
  Tensor matmul(const Tensor &left, const Tensor &right, const Tensor &result);
  /// Over the axes along which the result is shorter.
  Tensor reduce(cudnnReduceTensorOp_t operation, const Tensor &x, const Tensor &result);
  Tensor apply(cudnnPointwiseMode_t mode, std::initializer_list<Tensor> operands,
               const Tensor &result);
  /// The result is a temporary, with the lengths of the first operand.
  Tensor apply(cudnnPointwiseMode_t mode, std::initializer_list<Tensor> operands,
               cudnnDataType_t type = CUDNN_DATA_FLOAT);
  /// Each element's index along one axis.
  Tensor indexAlong(const Tensor &x, int64_t axis);
  Tensor transpose(const Tensor &x, cudnnDataType_t type);

  std::vector<Descriptor> operations;
  std::vector<int64_t> boundIds; ///< Of the tensors that need a pointer.

private:
  static constexpr int64_t kFirstOwnId = 100;

  Tensor temporary(const Layout &layout, cudnnDataType_t type);
  Tensor addPointwise(Descriptor settings, std::initializer_list<Tensor> operands,
                      const Tensor &result);

  int64_t nextId = kFirstOwnId;
};

} // namespace mlc::cuda
