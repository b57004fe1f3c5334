// The model, in Keras's terms.
#pragma once

#include "runtime/abi/types.h"

#include <map>
#include <string>

namespace mlc::abi {

struct Input {
  std::string name;
  DType dtype = DType::F32;
  Shape rowShape; ///< Without the batch axis, like every `rowShape`.
  /// If positive, the values are ids: whole numbers in [0, idLimit), which the runtime must check.
  int64_t idLimit = 0;
  std::string idLayer; ///< The layer whose `input_dim` that is.

  bool holdsIds() const { return idLimit > 0; }
};

/// What an output's loss expects as its target.
enum class TargetKind : uint8_t {
  Values,        ///< f32, in the output's shape.
  Distribution,  ///< f32, in the output's shape, whose last axis runs over classes.
  ClassIds,      ///< i32 in [0, classes), in the output's shape without its last axis.
  Probabilities, ///< f32 in [0, 1], in the output's shape: each element is a yes or a no.
};

/// Outputs are always f32.
struct Output {
  std::string name;
  Shape rowShape;
  TargetKind targetKind = TargetKind::Values;
  Shape targetRowShape;
  /// The loss of one row before it is reduced. Sample weights arrive in this shape, as f32.
  Shape lossRowShape;
  int64_t ignoredClass = 0; ///< A class id that is allowed even if it is not in [0, classes).
  bool holdsLogits = false; ///< Whether its loss takes logits, and no sigmoid or softmax ends it.
};

/// A layer or a nested model, whose own layers follow it.
struct Layer {
  std::string name; ///< Unique among its model's layers.
  std::string className;
  std::string path;    ///< Its group in a `.weights.h5` file, such as "layers/dense_1".
  int64_t parent = -1; ///< The nested model that it is in, among `Model::layers`.
  bool isModel = false;
};

enum class Role : uint8_t {
  Weight,
  Optimizer,
  Metric,
  /// What a stateful layer carries from batch to batch. Its first axis has `Model::batchSize` rows,
  /// and each replica holds only its own.
  RowState,
};

/// One tensor of the canonical state: Keras's name, shape and row-major layout.
struct Variable {
  std::string layer; ///< Empty unless the role is `Weight`.
  std::string name;  ///< Such as "kernel".
  /// For a weight, its dataset in a `.weights.h5` file. For any variable, it is unique, and stays
  /// the same at any batch size, replica count or target.
  std::string path;
  Role role = Role::Weight;
  DType dtype = DType::F32;
  Shape shape;
  int64_t owner =
      -1; ///< A weight's layer, among `Model::layers`. Its weights are in Keras's order.
  bool isTrained = false; ///< Whether it is one of Keras's `trainable_weights`.
  bool adapts = false;    ///< Whether it is a statistic of the training data: see `entry::kAdapt`.
};

/// The name of a layer's last weight that adapts, which follows its mean and its variance. It is
/// negative until the layer has statistics.
inline constexpr const char *kAdaptedCount = "count";

struct Model {
  std::string name;
  int64_t batchSize = 0;
  /// The rows that a batch's buffers have room for: `batchSize`, rounded up to divide evenly among
  /// the replicas.
  int64_t batchCapacity = 0;
  float learningRate = 0;
  bool hasSchedule = false; ///< If so, the steps ignore the learning rate that they are given.
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  std::vector<Layer> layers; ///< In the order of Keras's `model.layers`.
  std::vector<Variable> variables;
  std::vector<std::string> metrics; ///< Keras's log names, "loss" among them.
  std::string optimizer;            ///< Its class, such as "Adam".
  /// What it was compiled with, such as "--batch-size" or "optimizer.beta_1", for people to read.
  std::map<std::string, std::string> settings;
  /// Keras 3's JSON for the model, with `--freeze` applied. It lacks `compile_config` if flags
  /// overrode that.
  std::string kerasConfig;
  /// What the model has that `kerasConfig` cannot express, such as "layer 'a' has the hard_sigmoid
  /// of Keras 2". Mostly empty.
  std::vector<std::string> notInKeras3;
};

/// The functions of every model. Scalars are passed as buffers, like all else. A function that
/// takes a batch gets one more argument at the end: the i32 count of valid rows.
namespace entry {
inline constexpr const char *kInit = "init";       ///< (seed: i64)
inline constexpr const char *kRestore = "restore"; ///< (variables...)
inline constexpr const char *kSave = "save";       ///< () -> variables...
/// (seed: i64, learning rate: f32, inputs..., targets..., sample weights...)
inline constexpr const char *kTrainStep = "train_step";
inline constexpr const char *kEvalStep = "eval_step"; ///< (inputs..., targets..., weights...)
inline constexpr const char *kPredict = "predict";    ///< (inputs...) -> outputs...
/// () -> the f32 rate of the next step. Only a model with a schedule has it.
inline constexpr const char *kLearningRate = "learning_rate";
/// () -> one f32 for each of `Model::metrics`, over the steps since the last reset.
inline constexpr const char *kTrainMetrics = "train_metrics";
inline constexpr const char *kEvalMetrics = "eval_metrics";
inline constexpr const char *kResetTrainMetrics = "reset_train_metrics";
inline constexpr const char *kResetEvalMetrics = "reset_eval_metrics";
/// (inputs...), then (). Only a model with variables that adapt has them. The first counts a batch
/// into the statistics, and the second sets the variables and starts the count afresh.
inline constexpr const char *kAdapt = "adapt";
inline constexpr const char *kFinishAdapting = "finish_adapting";
/// (). Only a model whose optimizer averages the weights has it. It replaces them by the averages.
inline constexpr const char *kFinishTraining = "finish_training";
} // namespace entry

} // namespace mlc::abi
