// A model's tensors as C code knows them: in a library's header, through the API, and in hooks.
#pragma once

#include "runtime/abi/model.h"

namespace mlc::abi {

struct HostTensor {
  /// A weight's is "layer/kernel" or, where two would share that, its path.
  std::string name;
  DType dtype;
  Shape shape;         ///< Of one row of a batch, or of a whole weight.
  size_t variable = 0; ///< For a weight, its place among the model's variables.
};

/// In the model's order.
inline std::vector<HostTensor> hostWeightsOf(const Model &model) {
  auto shortName = [](const Variable &weight) { return weight.layer + "/" + weight.name; };
  std::map<std::string, int> uses;
  for (const Variable &variable : model.variables)
    ++uses[shortName(variable)];
  std::vector<HostTensor> weights;
  for (size_t i = 0; i < model.variables.size(); ++i)
    if (const Variable &weight = model.variables[i]; weight.role == Role::Weight)
      weights.push_back({uses[shortName(weight)] == 1 ? shortName(weight) : weight.path,
                         weight.dtype, weight.shape, i});
  return weights;
}

struct HostTensors {
  explicit HostTensors(const Model &model) : weights(hostWeightsOf(model)) {
    for (const Input &input : model.inputs)
      inputs.push_back({input.name, input.dtype, input.rowShape});
    for (const Output &output : model.outputs) {
      DType target = output.targetKind == TargetKind::ClassIds ? DType::I32 : DType::F32;
      outputs.push_back({output.name, DType::F32, output.rowShape});
      targets.push_back({output.name, target, output.targetRowShape});
      sampleWeights.push_back({output.name, DType::F32, output.lossRowShape});
    }
  }

  std::vector<HostTensor> inputs, outputs, targets, sampleWeights, weights;
};

} // namespace mlc::abi
