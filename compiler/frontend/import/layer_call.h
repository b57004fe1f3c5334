// All that a layer's function sees: its settings, inputs and weights.
#pragma once

#include "compiler/frontend/import/program_builder.h"
#include "compiler/frontend/read/settings.h"
#include "compiler/frontend/training/initializers.h"
#include "compiler/frontend/training/regularizers.h"

namespace mlc::frontend {

/// What flows from one layer to the next.
struct LayerValue {
  enum class Squashing : uint8_t { None, Sigmoid, Softmax };

  LayerValue() = default;
  LayerValue(Tensor tensor) : tensor(tensor) {}
  LayerValue(Tensor tensor, Squashing squashing, Tensor logits)
      : tensor(tensor), squashing(squashing), logits(logits) {}

  Tensor tensor;
  /// Set if `tensor` holds the results of a sigmoid, or of a softmax over its last axis.
  Squashing squashing = Squashing::None;
  Tensor logits;            ///< What that was applied to, if no other layer came between.
  llvm::StringRef producer; ///< The layer's name, for messages.
  /// Which steps of a sequence count: i1, with the first axes of `tensor`. Null if all do.
  Tensor mask;
};

using LayerValues = llvm::SmallVector<LayerValue, 1>;

struct Weight {
  VariableId variable = 0;
  bool trainable = true;
  Regularizer regularizer;
  std::function<Tensor(Tensor)> constraint; ///< Applied after each update. May be empty.
  std::string sublayer;                     ///< Such as "forward_layer/cell"; empty if none.
};

struct WeightSpec {
  llvm::StringRef name;
  nn::Shape shape;
  llvm::StringRef defaultInitializer;
  /// Its settings are PREFIX_initializer and PREFIX_regularizer. By default the prefix is `name`.
  llvm::StringRef prefix = name;
  bool trainable = true;
  llvm::StringRef sublayer;       ///< The attribute under which Keras keeps it, such as "cell".
  Initializer initializer;        ///< If set, it stands in for PREFIX_initializer.
  bool adapts = false;            ///< As `abi::Variable` has it.
  std::optional<FanAxes> fanAxes; ///< Unless they are those of a Dense or a convolution.
};

/// What only a training step has.
struct TrainingState {
  Tensor iteration;
  Tensor key; ///< This step's.
  int64_t randomSites = 0;
  llvm::StringMap<int64_t> seededDraws; ///< By layer, for those that have a seed.
};

/// A call of a layer whose statistics may have to come from the training data.
struct Adaptation {
  struct Weights {
    VariableId mean, variance, count; ///< The count is negative while there are no statistics.
  } weights;
  Tensor input, output;
  nn::Axes reducedAxes;
};

/// One run through the layers.
struct ForwardPass {
  FunctionBuilder &function;
  int64_t batchSize = 0;
  TrainingState *training = nullptr;
  llvm::MapVector<mlir::Value, abi::Input *> inputs; ///< By the function's argument.
  bool hasChannelsFirst = false; ///< Whether any layer of the model has that format.
  bool isAdapting = false;       ///< Whether this is `abi::entry::kAdapt`.
  Tensors activityPenalties;     ///< Scalars that add to the loss.
  /// Within TimeDistributed, the steps of each sequence, which lie among the rows of the batch.
  int64_t foldedSteps = 1;
  std::vector<Adaptation> adaptations;
  /// The values that lose their masks after this call, for all the layers that read them later.
  llvm::SmallVector<mlir::Value> unmasked;
};

class LayerCall {
public:
  using KeywordInputs = std::map<std::string, LayerValues>;

  /// `weights` are the layer's, and outlive the call: the first call to ask for one declares it.
  LayerCall(const Layer &layer, ForwardPass &pass, std::vector<Weight> &weights, LayerValues inputs,
            KeywordInputs keywordInputs, std::shared_ptr<const Json> constants);

  /// A call of a layer within this one, which Keras keeps under `attribute`.
  LayerCall sublayer(Settings settings, llvm::StringRef attribute, LayerValues inputs,
                     KeywordInputs keywordInputs = {}) const;

  ForwardPass &forwardPass() const { return pass; }
  nn::Builder &builder() const { return pass.function.builder; }
  int64_t batchSize() const { return pass.batchSize; }
  bool isTraining() const { return pass.training != nullptr; }
  bool isTrainable() const { return trainable; }
  bool modelHasChannelsFirst() const { return pass.hasChannelsFirst; }

  /// The only input, as it arrived.
  const LayerValue &inputValue() const;
  /// All of them, likewise.
  const LayerValues &inputValues() const { return positionalInputs; }
  /// The only input, as f32. Ranks count the batch axis.
  Tensor input(int64_t minRank = 1, int64_t maxRank = kMaxRank) const;
  /// One or more inputs, as f32.
  Tensors inputs() const;
  /// One or more inputs, for a layer that only moves values: ids stay i32 if all inputs are.
  Tensors inputsToMove() const;
  /// The only input, as i32 ids. Has the runtime check that they are whole and in [0, limit),
  /// unless other layers compute them.
  Tensor ids(int64_t limit);
  /// The argument `mask` as i1, or else the first input's own. Null without either.
  Tensor mask();
  /// As f32; null if the call has no such argument.
  Tensor keywordInput(const std::string &keyword);
  bool hasKeyword(const std::string &keyword) const { return keywordInputs.contains(keyword); }
  /// As they arrived; none if the call has no such argument.
  LayerValues keywordValues(const std::string &keyword);

  /// Ask in the order in which Keras saves them.
  Tensor weight(const WeightSpec &spec);
  /// Null unless the setting `flag`, true by default, asks for the weight.
  Tensor weightIf(llvm::StringRef flag, const WeightSpec &spec);
  /// The present value of a weight that an earlier call asked for; null if none did.
  Tensor knownWeight(llvm::StringRef name) const;
  /// Gives a new value to a weight that is not trained, but that the layer itself moves.
  void update(llvm::StringRef name, Tensor value);
  /// Has the weights "mean", "variance" and "count" follow `input`, if they are yet to adapt.
  void adapt(Tensor input, nn::Axes reducedAxes, Tensor output);

  /// The variable in which a stateful layer keeps its state number `index`, a batch of `shape`.
  VariableId rowState(size_t index, nn::ShapeRef shape) const;

  /// A key that no other draw in any step has, unless the layer has a seed. Only when training.
  Tensor randomKey(std::optional<int64_t> seed);

  /// Refuses a shape beyond the limits. Call it before making a tensor larger than the inputs.
  void checkSize(nn::ShapeRef shape) const;
  /// Adds a note with the shape of each input.
  [[noreturn]] void failOnInputs(const llvm::Twine &message, const llvm::Twine &remedy = "") const;
  /// Refuses the settings and arguments that the layer's function left unread.
  void finish();

  Settings settings;
  Settings arguments; ///< `Call::constants`.

private:
  const Weight *findWeight(llvm::StringRef name, llvm::StringRef sublayer) const;
  std::string scoped(llvm::StringRef sublayer) const;
  const Weight &declareWeight(const WeightSpec &spec);

  const Layer &layer;
  ForwardPass &pass;
  std::vector<Weight> &weights;
  LayerValues positionalInputs;
  KeywordInputs keywordInputs;
  bool trainable = true;
  std::string scope; ///< The attributes that lead from the layer to this sublayer.
};

/// For a bias from `weightIf`, which may be null.
inline Tensor plusBias(Tensor x, Tensor bias) { return bias ? x + bias : x; }

Settings layerSettings(const Layer &layer);
/// Reads what every layer has, and says whether it is trainable.
bool readCommonSettings(Settings &settings);
/// Refuses, in the name of `settings`'s subject, a shape beyond the limits.
void checkSize(const Settings &settings, nn::ShapeRef shape, int64_t batchSize);

} // namespace mlc::frontend
