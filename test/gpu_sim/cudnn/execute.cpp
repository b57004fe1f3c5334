#include "test/gpu_sim/cudnn/descriptors.h"
#include "test/gpu_sim/cudnn/handle.h"
#include "test/gpu_sim/driver/exports.h"

#include <algorithm>

using namespace mlc::sim;
using namespace mlc::sim::cudnn;

namespace {

constexpr uint64_t kWorkspaceAlignment = 16;

bool hasNote(const Descriptor &plan, cudnnBackendNumericalNote_t note) {
  return std::ranges::count(plan.notes, note);
}

Element inputPrecision(const Descriptor &plan, const HandleDevice &device) {
  const bool converts = hasNote(plan, CUDNN_NUMERICAL_NOTE_TENSOR_CORE) ||
                        hasNote(plan, CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS);
  if (!converts)
    return Element::F32;
  // Tensor cores before sm_80 take only half precision.
  return device.capability < 80 ? Element::F16 : Element::TF32;
}

uint64_t addressOf(const Descriptor &pack, int64_t uid) {
  const std::vector<int64_t> &uids = pack.required(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS);
  if (std::ranges::count(uids, uid) != 1)
    fail("cudnnBackendExecute: the variant pack must hold uid " + std::to_string(uid) + " once");
  return pack.required(
      CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS)[std::ranges::find(uids, uid) - uids.begin()];
}

Workspace workspaceOf(const Descriptor &plan, const Descriptor &pack) {
  if (!plan.workspaceBytes)
    return {};
  return {static_cast<uint64_t>(pack.required(CUDNN_ATTR_VARIANT_PACK_WORKSPACE)[0]),
          static_cast<uint64_t>(plan.workspaceBytes), kWorkspaceAlignment};
}

/// A plan's computation, with the addresses of a variant pack.
struct Work {
  std::vector<Operand> inputs, outputs;
  std::function<void(Memory &)> run;

  void bind(Tensor &tensor, const Descriptor &pack, bool isOutput) {
    tensor.array.address = addressOf(pack, tensor.uid);
    (isOutput ? outputs : inputs)
        .push_back({"tensor " + std::to_string(tensor.uid), tensor.array, tensor.alignment});
  }
};

Work workOf(Convolution convolution, const Descriptor &pack, Element precision) {
  Work work;
  for (Convolution::Role role : {Convolution::X, Convolution::W, Convolution::Y})
    work.bind(convolution.tensors[role], pack, role == convolution.output);
  work.run = [=](Memory &memory) { convolution.run(memory, precision); };
  return work;
}

Work workOf(Fusion fusion, const Descriptor &pack) {
  Work work;
  for (auto &[uid, tensor] : fusion.tensors)
    if (tensor.kind == Tensor::Kind::ByValue)
      fusion.scalars[uid] = *reinterpret_cast<const float *>(addressOf(pack, uid));
    else if (tensor.kind == Tensor::Kind::Stored)
      work.bind(tensor, pack, fusion.writes(uid));
  work.run = [=](Memory &memory) { fusion.run(memory); };
  return work;
}

} // namespace

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t executionPlan,
                                  cudnnBackendDescriptor_t variantPack) {
  if (!handle)
    return CUDNN_STATUS_BAD_PARAM_NULL_POINTER;
  const auto lock = handle->use(__func__);
  const auto plan = Descriptor::find(__func__, executionPlan);
  const auto pack = Descriptor::find(__func__, variantPack);
  if (plan->type != CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR ||
      pack->type != CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
    return CUDNN_STATUS_BAD_PARAM_DESCRIPTOR_TYPE;
  if (!plan->finalized || !pack->finalized)
    return CUDNN_STATUS_BAD_PARAM_NOT_FINALIZED;
  if (plan->device && plan->device->index != handle->device.index)
    fail("cudnnBackendExecute: the plan was made for device " +
         std::to_string(plan->device->index) + ", but the handle is of device " +
         std::to_string(handle->device.index));
  if (hasNote(*plan, CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC))
    fail("cudnnBackendExecute: the engine is nondeterministic, so results would not repeat");

  Work work = plan->fusion
                  ? workOf(*plan->fusion, *pack)
                  : workOf(*plan->convolution, *pack, inputPrecision(*plan, handle->device));
  const Workspace workspace = workspaceOf(*plan, *pack);
  for (const Operand &output : work.outputs) {
    checkOperands(__func__, work.inputs, output, workspace);
    work.inputs.push_back(output); // The next must not overlap this one either.
  }

  Task task{__func__, [workspace, run = work.run](Memory &memory) {
              workspace.scribble(memory);
              run(memory);
            }};
  logCall(__func__, handle->device.index);
  // A plan may own the kernel that a captured graph launches.
  auto issue = [task, owner = std::weak_ptr(plan)] {
    if (owner.expired())
      fail("cuDNN: a graph is launched after the destruction of a plan that it executes");
    return task;
  };
  return enqueueTask(handle->device.index, handle->stream, __func__, issue) == CUDA_SUCCESS
             ? CUDNN_STATUS_SUCCESS
             : CUDNN_STATUS_EXECUTION_FAILED_CUDA_DRIVER;
}
