// The part of CUDA's driver API that mlc uses.
#pragma once

#include "runtime/device/cuda/shared_library.h"

#include <cuda.h>

#include <stdexcept>

namespace mlc::cuda {

struct Driver {
  SharedLibrary library{Component::Driver};

  MLC_CUDA_FUNCTION(cuInit)
  MLC_CUDA_FUNCTION(cuGetErrorName)
  MLC_CUDA_FUNCTION(cuGetErrorString)
  MLC_CUDA_FUNCTION(cuDeviceGetCount)
  MLC_CUDA_FUNCTION(cuDeviceGet)
  MLC_CUDA_FUNCTION(cuDeviceGetName)
  MLC_CUDA_FUNCTION(cuDeviceGetUuid)
  MLC_CUDA_FUNCTION(cuDeviceGetAttribute)
  MLC_CUDA_FUNCTION(cuDeviceTotalMem)
  MLC_CUDA_FUNCTION(cuDevicePrimaryCtxRetain)
  MLC_CUDA_FUNCTION(cuCtxPushCurrent)
  MLC_CUDA_FUNCTION(cuCtxPopCurrent)
  MLC_CUDA_FUNCTION(cuCtxGetDevice)
  MLC_CUDA_FUNCTION(cuMemGetInfo)
  MLC_CUDA_FUNCTION(cuMemAlloc)
  MLC_CUDA_FUNCTION(cuMemFree)
  MLC_CUDA_FUNCTION(cuMemHostAlloc)
  MLC_CUDA_FUNCTION(cuMemFreeHost)
  MLC_CUDA_FUNCTION(cuMemsetD8Async)
  MLC_CUDA_FUNCTION(cuMemcpyHtoDAsync)
  MLC_CUDA_FUNCTION(cuMemcpyDtoHAsync)
  MLC_CUDA_FUNCTION(cuMemcpyDtoDAsync)
  MLC_CUDA_FUNCTION(cuStreamCreateWithPriority)
  MLC_CUDA_FUNCTION(cuStreamDestroy)
  MLC_CUDA_FUNCTION(cuStreamQuery)
  MLC_CUDA_FUNCTION(cuStreamSynchronize)
  MLC_CUDA_FUNCTION(cuStreamWaitEvent)
  MLC_CUDA_FUNCTION(cuEventCreate)
  MLC_CUDA_FUNCTION(cuEventDestroy)
  MLC_CUDA_FUNCTION(cuEventRecord)
  MLC_CUDA_FUNCTION(cuEventQuery)
  MLC_CUDA_FUNCTION(cuEventSynchronize)
  MLC_CUDA_FUNCTION(cuEventElapsedTime)
  MLC_CUDA_FUNCTION(cuStreamBeginCapture)
  MLC_CUDA_FUNCTION(cuStreamGetCaptureInfo)
  MLC_CUDA_FUNCTION(cuStreamUpdateCaptureDependencies)
  MLC_CUDA_FUNCTION(cuStreamEndCapture)
  MLC_CUDA_FUNCTION(cuGraphInstantiateWithFlags)
  MLC_CUDA_FUNCTION(cuGraphUpload)
  MLC_CUDA_FUNCTION(cuGraphLaunch)
  MLC_CUDA_FUNCTION(cuGraphDestroy)
  MLC_CUDA_FUNCTION(cuGraphExecDestroy)
  MLC_CUDA_FUNCTION(cuModuleLoadData)
  MLC_CUDA_FUNCTION(cuModuleUnload)
  MLC_CUDA_FUNCTION(cuModuleGetFunction)
  MLC_CUDA_FUNCTION(cuFuncLoad)
  MLC_CUDA_FUNCTION(cuLaunchKernel)
};

/// Opens and starts the driver on first use. Throws if there is none, or no GPU.
const Driver &driver();

/// A failure on the current GPU, whose name the message lacks.
struct DriverError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Throws unless the call succeeded. `doing` completes "cannot ...".
void check(CUresult result, const char *doing);

[[noreturn]] void refuseNoGpu();
/// What CUDA_VISIBLE_DEVICES holds, in brackets, if it is set.
std::string visibilityRemark();

inline constexpr const char *kMemoryRemedy =
    "compile the model with a smaller --batch-size, spread its replicas over more GPUs, or end "
    "other jobs (nvidia-smi lists them)";

} // namespace mlc::cuda
