// A model as the rest of the front end sees it: one flat graph in Keras 3's words, with no trace
// of the file's format or generation.
#pragma once

#include "compiler/frontend/options.h"
#include "compiler/frontend/read/model_file.h"

#include <nlohmann/json_fwd.hpp>

#include <map>
#include <memory>

namespace mlc::frontend {

using Json = nlohmann::json;

/// A layer, initializer, loss or the like. `Settings` reads its configuration.
struct Object {
  /// Qualified by its module unless it is Keras's own, so that no table mistakes it for that.
  std::string className;
  std::shared_ptr<const Json> config; ///< Null if it has no settings.
  std::string source;                 ///< The file or flag that it came from.
};

/// Whether a layer of this class is a nested model.
inline bool isModelClass(std::string_view className) {
  return className == "Sequential" || className == "Functional" || className == "Pipeline";
}

struct Layer {
  std::string name;
  Object object;
  std::string path; ///< Its group in a `.weights.h5` file; empty if it has none.
  /// A nested model is never called, since its own layers are called in its place.
  bool isModel = false;
  std::optional<size_t> parent; ///< The nested model that it is in.

  /// Whether it is a node of `keras.ops`, which has no weights and no place in a weights file.
  bool isOperation() const { return object.className.starts_with("keras.ops."); }
};

/// One result of one of `ModelDescription::calls`.
struct TensorRef {
  size_t call = 0, result = 0;
};

/// The keyword for one input's mask, in a call of a nested model or of attention on a list.
inline std::string maskKeyword(size_t input) { return "mask[" + std::to_string(input) + "]"; }
inline constexpr const char *kInputKey = "input";

/// One use of a layer. A shared layer has several.
struct Call {
  size_t layer = 0;
  std::vector<TensorRef> inputs;
  std::map<std::string, std::vector<TensorRef>> keywordInputs;
  /// The arguments that are not tensors, by keyword or by position ("0", "1"). Null if none.
  /// An operation has all its arguments here, with {kInputKey: N} for the Nth of `inputs`.
  std::shared_ptr<const Json> constants;
  std::vector<std::string> inputKeys; ///< Empty unless `inputs` were given as a dictionary.
  bool neverTrains = false;           ///< Whether it runs in training as it does in prediction.
};

struct Input {
  size_t call = 0; ///< Of an InputLayer.
  /// From `--input-shape`: the whole shape of a row, or only the lengths that are open.
  std::vector<int64_t> givenLengths;
};

struct Output {
  std::string name;    ///< Its layer's, made unique.
  std::string logName; ///< Its key if the model returns a dictionary, and otherwise `name`.
  TensorRef tensor;
  bool nested = false; ///< In a list or dictionary within another.
  std::optional<Object> loss;
  double lossWeight = 1;
  std::vector<Object> metrics, weightedMetrics;
};

struct ModelDescription {
  std::string source, name;
  bool trainable = true;     ///< If not, no weight is trained, whatever its layer says.
  std::vector<Layer> layers; ///< Those of a nested model follow it.
  std::vector<Call> calls;   ///< In the order in which Keras runs them.
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  std::optional<Object> optimizer;
  bool metricsGiven = false;            ///< Even if they are none.
  std::string kerasConfig;              ///< As `abi::Model` has it.
  std::vector<std::string> notInKeras3; ///< Likewise.
  std::vector<std::string> notes;       ///< What the user should know of how the file was read.

  const Layer &layerOf(size_t call) const { return layers[calls[call].layer]; }
};

/// Checks the graph's structure. Classes, settings and shapes are checked on import.
ModelDescription readModel(const ModelFile &file, const ImportOptions &options);

} // namespace mlc::frontend
