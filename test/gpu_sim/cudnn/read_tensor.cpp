#include "test/gpu_sim/cudnn/descriptors.h"
#include "test/gpu_sim/driver/exports.h"

namespace mlc::sim::cudnn {
namespace {

Element elementOf(int64_t type, Tensor::Kind kind) {
  // A float holds any index or truth that a graph makes for itself.
  if (kind == Tensor::Kind::Virtual && (type == CUDNN_DATA_INT32 || type == CUDNN_DATA_BOOLEAN))
    return Element::F32;
  if (type == CUDNN_DATA_FLOAT)
    return Element::F32;
  if (kind != Tensor::Kind::ByValue && (type == CUDNN_DATA_BFLOAT16 || type == CUDNN_DATA_HALF))
    return type == CUDNN_DATA_HALF ? Element::F16 : Element::BF16;
  fail("cuDNN: data type " + std::to_string(type) + " is not simulated for this tensor");
}

} // namespace

Tensor readTensor(const Descriptor &descriptor) {
  auto holds = [&](Descriptor::Name name) {
    return descriptor.integers.contains(name) && descriptor.required(name)[0] != 0;
  };
  Tensor tensor;
  tensor.uid = descriptor.required(CUDNN_ATTR_TENSOR_UNIQUE_ID)[0];
  tensor.alignment = descriptor.required(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT)[0];
  if (holds(CUDNN_ATTR_TENSOR_IS_VIRTUAL))
    tensor.kind = Tensor::Kind::Virtual;
  else if (holds(CUDNN_ATTR_TENSOR_IS_BY_VALUE))
    tensor.kind = Tensor::Kind::ByValue;
  tensor.array.element =
      elementOf(descriptor.required(CUDNN_ATTR_TENSOR_DATA_TYPE)[0], tensor.kind);
  const std::vector<int64_t> &sizes = descriptor.required(CUDNN_ATTR_TENSOR_DIMENSIONS);
  for (size_t i = 0; i < sizes.size(); ++i)
    tensor.array.axes.push_back({sizes[i], descriptor.required(CUDNN_ATTR_TENSOR_STRIDES)[i]});
  return tensor;
}

} // namespace mlc::sim::cudnn
