#pragma once

#include "runtime/device/cuda/communicator.h"
#include "runtime/device/cuda/probe.h"

namespace mlc::cuda {

/// Divides the replicas among this machine's GPUs, or those of a cluster's tasks.
Backend backend(const DeviceOptions &options);

/// Makes `gpus` the ranks from `ranks.first` on. Other processes must bind the remaining ones.
std::vector<Binding> bindRanks(const abi::Image &image, const abi::Schedule &schedule,
                               std::span<const GpuInfo> gpus, const Ranks &ranks,
                               double timeoutSeconds);

} // namespace mlc::cuda

/// `abi::kCudaBackendSymbol`.
extern "C" const mlc::abi::BackendFactory mlc_cuda_backend;
