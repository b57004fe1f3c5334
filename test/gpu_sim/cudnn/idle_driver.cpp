// The libcuda.so.1 that the real cuDNN gets. To finish a plan whose kernel it has compiled, it must
// be able to load that. Nothing is ever launched.
//
// cuDNN asks for these plain names, which cuda.h would rename, and wants them all to exist.

namespace {

constexpr int kSuccess = 0, kNotSupported = 801, kCuda13 = 13000;
char anyObject;

template <typename Value>
int give(Value *to, Value value) {
  *to = value;
  return kSuccess;
}

} // namespace

#pragma GCC visibility push(default)
extern "C" {

int cuDriverGetVersion(int *version) { return give(version, kCuda13); }
int cuDeviceGetCount(int *count) { return give(count, 1); }
int cuDeviceGet(int *device) { return give(device, 0); }
int cuCtxGetCurrent(char **context) { return give(context, &anyObject); }
int cuLibraryLoadData(char **library) { return give(library, &anyObject); }
int cuLibraryGetKernel(char **kernel) { return give(kernel, &anyObject); }
int cuKernelGetFunction(char **function) { return give(function, &anyObject); }
int cuKernelSetAttribute() { return kSuccess; }
int cuFuncSetAttribute() { return kSuccess; }
int cuLibraryUnload() { return kSuccess; }
int cuGetErrorName(int, const char **name) { return give(name, "CUDA_ERROR_NOT_SUPPORTED"); }
int cuGetErrorString(int, const char **text) { return give(text, "the planner has no device"); }

int cuCtxGetLimit() { return kNotSupported; }
int cuCtxPopCurrent() { return kNotSupported; }
int cuCtxPushCurrent() { return kNotSupported; }
int cuKernelGetAttribute() { return kNotSupported; }
int cuLaunchCooperativeKernel() { return kNotSupported; }
int cuLaunchKernel() { return kNotSupported; }
int cuLaunchKernelEx() { return kNotSupported; }
int cuLibraryLoadFromFile() { return kNotSupported; }
int cuLinkAddData() { return kNotSupported; }
int cuLinkComplete() { return kNotSupported; }
int cuLinkCreate() { return kNotSupported; }
int cuLinkDestroy() { return kNotSupported; }
int cuOccupancyMaxPotentialClusterSize() { return kNotSupported; }
int cuStreamGetCtx() { return kNotSupported; }

} // extern "C"
#pragma GCC visibility pop
