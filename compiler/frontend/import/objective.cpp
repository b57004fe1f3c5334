#include "compiler/frontend/import/objective.h"

#include "compiler/frontend/read/unique_names.h"

namespace mlc::frontend {
namespace {

using Squashing = LayerValue::Squashing;

/// Losses and metrics work along a last axis, so an output of one number a row is given one.
LayerValue withLastAxis(LayerValue value) {
  if (value.tensor.rank() > 1)
    return value;
  value.tensor = nn::expandDims(value.tensor, 1);
  if (value.logits)
    value.logits = nn::expandDims(value.logits, 1);
  return value;
}

struct Defaults {
  const char *ending, *loss, *metric;
};

Defaults defaultsFor(Squashing squashing, int64_t width) {
  if (squashing == Squashing::Softmax)
    return {"softmax", "categorical_crossentropy", "accuracy"};
  if (squashing == Squashing::Sigmoid)
    return {"sigmoid", "binary_crossentropy", width == 1 ? "accuracy" : "binary_accuracy"};
  return {"neither softmax nor sigmoid", "mean_squared_error", nullptr};
}

/// Returns a note that says what was chosen.
std::string applyDefaults(const Defaults &defaults, const ModelDescription &model, Output &output) {
  output.loss = Object{defaults.loss, nullptr, model.source};
  std::string note = llvm::formatv("no loss was given and '{0}' ends in {1}: using {2}",
                                   output.name, defaults.ending, defaults.loss);
  if (defaults.metric && !model.metricsGiven) {
    output.metrics.push_back({defaults.metric, nullptr, model.source});
    note += llvm::formatv(" and reporting {0}", defaults.metric);
  }
  return note + " (choose with --loss)";
}

Settings settingsFor(const Object &object, llvm::StringRef kind, const Output &output) {
  return {object, llvm::formatv("{0} '{1}' of output '{2}'", kind, object.className, output.name)};
}

/// `shape` is the output's, with a last axis if it had none.
abi::Output describeOutput(const std::string &name, Tensor tensor, nn::ShapeRef shape,
                           const LossFunction &loss) {
  abi::Output port{name, nn::ShapeRef(tensor.shape()).drop_front().vec(), loss.targetKind};
  port.targetRowShape = loss.targetKind == abi::TargetKind::ClassIds
                            ? shape.drop_front().drop_back().vec()
                            : port.rowShape;
  if (!llvm::is_contained(loss.axes, 0))
    port.lossRowShape = nn::ShapeRef(nn::dropAxes(shape, loss.axes)).drop_front().vec();
  port.ignoredClass = loss.ignoredClass.value_or(0);
  return port;
}

/// What is suspect in an output's loss.
void noteLoss(const Output &output, const LossFunction &loss, Squashing squashing,
              std::vector<std::string> &notes) {
  if (loss.takesLogits && squashing != Squashing::None)
    notes.push_back("the loss of '" + output.name +
                    "' has from_logits=True, but that output holds probabilities, not logits");
  if (output.loss->className == "Huber" && !output.loss->source.starts_with("--") &&
      !settingsFor(*output.loss, "loss", output).has("delta"))
    notes.push_back("Keras saves Huber without its delta, so the loss of '" + output.name +
                    "' has the default, 1 (choose with --loss 'Huber(delta=...)')");
}

} // namespace

Objective::Objective(const ModelDescription &model, const LayerValues &outputs,
                     std::vector<std::string> &notes) {
  for (auto [given, value] : llvm::zip_equal(model.outputs, outputs)) {
    nn::Shape shape = value.tensor.shape();
    if (shape.size() == 1)
      shape.push_back(1);
    if (value.mask && value.mask.rank() == std::ssize(shape))
      fail(model.source, "output '" + given.name +
                             "' has a mask along its last axis, which a loss reduces\nnote: give "
                             "each step an axis of its own, such as Dense(1) leaves");
    Output output = given;
    if (!output.loss)
      notes.push_back(applyDefaults(defaultsFor(value.squashing, shape.back()), model, output));

    Loss loss = makeLoss(settingsFor(*output.loss, "loss", output), shape);
    noteLoss(output, loss.function, value.squashing, notes);
    abi::TargetKind targetKind = loss.function.targetKind;
    Head head{describeOutput(output.name, value.tensor, shape, loss.function), loss,
              output.lossWeight};
    head.port.holdsLogits = loss.function.takesLogits && value.squashing == Squashing::None;
    for (const Object &metric : output.metrics)
      head.metrics.push_back(makeMetric(settingsFor(metric, "metric", output), shape, targetKind));
    for (const Object &metric : output.weightedMetrics)
      head.weightedMetrics.push_back(
          makeMetric(settingsFor(metric, "metric", output), shape, targetKind));
    heads.push_back(std::move(head));
  }
  nameLogs(model);
}

/// As Keras does: several outputs put their names in front, and a repeated name gets a number.
void Objective::nameLogs(const ModelDescription &model) {
  UniqueNames names;
  names.take("loss");
  for (auto [head, output] : llvm::zip_equal(heads, model.outputs)) {
    std::string prefix = heads.size() > 1 ? output.logName + "_" : "";
    if (heads.size() > 1)
      head.lossLogName = names.take(prefix + "loss");
    for (Metric &metric : head.metrics)
      metric.name = names.take(prefix + metric.name);
    for (Metric &metric : head.weightedMetrics)
      metric.name = names.take(prefix + (names.isTaken(prefix + metric.name) ? "weighted_" : "") +
                               metric.name);
  }
  for (llvm::StringRef name : names.taken())
    if (llvm::is_contained({"epoch", "step", "seconds"}, name) ||
        (name.starts_with("val_") && names.isTaken(name.drop_front(4))))
      fail(model.source, "a metric or loss would be logged as '" + name +
                             "', but training logs another value under that name\nnote: rename "
                             "the metric or its output");
}

Objective::Result Objective::evaluate(FunctionBuilder &function, const Network::Result &forward,
                                      llvm::ArrayRef<Weight> trainableWeights) const {
  function.locateAt("loss");
  Tensors targets, sampleWeights, terms;
  for (const Head &head : heads) {
    bool ids = head.port.targetKind == abi::TargetKind::ClassIds;
    Tensor target = function.addArgument(withBatch(head.port.targetRowShape),
                                         ids ? abi::DType::I32 : abi::DType::F32);
    targets.push_back(ids ? target : withLastAxis(target).tensor);
  }
  for (const Head &head : heads)
    sampleWeights.push_back(
        function.addArgument(withBatch(head.port.lossRowShape), abi::DType::F32));
  // A batch's loss counts in the logs by its number of rows.
  Tensor rows = nn::countElements(function.builder, {nn::kBatch});

  std::vector<LogEntry> lossLogs, metricLogs;
  for (auto [head, value, target, weights] :
       llvm::zip_equal(heads, forward.outputs, targets, sampleWeights)) {
    function.locateAt("loss");
    LayerValue output = withLastAxis(value);
    Tensor loss = head.loss.evaluate(target, output, weights);
    terms.push_back(head.lossWeight == 1 ? loss : loss * head.lossWeight);

    function.locateAt("metrics");
    if (!head.lossLogName.empty())
      lossLogs.push_back({head.lossLogName, meanOverRows(loss * rows)});
    for (const Metric &metric : head.metrics)
      metricLogs.push_back({metric.name, metric.tally(target, output, {})});
    for (const Metric &metric : head.weightedMetrics)
      metricLogs.push_back({metric.name, metric.tally(target, output, weights)});
  }

  llvm::append_range(terms, forward.activityPenalties);
  for (const Weight &weight : trainableWeights) {
    function.builder.setLoc(function.program.locationOf(weight.variable));
    if (weight.regularizer)
      terms.push_back(weight.regularizer.penalty(function.read(weight.variable)));
  }
  function.locateAt("loss");
  Tensor loss = sumOf(terms);
  function.locateAt("metrics");
  Result result{loss, {{"loss", meanOverRows(loss * rows)}}};
  llvm::append_range(result.logs, lossLogs);
  llvm::append_range(result.logs, metricLogs);
  return result;
}

std::vector<abi::Output> Objective::outputs() const {
  std::vector<abi::Output> ports;
  for (const Head &head : heads)
    ports.push_back(head.port);
  return ports;
}

} // namespace mlc::frontend
