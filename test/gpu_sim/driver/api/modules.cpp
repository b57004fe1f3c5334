// Loading PTX, and launching its kernels.
#include "test/gpu_sim/driver/api/devices.h"
#include "test/gpu_sim/driver/machine.h"
#include "test/gpu_sim/ptx/ptx.h"

#include <cstring>

using namespace mlc::sim;

namespace {

/// 90 for PTX 9.0, which came with CUDA 13.0. CUDA 12.6 brought no new version.
int newestIsa() {
  int major = settings().driverVersion / 1000, minor = settings().driverVersion % 1000 / 10;
  return (major - 4) * 10 + minor - (major == 12 && minor >= 6);
}

CUresult load(Machine &m, CUmodule *module, const void *image) {
  int device = m.current();
  m.stallOnAllDevices();
  std::string_view text = &deref(static_cast<const char *>(image));
  if (text.starts_with("\177ELF") || text.starts_with("\x50\xed\x55\xba"))
    return CUDA_ERROR_NO_BINARY_FOR_GPU; // Machine code, in a cubin or a fatbin.
  std::shared_ptr<const ptx::Module> code;
  try {
    Unlocked unlocked(m.mutex);
    code = ptx::Module::parse(text);
  } catch (const Fault &fault) {
    misuse(CUDA_ERROR_INVALID_PTX, fault.what());
  }
  if (code->isaVersion() > newestIsa())
    return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
  if (code->target() > settings().architecture)
    return CUDA_ERROR_INVALID_PTX;
  deref(module) = m.modules.add({device, code});
  return CUDA_SUCCESS;
}

void finishLoading(Machine &m, Function &function) {
  if (!std::exchange(function.isLoaded, true))
    m.stallOnAllDevices();
}

int maxThreads(const Function &function) {
  return std::min<uint32_t>(function.kernel->maxThreads(),
                            deviceAttribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK));
}

void checkShape(const Function &function, const ptx::Launch &launch) {
  auto checkLimit = [&](const char *what, uint64_t value, uint64_t least, uint64_t most) {
    if (value < least || value > most)
      misuse(CUDA_ERROR_INVALID_VALUE,
             concat("kernel ", function.name, ": ", what, " must be from ", least, " to ", most,
                    ", not ", value));
  };
  for (int axis = 0; axis < 3; ++axis) {
    checkLimit("a side of the grid", launch.grid[axis], 1,
               deviceAttribute(CUdevice_attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + axis)));
    checkLimit("a side of the block", launch.block[axis], 1,
               deviceAttribute(CUdevice_attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + axis)));
  }
  checkLimit("the threads of a block",
             uint64_t(launch.block[0]) * launch.block[1] * launch.block[2], 1,
             maxThreads(function));
  checkLimit("dynamic shared memory", launch.dynamicSharedBytes, 0, function.maxDynamicSharedBytes);
}

std::vector<std::vector<std::byte>> copyArguments(const Function &function, void **pointers,
                                                  void **extra) {
  if (extra)
    misuse(CUDA_ERROR_NOT_SUPPORTED, "arguments in `extra` are not simulated");
  std::vector<std::vector<std::byte>> arguments;
  for (size_t bytes : function.kernel->parameterBytes()) {
    const std::byte *value = &deref(static_cast<std::byte *>((&deref(pointers))[arguments.size()]));
    arguments.emplace_back(value, value + bytes);
  }
  return arguments;
}

void launchKernel(Machine &m, const CUlaunchConfig &config, CUfunction handle, void **arguments,
                  void **extra) {
  auto stream = m.stream(config.hStream);
  auto function = m.functions.at(handle, stream->device);
  ptx::Launch launch{{config.gridDimX, config.gridDimY, config.gridDimZ},
                     {config.blockDimX, config.blockDimY, config.blockDimZ},
                     config.sharedMemBytes,
                     copyArguments(*function, arguments, extra)};
  checkShape(*function, launch);
  if (!stream->capture)
    finishLoading(m, *function);
  stream->submit(
      [&m, launch, name = function->name, weak = std::weak_ptr(function)](const Position &) {
        auto loaded = weak.lock();
        if (!loaded)
          fail(concat("use after free: a graph launches kernel ", name, " of an unloaded module"));
        ptx::Launch seeded = launch;
        seeded.seed = m.scheduler.random();
        return Task{"kernel " + name, [kernel = loaded->kernel, seeded = std::move(seeded)](
                                          Memory &memory) { kernel->run(seeded, memory); }};
      });
}

} // namespace

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  return api([&](Machine &m) { return load(m, module, image); });
}

CUresult cuModuleUnload(CUmodule handle) {
  return api([&](Machine &m) {
    m.stallOnAllDevices();
    auto module = m.modules.at(handle, m.current());
    for (const auto &[name, function] : module->functions)
      m.functions.destroy(function);
    m.modules.destroy(handle);
  });
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule handle, const char *name) {
  return api([&](Machine &m) {
    auto module = m.modules.at(handle, m.current());
    const ptx::Kernel *kernel = module->code->find(&deref(name));
    if (!kernel)
      return CUDA_ERROR_NOT_FOUND;
    int sharedBytes = deviceAttribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK) -
                      int(kernel->staticSharedBytes());
    CUfunction &known = module->functions[name];
    if (!known)
      known = m.functions.add({module->device, name, {module->code, kernel}, sharedBytes});
    deref(function) = known;
    return CUDA_SUCCESS;
  });
}

CUresult cuFuncLoad(CUfunction function) {
  return api([&](Machine &m) { finishLoading(m, *m.functions.at(function, m.current())); });
}

CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ,
                        unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes,
                        CUstream stream, void **arguments, void **extra) {
  return api([&](Machine &m) {
    launchKernel(m, {gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes, stream}, function,
                 arguments, extra);
  });
}
