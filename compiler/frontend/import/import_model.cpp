// Builds the entry functions of a model.
#include "compiler/frontend/frontend.h"
#include "compiler/frontend/import/adapting.h"
#include "compiler/frontend/import/batch_size.h"
#include "compiler/frontend/import/describe.h"
#include "compiler/frontend/import/objective.h"
#include "compiler/frontend/training/optimizers.h"

namespace mlc::frontend {
namespace {

Settings optimizerSettings(const ModelDescription &model, std::vector<std::string> &notes) {
  if (!model.optimizer)
    notes.emplace_back("no optimizer was given: using Adam (choose with --optimizer)");
  Object optimizer = model.optimizer.value_or(Object{"Adam", nullptr, model.source});
  return {optimizer, "optimizer '" + optimizer.className + "'"};
}

/// Keras writes a layer that several nested models share once for each, just as it writes twins.
void noteNamesakes(const abi::Model &model, std::vector<std::string> &notes) {
  llvm::StringMap<int64_t> owners;
  for (const abi::Variable &weight : model.variables) {
    if (weight.role == abi::Role::Weight &&
        owners.try_emplace(weight.layer, weight.owner).first->second != weight.owner) {
      notes.push_back(
          "a layer named '" + weight.layer +
          "' is in more than one nested model, and each has weights of its own "
          "here; if they are one shared layer in Keras, the JSON does not say so: share a "
          "whole nested model instead, or build the model flat");
      return;
    }
  }
}

/// Returns the names of the logs.
std::vector<std::string> buildTrainStep(ProgramBuilder &program, Network &network,
                                        const Objective &objective, Optimizer &optimizer) {
  FunctionBuilder step(program, abi::entry::kTrainStep);
  step.locateAt("optimizer");
  Tensor seed = step.addArgument({}, abi::DType::I64);
  Tensor learningRate = step.addArgument({}, abi::DType::F32);
  Tensor iteration = optimizer.beginStep(step);

  TrainingState training{iteration, nn::deriveKey(seed, iteration)};
  std::vector<Weight> weights = network.trainableWeights();
  auto [loss, entries] = objective.evaluate(step, network.run(step, &training), weights);
  optimizer.minimize(step, loss, weights, learningRate);

  Logs logs(step, "train", entries);
  step.finish();
  logs.buildResults(abi::entry::kTrainMetrics);
  logs.buildReset(abi::entry::kResetTrainMetrics);
  optimizer.buildFunctions(program);
  return logs.names();
}

void buildEvalStep(ProgramBuilder &program, Network &network, const Objective &objective) {
  FunctionBuilder step(program, abi::entry::kEvalStep);
  Logs logs(step, "eval",
            objective.evaluate(step, network.run(step), network.trainableWeights()).logs);
  step.finish();
  logs.buildResults(abi::entry::kEvalMetrics);
  logs.buildReset(abi::entry::kResetEvalMetrics);
}

} // namespace

ImportedModel importModel(mlir::MLIRContext &context, const ModelFile &file,
                          const ImportOptions &options) {
  ModelDescription description = readModel(file, options);
  int64_t batchSize = chooseBatchSize(description, options, description.notes);
  Network network(description, batchSize);
  ImportedModel imported{mlir::ModuleOp::create(mlir::UnknownLoc::get(&context))};
  imported.notes = description.notes;
  ProgramBuilder program(*imported.module);

  // Prediction comes first: it declares the weights, and shows what the losses will be given.
  FunctionBuilder predict(program, abi::entry::kPredict);
  LayerValues outputs = network.run(predict).outputs;
  predict.finish(llvm::map_to_vector(outputs, std::mem_fn(&LayerValue::tensor)));

  Objective objective(description, outputs, imported.notes);
  Optimizer optimizer(optimizerSettings(description, imported.notes), program);
  if (!description.trainable)
    imported.notes.emplace_back(
        "the model itself has trainable=False, so, as in Keras, no weight is trained, whatever its "
        "layers say; to train some, set model.trainable = True and then freeze the others");
  else if (network.trainableWeights().empty())
    imported.notes.emplace_back("the model has no trainable weights");

  abi::Model &model = imported.model;
  model.metrics = buildTrainStep(program, network, objective, optimizer);
  buildEvalStep(program, network, objective);
  buildAdapting(program, network);
  model.variables = program.finish();

  model.name = description.name;
  model.batchSize = batchSize;
  model.learningRate = optimizer.learningRate();
  model.inputs = network.inputs();
  model.outputs = objective.outputs();
  model.hasSchedule = optimizer.hasSchedule();
  model.optimizer = optimizer.className();
  model.settings = describeTraining(description);
  model.kerasConfig = description.kerasConfig;
  model.notInKeras3 = description.notInKeras3;
  if (network.notInKeras3())
    model.notInKeras3.push_back(*network.notInKeras3());
  describeLayers(description, model);
  noteNamesakes(model, imported.notes);
  for (const Weight &weight : network.trainableWeights())
    model.variables[weight.variable].isTrained = true;
  imported.layers = network.summarize(program);
  imported.calls = network.summarizeCalls();
  return imported;
}

} // namespace mlc::frontend
