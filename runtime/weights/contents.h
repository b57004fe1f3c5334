// What a file of weights holds, in terms that fit every format. Reading it takes no model.
#pragma once

#include "runtime/abi/model.h"
#include "runtime/data/preprocessing.h"

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace mlc::weights {

enum class Format : uint8_t {
  WeightsH5,         ///< Keras 3's `.weights.h5`.
  LegacyH5,          ///< Keras's older `.h5`, with or without the model.
  KerasArchive,      ///< `.keras`.
  Checkpoint,        ///< mlc's own.
  TensorFlowObjects, ///< An object-based checkpoint: layers are numbered `layer_with_weights-N`.
  TensorFlowNames,   ///< A name-based checkpoint, whose layers have no order.
};

/// A layer or a nested model. Those without weights may be left out.
struct StoredLayer {
  /// Such as "dense_1", without the names of the models around it. Empty if the file has none.
  /// In a name-based checkpoint it is all of a key but its last part: "scope/dense_1".
  std::string name;
  std::string key;     ///< Where the file keeps it: "layers/dense" or "layer_with_weights-0".
  int64_t parent = -1; ///< The nested model that it is in, which precedes it in `Contents::layers`.
};

struct StoredTensor {
  enum class Role : uint8_t { Weight, Optimizer, Other };

  std::string key; ///< The file's own name for it, which is unique.
  /// Within its layer, without scopes or ":0": "kernel". Empty if the file has only its position.
  std::string name;
  Role role = Role::Weight;
  int64_t layer = -1; ///< A weight's innermost layer, among `Contents::layers`, if it has one.
  /// As NumPy and TensorFlow spell it. Weights are converted from "float16", "bfloat16", "float32"
  /// and "float64"; any other type is only listed.
  std::string dtype;
  abi::Shape shape; ///< As the file claims it: no length is negative, but any may be enormous.

  /// Fills a buffer that has just the tensor's size with its elements: of type `dtype`, row-major
  /// and little-endian. Throws `InputError` if the file is damaged.
  std::function<void(std::span<std::byte>)> read;
};

/// As `StoredTensor::dtype` spells it.
inline const char *typeName(abi::DType dtype) {
  switch (dtype) {
  case abi::DType::F32: return "float32";
  case abi::DType::F64: return "float64";
  case abi::DType::I32: return "int32";
  case abi::DType::I64: return "int64";
  case abi::DType::BF16: return "bfloat16";
  }
  __builtin_unreachable();
}

struct Contents {
  Format format = Format::WeightsH5;
  std::string origin; ///< The file, for messages. For a folder, the checkpoint chosen in it.
  /// In the order of Keras's `model.layers`, as far as the format keeps it.
  std::vector<StoredLayer> layers;
  /// A layer's weights are matched by name, or else taken to be in Keras's order.
  std::vector<StoredTensor> tensors;
  std::optional<int64_t> step;
  std::optional<data::Preprocessing> preprocessing; ///< Only if mlc wrote the file.
  int generation = 3; ///< The major version of the Keras that wrote it, where the format tells.
  bool isFromTheano = false;
};

} // namespace mlc::weights
