#include "kernels/cuda/cudnn_plan.h"

#include <algorithm>
#include <mutex>
#include <optional>
#include <stdexcept>

namespace mlc::cuda {
namespace {

/// The engine configurations that one of cuDNN's heuristics offers, the fastest first.
std::vector<Descriptor> offersFor(const Descriptor &graph, cudnnBackendHeurMode_t mode) {
  Descriptor heuristic(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
  heuristic.set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)
      .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, 1, &mode);
  cudnnStatus_t status = heuristic.tryToFinalize();
  if (CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED)
    return {};
  check(status, "ask cuDNN for its engines");
  int64_t count = heuristic.descriptorCount(CUDNN_ATTR_ENGINEHEUR_RESULTS);
  if (count == 0)
    return {};
  return heuristic.descriptors(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR,
                               count);
}

bool isAcceptable(cudnnBackendNumericalNote_t note, bool allowsTensorCores) {
  switch (note) {
  case CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC:
  case CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS:
  // These transforms lose digits. Winograd's smallest tile only adds and halves, and does not.
  case CUDNN_NUMERICAL_NOTE_FFT:
  case CUDNN_NUMERICAL_NOTE_WINOGRAD_TILE_6x6:
  case CUDNN_NUMERICAL_NOTE_WINOGRAD_TILE_13x13: return false;
  case CUDNN_NUMERICAL_NOTE_TENSOR_CORE:
  case CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION: return allowsTensorCores;
  default: return true;
  }
}

bool isAcceptable(const Descriptor &offer, bool allowsTensorCores) {
  Descriptor engine =
      offer.descriptors(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1).at(0);
  return std::ranges::all_of(engine.values<cudnnBackendNumericalNote_t>(
                                 CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE,
                                 CUDNN_NUMERICAL_NOTE_TYPE_COUNT),
                             [&](auto note) { return isAcceptable(note, allowsTensorCores); });
}

} // namespace

CudnnHandle::CudnnHandle(CUstream stream) {
  // The first handle must be made alone.
  static std::mutex creating;
  std::scoped_lock lock(creating);
  cudnnHandle_t created = nullptr;
  check(cudnn().cudnnCreate(&created), "start cuDNN");
  handle.reset(created, cudnn().cudnnDestroy);
  check(cudnn().cudnnSetStream(created, stream), "start cuDNN");
}

CudnnPlan CudnnPlan::choose(const CudnnHandle &handle, std::span<const Descriptor> operations,
                            bool allowsTensorCores) {
  Descriptor graph(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
  graph.set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, handle.get())
      .set(CUDNN_ATTR_OPERATIONGRAPH_OPS, operations)
      .finalize();

  std::optional<CudnnPlan> best;
  std::string refusal = "no engine on this GPU is deterministic and precise enough";
  for (cudnnBackendHeurMode_t mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK})
    for (const Descriptor &offer : offersFor(graph, mode)) {
      if (!isAcceptable(offer, allowsTensorCores))
        continue;
      Descriptor plan(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
      plan.set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, handle.get())
          .set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, offer);
      if (cudnnStatus_t status = plan.tryToFinalize(); status != CUDNN_STATUS_SUCCESS) {
        refusal = explain(status);
        continue;
      }
      CudnnPlan candidate(handle, plan);
      if (candidate.workspace <= kWorkspaceBudget)
        return candidate;
      if (!best || candidate.workspace < best->workspace)
        best.emplace(std::move(candidate));
    }
  if (!best)
    throw std::runtime_error(refusal);
  return *best;
}

CudnnPlan::CudnnPlan(CudnnHandle handle, Descriptor finalized)
    : handle(std::move(handle)), plan(std::move(finalized)),
      workspace(plan.values<int64_t>(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1)
                    .at(0)) {}

void CudnnPlan::run(std::span<const int64_t> ids, void *const *pointers, std::byte *scratch,
                    const char *doing) const {
  // cuDNN takes pointers only in a descriptor, which cannot be changed. It is in host memory.
  Descriptor pack(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
  pack.set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, ids)
      .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, std::ssize(ids), pointers)
      .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, 1, &scratch)
      .finalize();
  check(cudnn().cudnnBackendExecute(handle.get(), plan.get(), pack.get()), doing);
}

} // namespace mlc::cuda
