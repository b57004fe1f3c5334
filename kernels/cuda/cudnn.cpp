#include "kernels/cuda/cudnn.h"

#include <algorithm>
#include <stdexcept>

namespace mlc::cuda {
namespace {

constexpr const char *kDescribing = "describe an operation to cuDNN";
constexpr const char *kQuerying = "read cuDNN's answer";

} // namespace

const Cudnn &cudnn() {
  static const Cudnn api;
  return api;
}

std::string explain(cudnnStatus_t status) {
  char detail[512] = "";
  cudnn().cudnnGetLastErrorString(detail, sizeof detail);
  std::string name = cudnn().cudnnGetErrorString(status);
  return *detail ? name + " (" + detail + ")" : name;
}

void check(cudnnStatus_t status, const char *doing) {
  if (status != CUDNN_STATUS_SUCCESS)
    throw std::runtime_error(std::string("cannot ") + doing + ": " + explain(status));
}

Descriptor::Descriptor(cudnnBackendDescriptorType_t type) {
  cudnnBackendDescriptor_t created = nullptr;
  check(cudnn().cudnnBackendCreateDescriptor(type, &created), kDescribing);
  descriptor.reset(created, cudnn().cudnnBackendDestroyDescriptor);
}

Descriptor &Descriptor::set(Name name, Type type, int64_t count, const void *values) {
  check(cudnn().cudnnBackendSetAttribute(get(), name, type, count, values), kDescribing);
  return *this;
}

Descriptor &Descriptor::set(Name name, std::span<const Descriptor> values) {
  std::vector<cudnnBackendDescriptor_t> raw;
  for (const Descriptor &part : values)
    raw.push_back(parts.emplace_back(part).get());
  return set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, std::ssize(raw), raw.data());
}

Descriptor &Descriptor::finalize() {
  check(tryToFinalize(), kDescribing);
  return *this;
}

int64_t Descriptor::descriptorCount(Name name) const {
  int64_t count = 0;
  check(cudnn().cudnnBackendGetAttribute(get(), name, CUDNN_TYPE_BACKEND_DESCRIPTOR, 0, &count,
                                         nullptr),
        kQuerying);
  return count;
}

std::vector<Descriptor> Descriptor::descriptors(Name name, cudnnBackendDescriptorType_t type,
                                                int64_t most) const {
  // cuDNN fills in descriptors that the caller has made.
  std::vector<Descriptor> results;
  std::vector<cudnnBackendDescriptor_t> raw;
  for (int64_t index = 0; index < most; ++index) {
    raw.push_back(results.emplace_back(type).get());
    results.back().parts.push_back(*this);
  }
  results.erase(results.begin() + read(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, most, raw.data()),
                results.end());
  return results;
}

int64_t Descriptor::read(Name name, Type type, int64_t most, void *values) const {
  int64_t count = 0;
  check(cudnn().cudnnBackendGetAttribute(get(), name, type, most, &count, values), kQuerying);
  return std::min(count, most);
}

Descriptor describeTensor(int64_t id, cudnnDataType_t type, std::span<const int64_t> lengths,
                          std::span<const int64_t> strides, int64_t alignment) {
  return Descriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
      .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, id)
      .set(CUDNN_ATTR_TENSOR_DATA_TYPE, type)
      .set(CUDNN_ATTR_TENSOR_DIMENSIONS, lengths)
      .set(CUDNN_ATTR_TENSOR_STRIDES, strides)
      .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, alignment);
}

} // namespace mlc::cuda
