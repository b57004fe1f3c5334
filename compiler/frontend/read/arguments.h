#pragma once

#include "compiler/frontend/read/json.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace mlc::frontend {

/// The tensor with that `keras_history`, which is [layer name, number of its call, of the result].
Json kerasTensor(Json history);
bool isKerasTensor(const Json &value);
/// Whether it is one, or has one at any depth.
bool holdsTensor(const Json &value);

/// How the arguments of a call become tensors of its graph.
struct TensorSources {
  /// From Keras's [layer name, number of its call, number of the result].
  llvm::function_ref<TensorRef(const Json &history)> resolve;
  /// Adds a call that gives an array of numbers.
  llvm::function_ref<TensorRef(const Json &values)> addConstant;
};

/// Reads one of the `inbound_nodes` of `layer` into `call`.
void readArguments(const Json &node, const Layer &layer, const TensorSources &sources, Call &call);

} // namespace mlc::frontend
