// What a program for GPUs would find on this machine. It needs none of NVIDIA's headers.
#pragma once

#include "runtime/device/cuda/shared_library.h"

#include <optional>
#include <string_view>
#include <vector>

namespace mlc::cuda {

struct GpuInfo {
  int index = 0; ///< As in "gpu:0": it counts within CUDA_VISIBLE_DEVICES.
  std::string name;
  int arch = 0; ///< 90 for sm_90.
  int64_t memoryBytes = 0;
  std::string uuid; ///< Its 16 bytes, which no other GPU has.

  /// "gpu:0 (Tesla T4)"
  std::string label() const;
};

struct Probe {
  std::vector<GpuInfo> gpus; ///< In the order in which replicas are bound to them.
  std::string whyNone;       ///< If there are none: the cause and its remedy.
  bool areNamed = false;     ///< Whether the text lists them by their numbers.
};

/// The GPUs that `devices`, the text of `--devices`, selects: if it is empty, all usable ones.
/// Throws `InputError` if the text is malformed, or names a GPU that the driver does not show.
/// Takes no memory on any GPU.
Probe probeGpus(std::string_view devices);

/// Opens a library as a program would, and checks its version. If that fails, says what to install.
/// Programs need cuBLASLt for matmuls, also cuDNN for convolutions, and NCCL for more than one GPU.
std::optional<std::string> whyUnusable(Component library);

} // namespace mlc::cuda
