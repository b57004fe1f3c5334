// Tells which of a bundle's tensors are which layer's weights. TensorFlow has two ways to say so.
#pragma once

#include "runtime/weights/contents.h"
#include "runtime/weights/tensorflow/bundle.h"

#include <list>

namespace mlc::weights::tensorflow {

/// An object-based checkpoint has a graph of Python objects under this key. Any other is
/// name-based.
inline constexpr const char *kObjectGraphKey = "_CHECKPOINTABLE_OBJECT_GRAPH";
/// An object that is a variable has this attribute. Its key is a path to the object and the suffix.
inline constexpr const char *kValueAttribute = "VARIABLE_VALUE";
inline constexpr const char *kValueSuffix = "/.ATTRIBUTES/VARIABLE_VALUE";
/// A tf.keras model's layers that have weights are its children of this name and a number.
inline constexpr const char *kLayerChild = "layer_with_weights-";

/// `tensor`, in no layer.
StoredTensor describeTensor(const BundledTensor &tensor, StoredTensor::Role role);

/// Tells a weight from a counter, a learning rate or a table, if nothing else does.
inline bool looksLikeWeight(const BundledTensor &tensor) {
  return tensor.type.isFloat() && !tensor.shape.empty();
}

/// Each lists every tensor of `bundle`.
Contents describeObjects(const Bundle &bundle, const BundledTensor &graph);
Contents describeNames(const Bundle &bundle);

/// The weights under their keys, and the graph that leads to them.
struct Objects {
  std::map<std::string, TensorToWrite> tensors; ///< They refer to `state`, or to `counts`.
  std::list<int64_t> counts; ///< Of Normalization layers, as the integers that TensorFlow keeps.
  std::string graph;
};

Objects makeObjects(const abi::Model &model, const State &state);

} // namespace mlc::weights::tensorflow
