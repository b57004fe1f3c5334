// Each call goes to the real cuDNN, whose answer stands. Since that has no device, it gets the
// description of one in place of a handle.
#include "test/gpu_sim/cudnn/descriptors.h"

#include "test/gpu_sim/cudnn/handle.h"
#include "test/gpu_sim/cudnn/real.h"
#include "test/gpu_sim/driver/exports.h"

#include <algorithm>
#include <cstring>

using namespace mlc::sim;
using namespace mlc::sim::cudnn;

namespace {

using Name = Descriptor::Name;

struct Registry {
  std::mutex mutex;
  std::map<cudnnBackendDescriptor_t, std::shared_ptr<Descriptor>> live;
};

/// It outlives the program's static objects, which may hold descriptors.
Registry &registry() {
  static auto &instance = *new Registry;
  return instance;
}

bool isSimulated(cudnnBackendDescriptorType_t type) {
  // The range holds tensors, convolutions, matmuls, pointwise operations, and the parts of plans.
  return (type <= CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR &&
          type != CUDNN_BACKEND_OPERATION_GEN_STATS_DESCRIPTOR) ||
         type == CUDNN_BACKEND_REDUCTION_DESCRIPTOR ||
         type == CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR ||
         type == CUDNN_BACKEND_OPERATION_RESHAPE_DESCRIPTOR ||
         type == CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR;
}

bool isSimulated(Name name, std::span<const int64_t> values) {
  switch (name) {
  case CUDNN_ATTR_TENSOR_REORDERING_MODE:
  case CUDNN_ATTR_OPERATIONGRAPH_IS_DYNAMIC_SHAPE_ENABLED: return values[0] == 0;
  case CUDNN_ATTR_TENSOR_VECTOR_COUNT: return values[0] == 1;
  case CUDNN_ATTR_TENSOR_RAGGED_OFFSET_DESC:
  case CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION:
  case CUDNN_ATTR_VARIANT_PACK_INTERMEDIATES:
  case CUDNN_ATTR_VARIANT_PACK_OVERRIDE_UNIQUE_IDS:
  case CUDNN_ATTR_DEVICEPROP_DEVICE_ID: return false;
  default: return true;
  }
}

std::vector<int64_t> widen(cudnnBackendAttributeType_t type, int64_t count, const void *elements) {
  std::vector<int64_t> values(elements ? std::max<int64_t>(count, 0) : 0);
  const size_t bytes = bytesOf(type);
  for (size_t i = 0; i < values.size(); ++i)
    std::memcpy(&values[i], static_cast<const char *>(elements) + i * bytes,
                std::min(bytes, sizeof(int64_t)));
  return values;
}

std::vector<std::shared_ptr<Descriptor>> findAll(const char *function,
                                                 cudnnBackendAttributeType_t type, int64_t count,
                                                 const void *elements) {
  std::vector<std::shared_ptr<Descriptor>> found;
  if (type == CUDNN_TYPE_BACKEND_DESCRIPTOR)
    for (int64_t address : widen(type, count, elements))
      found.push_back(Descriptor::find(function, reinterpret_cast<void *>(address)));
  return found;
}

void inherit(Descriptor &heir, const Descriptor &from) {
  if (from.convolution)
    heir.convolution = from.convolution;
  if (from.fusion)
    heir.fusion = from.fusion;
  if (!heir.device)
    heir.device = from.device;
}

cudnnStatus_t setDescription(cudnnBackendDescriptor_t properties, const HandleDevice &device) {
  const std::string json = describeDevice(device.capability);
  return real::set(properties, CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, CUDNN_TYPE_CHAR,
                   std::ssize(json), json.data());
}

cudnnStatus_t setProperties(cudnnBackendDescriptor_t descriptor, Name name,
                            const HandleDevice &device) {
  real::Temporary properties(CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR);
  real::require(setDescription(properties.descriptor, device));
  real::require(real::finalize(properties.descriptor));
  return real::set(descriptor, name, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &properties.descriptor);
}

cudnnStatus_t setHandle(cudnnBackendDescriptor_t descriptor, Descriptor &record, Name name,
                        int64_t count, const cudnnHandle_t *handles) {
  if (count != 1 || !handles || !*handles || record.finalized)
    return CUDNN_STATUS_BAD_PARAM;
  const HandleDevice &device = (*handles)->device;
  if (record.device && record.device->index != device.index)
    fail("cudnnBackendSetAttribute: the handle is of another device than the operation graph");
  record.device = device;
  if (name == CUDNN_ATTR_OPERATIONGRAPH_HANDLE &&
      record.type == CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)
    return CUDNN_STATUS_SUCCESS;
  if (name == CUDNN_ATTR_EXECUTION_PLAN_HANDLE)
    return setProperties(descriptor, CUDNN_ATTR_EXECUTION_PLAN_DEVICEPROP, device);
  if (name == CUDNN_ATTR_DEVICEPROP_HANDLE)
    return setDescription(descriptor, device);
  return CUDNN_STATUS_BAD_PARAM;
}

/// Heuristics and engines would take their device from the graph's handle.
void supplyDevice(cudnnBackendDescriptor_t descriptor, const Descriptor &record) {
  const bool isEngine = record.type == CUDNN_BACKEND_ENGINE_DESCRIPTOR;
  const Name name = isEngine ? CUDNN_ATTR_ENGINE_DEVICEPROP : CUDNN_ATTR_ENGINEHEUR_DEVICEPROP;
  if ((isEngine || record.type == CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR) && record.device &&
      !record.finalized && !record.parts.contains(name))
    real::require(setProperties(descriptor, name, *record.device));
}

void readPlan(cudnnBackendDescriptor_t plan, Descriptor &record) {
  real::Temporary config(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR),
      engine(CUDNN_BACKEND_ENGINE_DESCRIPTOR);
  int64_t count = 0;
  real::require(real::get(plan, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1,
                          &count, &record.workspaceBytes));
  real::require(real::get(plan, CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG,
                          CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &count, &config.descriptor));
  real::require(real::get(config.descriptor, CUDNN_ATTR_ENGINECFG_ENGINE,
                          CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &count, &engine.descriptor));
  record.notes.resize(CUDNN_NUMERICAL_NOTE_TYPE_COUNT);
  real::require(real::get(engine.descriptor, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE,
                          CUDNN_TYPE_NUMERICAL_NOTE, std::ssize(record.notes), &count,
                          record.notes.data()));
  record.notes.resize(count);
}

} // namespace

const std::vector<int64_t> &Descriptor::required(Name name) const {
  const auto found = integers.find(name);
  if (found == integers.end())
    fail("cuDNN: attribute " + std::to_string(name) + " is required, but was not set");
  return found->second;
}

std::shared_ptr<Descriptor> Descriptor::find(const char *function,
                                             cudnnBackendDescriptor_t descriptor) {
  const std::lock_guard lock(registry().mutex);
  const auto found = registry().live.find(descriptor);
  if (found == registry().live.end())
    fail(std::string(function) + ": a descriptor was never created, or has been destroyed");
  return found->second;
}

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t type,
                                           cudnnBackendDescriptor_t *descriptor) {
  if (!descriptor)
    return CUDNN_STATUS_BAD_PARAM_NULL_POINTER;
  if (!isSimulated(type))
    fail("cuDNN: descriptors of type " + std::to_string(type) + " are not simulated");
  if (cudnnStatus_t status = real::create(type, descriptor))
    return status;
  const std::lock_guard lock(registry().mutex);
  registry().live[*descriptor] = std::make_shared<Descriptor>(Descriptor{type});
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t descriptor) {
  if (descriptor) {
    Descriptor::find(__func__, descriptor);
    const std::lock_guard lock(registry().mutex);
    registry().live.erase(descriptor);
  }
  return real::destroy(descriptor);
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t descriptor, Name name,
                                       cudnnBackendAttributeType_t type, int64_t count,
                                       const void *elements) {
  const auto record = Descriptor::find(__func__, descriptor);
  if (type == CUDNN_TYPE_HANDLE)
    return setHandle(descriptor, *record, name, count,
                     static_cast<const cudnnHandle_t *>(elements));
  const auto parts = findAll(__func__, type, count, elements);
  if (cudnnStatus_t status = real::set(descriptor, name, type, count, elements))
    return status;

  std::vector<int64_t> values = widen(type, count, elements);
  if (values.empty())
    return CUDNN_STATUS_SUCCESS;
  if (!isSimulated(name, values))
    fail("cuDNN: attribute " + std::to_string(name) + " is not simulated with this value");
  if (type == CUDNN_TYPE_FLOAT) {
    record->scalars[name] = *static_cast<const float *>(elements);
  } else if (type == CUDNN_TYPE_DOUBLE) {
    record->scalars[name] = *static_cast<const double *>(elements);
  } else if (type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
    record->parts[name] = parts;
    inherit(*record, *parts.front());
  } else {
    record->integers[name] = std::move(values);
  }
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t descriptor, Name name,
                                       cudnnBackendAttributeType_t type, int64_t requested,
                                       int64_t *count, void *elements) {
  const auto record = Descriptor::find(__func__, descriptor);
  if (type == CUDNN_TYPE_HANDLE)
    fail("cudnnBackendGetAttribute: getting a handle is not simulated");
  // Descriptors are not returned: the caller's own are filled in.
  for (const auto &filled : findAll(__func__, type, requested, elements))
    inherit(*filled, *record);
  return real::get(descriptor, name, type, requested, count, elements);
}

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t descriptor) {
  const auto record = Descriptor::find(__func__, descriptor);
  const bool isPlan = record->type == CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR;
  if (isPlan) {
    // It may load kernels into the current context.
    noteUnsafeForCapture("cudnnBackendFinalize of an execution plan");
    if (record->device)
      record->device->requireCurrent(__func__);
    if (record->fusion &&
        record->fusion->steps.size() > numberSetting("GPU_SIM_FUSED_OPS", 999).value_or(999))
      return CUDNN_STATUS_NOT_SUPPORTED;
  }
  supplyDevice(descriptor, *record);
  if (cudnnStatus_t status = real::finalize(descriptor))
    return status;
  record->finalized = true;
  if (isPlan)
    readPlan(descriptor, *record);
  else if (auto convolution = readConvolution(*record))
    record->convolution = std::move(convolution);
  else if (record->type == CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR &&
           (!record->convolution || record->parts.at(CUDNN_ATTR_OPERATIONGRAPH_OPS).size() > 1))
    record->fusion = readFusion(*record);
  return CUDNN_STATUS_SUCCESS;
}
