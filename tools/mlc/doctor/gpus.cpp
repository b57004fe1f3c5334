// The checks of what a program for GPUs needs. They open each library just as a program would.
#include "compiler/link/installation.h"
#include "runtime/abi/types.h"
#include "runtime/device/cuda/probe.h"
#include "runtime/support/text.h"
#include "tools/mlc/doctor/findings.h"

#include <format>

namespace mlc::cli {

using enum Finding::State;

#ifdef MLC_HAS_CUDA

namespace {

constexpr const char *kNoGpus = "programs run only on the CPU here; compiling for GPUs still works";

Finding checkLibrary(cuda::Component component, const char *name, const char *cost) {
  try {
    cuda::SharedLibrary library(component);
    return {Ok, name, std::format("{} at {}", library.nameAndVersion(), library.path())};
  } catch (const std::runtime_error &error) {
    // The message is worded for a program, and there is no model here.
    std::string cause = error.what(), lead = std::format("the model needs {}, but ", name);
    return {Missing, name, cause.substr(cause.starts_with(lead) ? lead.size() : 0), cost};
  }
}

void addDevices(std::vector<Finding> &findings) {
  cuda::Probe probe = cuda::probeGpus("");
  if (probe.gpus.empty())
    findings.push_back({Missing, "GPU", probe.whyNone, kNoGpus});
  for (const cuda::GpuInfo &gpu : probe.gpus)
    findings.push_back(
        {Ok, "GPU",
         std::format("{}, sm_{}, {}", gpu.label(), gpu.arch, formatBytes(gpu.memoryBytes)),
         gpu.arch < abi::kOldestGpuWithBf16
             ? "it cannot run --precision mixed_bfloat16, and tf32 is no faster than float32"
             : ""});
}

Finding checkPtxas() {
  if (std::optional<std::filesystem::path> ptxas = findPtxas())
    return {Ok, "ptxas", *ptxas};
  return {
      Missing, "ptxas", std::format("NVIDIA's assembler was not found; {}", kPtxasRemedy),
      "--gpu-arch is refused, and the driver assembles a program's kernels when it first starts"};
}

} // namespace

std::vector<Finding> checkGpus() {
  using cuda::Component;
  std::vector<Finding> findings = {checkLibrary(Component::Driver, "Driver", kNoGpus)};
  if (findings.back().state == Ok)
    addDevices(findings);
  findings.insert(
      findings.end(),
      {checkLibrary(Component::CublasLt, "cuBLASLt", "matrix products cannot run on a GPU"),
       checkLibrary(Component::Cudnn, "cuDNN",
                    "convolutions cannot run on a GPU, and attention stays in float32"),
       checkLibrary(Component::Nccl, "NCCL", "a job can use only one GPU"), checkPtxas()});
  return findings;
}

#else

std::vector<Finding> checkGpus() {
  return {{Missing, "CUDA",
           "this mlc was built without the CUDA toolkit; install the toolkit and build mlc again",
           "--target cuda is refused"}};
}

#endif

} // namespace mlc::cli
