#include "tools/mlc/machine.h"

#include "runtime/device/cuda/sharing.h"
#include "runtime/support/text.h"

#include <format>
#include <iostream>
#include <numeric>

namespace mlc::cli {
namespace {

#ifdef MLC_HAS_CUDA

bool convolves(mlir::ModuleOp model) {
  auto stopAtConvolution = [](mlir::Operation *op) {
    return op->getName().getStringRef().starts_with("nn.conv") ? mlir::WalkResult::interrupt()
                                                               : mlir::WalkResult::advance();
  };
  return model.walk(stopAtConvolution).wasInterrupted();
}

/// The GPUs that the program would use: none if it would miss a library.
cuda::Probe findGpus(const Request &request, mlir::ModuleOp model, bool hasPeers) {
  cuda::Probe probe = cuda::probeGpus(request.devices);
  int64_t most = request.namesReplicas ? request.target.replicas : request.target.batchSize;
  if (!request.namesReplicas && request.threads > 0)
    most = std::min<int64_t>(most, request.threads); // Each GPU needs a thread.
  if (!hasPeers && !probe.areNamed && std::ssize(probe.gpus) > most)
    probe.gpus.resize(most);

  auto need = [&](cuda::Component library) {
    if (std::optional<std::string> why = probe.gpus.empty() ? std::nullopt : whyUnusable(library))
      probe = {.whyNone = *why};
  };
  need(cuda::Component::CublasLt);
  if (convolves(model))
    need(cuda::Component::Cudnn);
  if (probe.gpus.size() < 2 && !hasPeers)
    return probe;
  if (request.namesReplicas || probe.areNamed || hasPeers) {
    need(cuda::Component::Nccl);
  } else if (std::optional<std::string> why = whyUnusable(cuda::Component::Nccl)) {
    std::cerr << "note: using one GPU, because " << *why << "\n";
    probe.gpus.resize(1);
  }
  return probe;
}

int64_t countGpus(cluster::Cluster &tasks, const Request &request, cuda::Probe &probe) {
  std::vector<int64_t> counts = shareGpus(tasks, probe.gpus, request.target.batchSize);
  return std::reduce(counts.begin(), counts.end());
}

#else

int64_t countGpus(cluster::Cluster &, const Request &, cuda::Probe &) { return 0; }

cuda::Probe findGpus(const Request &, mlir::ModuleOp, bool) {
  return {.whyNone = "this mlc was built without the CUDA toolkit"};
}

#endif

/// Returns how many GPUs the tasks have in all: none if any has none, and then `probe` says why.
int64_t meetToCount(const cluster::Place &place, const Request &request, cuda::Probe &probe) {
  cluster::Terms terms{.purpose = cluster::Purpose::Count};
  if (request.timeoutSeconds > 0)
    terms.timeoutSeconds = request.timeoutSeconds;
  cluster::Cluster tasks(place, terms, [](auto &text) { std::cerr << "note: " + text + "\n"; });
  std::vector<std::string> lacks = tasks.allGather(probe.whyNone);
  auto lack = std::ranges::find_if_not(lacks, &std::string::empty);
  int64_t gpus = 0;
  cluster::Verdict verdict;
  try {
    if (lack == lacks.end())
      gpus = countGpus(tasks, request, probe);
    else if (probe.whyNone.empty())
      probe.whyNone = std::format("on {} {}", place.names[lack - lacks.begin()], *lack);
  } catch (const std::exception &error) {
    verdict = cluster::Verdict::of(error);
  }
  if (verdict = tasks.finish(verdict); verdict.isFailure())
    std::rethrow_exception(verdict.toException());
  return gpus;
}

} // namespace

void fitToMachine(Request &request, mlir::ModuleOp model,
                  const std::optional<cluster::Place> &place) {
  TargetOptions &target = request.target;
  bool hasPeers = place && place->rank >= 0 && place->size() > 1;
  if (hasPeers && !request.namesReplicas)
    target.replicas = place->size();
  if (request.namesTarget && target.target == Target::Cpu)
    return;
  cuda::Probe probe = findGpus(request, model, hasPeers);
  int64_t gpus = hasPeers ? meetToCount(*place, request, probe) : std::ssize(probe.gpus);
  if (gpus == 0) {
    if (request.namesTarget)
      throw std::runtime_error(probe.whyNone);
    bool hasNoDriver = probe.whyNone.starts_with("there is no NVIDIA driver");
    std::cerr << "note: using the CPU" + (hasNoDriver ? "" : ", because " + probe.whyNone) + "\n";
    return;
  }
  target.target = Target::Cuda;
  if (!request.namesReplicas)
    target.replicas = gpus;
  std::cerr << std::format("note: using CUDA, with {} on {}\n",
                           formatCount(target.replicas, "replica"),
                           formatCount(std::min(gpus, target.replicas), "GPU"));
}

} // namespace mlc::cli
