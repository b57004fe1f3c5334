// The part of cuDNN's backend API that mlc uses.
#pragma once

#include "runtime/device/cuda/shared_library.h"

#include <cudnn_graph.h>

#include <memory>
#include <span>
#include <vector>

namespace mlc::cuda {

struct Cudnn {
  SharedLibrary library{Component::Cudnn};

  MLC_CUDA_FUNCTION(cudnnGetVersion)
  MLC_CUDA_FUNCTION(cudnnGetErrorString)
  MLC_CUDA_FUNCTION(cudnnGetLastErrorString)
  MLC_CUDA_FUNCTION(cudnnCreate)
  MLC_CUDA_FUNCTION(cudnnDestroy)
  MLC_CUDA_FUNCTION(cudnnSetStream)
  MLC_CUDA_FUNCTION(cudnnBackendCreateDescriptor)
  MLC_CUDA_FUNCTION(cudnnBackendDestroyDescriptor)
  MLC_CUDA_FUNCTION(cudnnBackendSetAttribute)
  MLC_CUDA_FUNCTION(cudnnBackendGetAttribute)
  MLC_CUDA_FUNCTION(cudnnBackendFinalize)
  MLC_CUDA_FUNCTION(cudnnBackendExecute)
};

/// Opens it on first use.
const Cudnn &cudnn();

/// The status's name, with what cuDNN has to say about this thread's last failure.
std::string explain(cudnnStatus_t status);

/// Throws unless the call succeeded. `doing` completes "cannot ...".
void check(cudnnStatus_t status, const char *doing);

/// A shared reference to one of cuDNN's descriptors, which keeps alive those that it refers to.
class Descriptor {
public:
  using Name = cudnnBackendAttributeName_t;
  using Type = cudnnBackendAttributeType_t;

  explicit Descriptor(cudnnBackendDescriptorType_t type);

  cudnnBackendDescriptor_t get() const { return descriptor.get(); }

  Descriptor &set(Name name, Type type, int64_t count, const void *values);
  Descriptor &set(Name name, std::span<const int64_t> values) {
    return set(name, CUDNN_TYPE_INT64, std::ssize(values), values.data());
  }
  Descriptor &set(Name name, int64_t value) { return set(name, CUDNN_TYPE_INT64, 1, &value); }
  Descriptor &set(Name name, float value) { return set(name, CUDNN_TYPE_FLOAT, 1, &value); }
  Descriptor &set(Name name, cudnnDataType_t value) {
    return set(name, CUDNN_TYPE_DATA_TYPE, 1, &value);
  }
  Descriptor &set(Name name, cudnnHandle_t value) {
    return set(name, CUDNN_TYPE_HANDLE, 1, &value);
  }
  Descriptor &set(Name name, std::span<const Descriptor> values);
  Descriptor &set(Name name, const Descriptor &part) { return set(name, std::span(&part, 1)); }

  cudnnStatus_t tryToFinalize() { return cudnn().cudnnBackendFinalize(get()); }
  Descriptor &finalize();

  /// At most `most` values of an attribute.
  template <typename Value>
  std::vector<Value> values(Name name, Type type, int64_t most) const {
    std::vector<Value> values(most);
    values.resize(read(name, type, most, values.data()));
    return values;
  }
  int64_t descriptorCount(Name name) const;
  /// At most `most` descriptors of an attribute.
  std::vector<Descriptor> descriptors(Name name, cudnnBackendDescriptorType_t type,
                                      int64_t most) const;

private:
  /// Returns how many it wrote.
  int64_t read(Name name, Type type, int64_t most, void *values) const;

  std::vector<Descriptor> parts; ///< Before `descriptor`, so that they outlive it.
  std::shared_ptr<void> descriptor;
};

/// Not yet finalized. `strides` are in elements, and `alignment` in bytes.
Descriptor describeTensor(int64_t id, cudnnDataType_t type, std::span<const int64_t> lengths,
                          std::span<const int64_t> strides, int64_t alignment);

} // namespace mlc::cuda
