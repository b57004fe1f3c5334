#pragma once

#include "compiler/frontend/frontend.h"
#include "compiler/frontend/import/layer_call.h"

namespace mlc::frontend {

/// A model's layers and their weights, which every function that runs them shares.
class Network {
public:
  /// Refuses unknown layers, all in one message, and inputs whose shapes are still open.
  Network(const ModelDescription &model, int64_t batchSize);

  struct Result {
    LayerValues outputs;
    Tensors activityPenalties; ///< Scalars that add to the loss.
    std::vector<Adaptation> adaptations;
  };

  /// Adds the model's inputs to the function's arguments, and runs the layers on them.
  Result run(FunctionBuilder &function, TrainingState *training = nullptr, bool isAdapting = false);

  /// These know of ids, weights and shapes once the network has run.
  const std::vector<abi::Input> &inputs() const { return inputPorts; }
  std::vector<Weight> trainableWeights() const;
  bool adapts(const ProgramBuilder &program) const;
  const std::optional<std::string> &notInKeras3() const { return olderMasks; }
  std::vector<LayerSummary> summarize(const ProgramBuilder &program) const;
  std::vector<CallSummary> summarizeCalls() const;

private:
  LayerValue lookUp(const std::vector<LayerValues> &results, TensorRef tensor) const;
  LayerValues runCall(const Call &call, ForwardPass &pass, const std::vector<LayerValues> &results);

  const ModelDescription &model;
  int64_t batchSize;
  std::vector<abi::Input> inputPorts;
  std::vector<std::vector<Weight>> weights;         ///< By layer.
  std::vector<std::string> labels;                  ///< By layer.
  std::vector<std::vector<nn::Shape>> outputShapes; ///< By call.
  std::optional<std::string> olderMasks;
};

/// A shape with the batch axis in front of `rowShape`.
nn::Shape withBatch(nn::ShapeRef rowShape);

} // namespace mlc::frontend
