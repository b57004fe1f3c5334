// Chooses one of cuDNN's engines for a graph of operations, and runs it.
#pragma once

#include "kernels/cuda/cudnn.h"

#include <cuda.h>

namespace mlc::cuda {

/// Opens cuDNN, and starts it on the current GPU.
class CudnnHandle {
public:
  explicit CudnnHandle(CUstream stream);

  cudnnHandle_t get() const { return handle.get(); }

private:
  std::shared_ptr<cudnnContext> handle;
};

class CudnnPlan {
public:
  /// An engine that wants more is taken only if there is no other.
  static constexpr int64_t kWorkspaceBudget = int64_t{1} << 30;

  /// Takes the first engine that is deterministic, precise enough and within the budget, or else
  /// the one with the least workspace. Throws the reason if there is none.
  static CudnnPlan choose(const CudnnHandle &handle, std::span<const Descriptor> operations,
                          bool allowsTensorCores);

  int64_t workspaceBytes() const { return workspace; }

  /// There is a pointer for each of the tensors' unique `ids`. `doing` completes "cannot ...".
  void run(std::span<const int64_t> ids, void *const *pointers, std::byte *scratch,
           const char *doing) const;

private:
  CudnnPlan(CudnnHandle handle, Descriptor finalized);

  CudnnHandle handle;
  Descriptor plan;
  int64_t workspace;
};

} // namespace mlc::cuda
