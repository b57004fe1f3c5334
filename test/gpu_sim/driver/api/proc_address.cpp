// cuGetProcAddress, which finds a function's variant for a version of CUDA.
#include "test/gpu_sim/driver/settings.h"

#include <cuda.h>

#include <dlfcn.h>
#include <string>

namespace {

struct Variant {
  std::string_view function;
  int since;
  const char *suffix = "_v2";
};

/// From cudaTypedefs.h, oldest first. Those that are not simulated are then not found.
constexpr Variant kVariants[] = {
    {"cuCtxGetDevice", 13000},
    {"cuCtxPopCurrent", 4000},
    {"cuCtxPushCurrent", 4000},
    {"cuCtxSynchronize", 13000},
    {"cuDeviceGetUuid", 11040},
    {"cuDevicePrimaryCtxRelease", 11000},
    {"cuDevicePrimaryCtxReset", 11000},
    {"cuDevicePrimaryCtxSetFlags", 11000},
    {"cuDeviceTotalMem", 3020},
    {"cuEventDestroy", 4000},
    {"cuEventElapsedTime", 12080},
    {"cuGetProcAddress", 12000},
    {"cuMemAlloc", 3020},
    {"cuMemAllocHost", 3020},
    {"cuMemFree", 3020},
    {"cuMemGetAddressRange", 3020},
    {"cuMemGetInfo", 3020},
    {"cuMemHostRegister", 6050},
    {"cuMemcpyDtoD", 3020},
    {"cuMemcpyDtoDAsync", 3020},
    {"cuMemcpyDtoH", 3020},
    {"cuMemcpyDtoHAsync", 3020},
    {"cuMemcpyHtoD", 3020},
    {"cuMemcpyHtoDAsync", 3020},
    {"cuMemsetD8", 3020},
    {"cuMemsetD16", 3020},
    {"cuMemsetD32", 3020},
    {"cuStreamBeginCapture", 10010},
    {"cuStreamDestroy", 4000},
    {"cuStreamGetCaptureInfo", 11030},
    {"cuStreamGetCaptureInfo", 12030, "_v3"},
    {"cuStreamGetCtx", 12050},
    {"cuStreamUpdateCaptureDependencies", 12030},
};

} // namespace

CUresult cuGetProcAddress(const char *function, void **address, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult *status) {
  if (mlc::sim::settings().isStub)
    return CUDA_ERROR_STUB_LIBRARY;
  if (!function || !address || version > mlc::sim::settings().driverVersion)
    return CUDA_ERROR_INVALID_VALUE;
  std::string symbol = function;
  bool isBaseName = symbol.starts_with("cu") && symbol.find('_') == std::string::npos;
  for (const Variant &variant : kVariants)
    if (variant.function == function && version >= variant.since)
      symbol = std::string(function) + variant.suffix;
  static void *const self = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  bool isSimulated = isBaseName && flags != CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
  *address = isSimulated ? dlsym(self, symbol.c_str()) : nullptr;
  if (status)
    *status = *address ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  return CUDA_SUCCESS;
}
