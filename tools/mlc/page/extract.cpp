#include "tools/mlc/page/extract.h"

#include "dialects/nn/ops.h"
#include "tools/mlc/page/arena.h"
#include "tools/mlc/page/step.h"

using namespace mlir;

namespace mlc::page {
namespace {

std::vector<Layer> describeLayers(ArrayRef<frontend::LayerSummary> summaries) {
  std::vector<Layer> layers;
  std::vector<int> outer;
  for (const frontend::LayerSummary &layer : summaries) {
    outer.resize(layer.depth);
    layers.push_back(
        {layer.name, layer.label, layer.className, outer.empty() ? kNone : outer.back(),
         layer.trainableParameters + layer.fixedParameters, layer.trainableParameters});
    outer.push_back(static_cast<int>(layers.size()) - 1);
  }
  for (const char *part : {"loss", "metrics", "optimizer", "other"})
    layers.push_back({part, part});
  return layers;
}

Call describeCall(const frontend::CallSummary &call) {
  auto shapes = llvm::map_range(call.outputShapes, nn::toString);
  return {static_cast<int>(call.layer), call.inputs, {shapes.begin(), shapes.end()}, call.isOutput};
}

Variable describeVariable(nn::VariableOp op, const abi::Variable &variable, int layer,
                          int64_t rowsPerReplica) {
  abi::Shape shape = variable.shape;
  if (variable.role == abi::Role::RowState)
    shape.front() = rowsPerReplica;
  auto role = variable.role == abi::Role::Weight      ? Variable::Role::Weight
              : variable.role == abi::Role::Optimizer ? Variable::Role::Optimizer
                                                      : Variable::Role::Other;
  return {variable.role == abi::Role::RowState ? "state" : variable.name, layer, role,
          describeTensor(cast<ShapedType>(op.getType()).getElementType(), shape,
                         op->getAttrOfType<IntegerAttr>(exec::kOffset).getInt())};
}

} // namespace

Plan extractPlan(const frontend::ImportedModel &imported, const TargetOptions &target,
                 const Cost &cost) {
  Plan plan{.model = imported.model.name,
            .optimizer = imported.model.optimizer,
            .target = target.target == Target::Cuda ? "cuda" : "cpu",
            .batchSize = target.batchSize,
            .replicas = target.replicas,
            .rowsPerReplica = target.rowsPerReplica(),
            .predictFlops = cost.predictFlops,
            .stateBytes = cost.stateBytes,
            .arenaBytes = cost.arenaBytes,
            .memoryLimit = target.memoryLimit,
            .layers = describeLayers(imported.layers)};
  llvm::transform(imported.calls, std::back_inserter(plan.calls), describeCall);

  ModuleOp module = *imported.module;
  SymbolTable symbols(module);
  Attribution attribution(plan.layers, symbols);
  for (auto [op, variable] :
       llvm::zip_equal(module.getOps<nn::VariableOp>(), imported.model.variables))
    plan.variables.push_back(describeVariable(op, variable, attribution.originAt(op.getLoc()).layer,
                                              plan.rowsPerReplica));
  addStep(plan, symbols, attribution);
  return plan;
}

} // namespace mlc::page
