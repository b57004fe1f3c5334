#pragma once

#include "runtime/abi/schedule.h"
#include "runtime/device/cuda/driver.h"

#include <memory>
#include <span>

namespace mlc::cuda {

class Kernel {
public:
  explicit Kernel(CUfunction function) : function(function) {}

  /// Queues `blocks` blocks of `abi::kGpuBlockThreads` threads. Each of `arguments` points to one.
  void launch(CUstream stream, int64_t blocks, std::span<void *> arguments) const;

  /// The arguments must have the sizes of the kernel's parameters.
  template <typename... Arguments>
  void operator()(CUstream stream, int64_t blocks, Arguments... arguments) const {
    void *addresses[] = {&arguments...};
    launch(stream, blocks, addresses);
  }

private:
  CUfunction function;
};

/// Code in the current context.
class Module {
public:
  explicit Module(const char *ptx);
  /// The cubin that suits a GPU of `arch`, or else the PTX.
  Module(const abi::GpuCode &code, int arch);

  /// Loads it at once, because lazy loading may synchronize in the middle of a step.
  Kernel kernel(const char *name) const;

private:
  CUresult load(const char *image);

  std::shared_ptr<CUmod_st> module;
};

} // namespace mlc::cuda
