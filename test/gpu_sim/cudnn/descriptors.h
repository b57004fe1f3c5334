// What the stand-in remembers of each of the real cuDNN's descriptors.
#pragma once

#include "test/gpu_sim/cudnn/convolution.h"
#include "test/gpu_sim/cudnn/fusion.h"
#include "test/gpu_sim/library/call.h"

#include <cudnn_graph.h>

#include <map>
#include <memory>
#include <optional>

namespace mlc::sim::cudnn {

struct Descriptor {
  using Name = cudnnBackendAttributeName_t;

  cudnnBackendDescriptorType_t type;
  bool finalized = false;
  std::map<Name, std::vector<int64_t>> integers; ///< Also enumerations and addresses.
  std::map<Name, double> scalars;
  std::map<Name, std::vector<std::shared_ptr<Descriptor>>> parts;

  /// These pass from a graph to all that is made from it. It is a convolution, or else a fusion.
  std::shared_ptr<const Convolution> convolution;
  std::shared_ptr<const Fusion> fusion;
  std::optional<HandleDevice> device;

  /// Of an execution plan, from the real cuDNN.
  int64_t workspaceBytes = 0;
  std::vector<cudnnBackendNumericalNote_t> notes;

  /// Fails unless the caller has set it.
  const std::vector<int64_t> &required(Name name) const;
  const Descriptor &part(Name name) const { return *parts.at(name).front(); }

  /// Fails for one that has been destroyed.
  static std::shared_ptr<Descriptor> find(const char *function,
                                          cudnnBackendDescriptor_t descriptor);
};

// The real cuDNN must have accepted what these read.

Tensor readTensor(const Descriptor &tensor);
/// Null unless it is a convolution's operation.
std::shared_ptr<const Convolution> readConvolution(const Descriptor &operation);
std::shared_ptr<const Fusion> readFusion(const Descriptor &graph);

} // namespace mlc::sim::cudnn
