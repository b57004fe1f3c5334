#include "compiler/frontend/import/adapting.h"

#include <map>

namespace mlc::frontend {
namespace {

/// A running value that must not stall over millions of batches. State has no f64, so it is kept as
/// an f32 and what that rounds off.
class Accumulator {
public:
  Accumulator(ProgramBuilder &program, VariableId statistic) {
    abi::Variable description = program.describe(statistic);
    description.role = abi::Role::Metric;
    description.path = "adapting/" + description.path;
    for (VariableId &part : parts) {
      part = program.declare(description, description.layer);
      description.path += "/rest";
    }
  }

  Tensor read(FunctionBuilder &function) const {
    Tensor rounded = nn::toDouble(function.read(parts[0]));
    return rounded + nn::toDouble(function.read(parts[1]));
  }

  void write(FunctionBuilder &function, Tensor value) const {
    Tensor rounded = nn::toFloat(value);
    function.write(parts[0], rounded);
    function.write(parts[1], nn::toFloat(value - nn::toDouble(rounded)));
  }

  /// Leaves it at zero.
  Tensor drain(FunctionBuilder &function) const {
    Tensor value = function.read(parts[0]);
    for (VariableId part : parts)
      function.write(part, nn::fillLike(value, 0));
    return value;
  }

private:
  std::array<VariableId, 2> parts;
};

/// The statistics of one layer, over all its calls.
struct Statistics {
  Statistics(ProgramBuilder &program, const Adaptation &call)
      : weights(call.weights), mean(program, weights.mean), variance(program, weights.variance),
        count(program, weights.count) {}

  /// Merges the batch's moments with those so far, by Chan's formula.
  void add(FunctionBuilder &function, const Adaptation &call) const {
    Tensor x = nn::toDouble(call.input);
    nn::Axes kept = nn::otherAxes(x.rank(), call.reducedAxes);
    Tensor batchMean = nn::mean(x, call.reducedAxes);
    Tensor batchVariance =
        nn::mean(nn::square(x - nn::broadcast(batchMean, x.shape(), kept)), call.reducedAxes);
    Tensor batchCount = nn::toDouble(nn::countElements(x.builder(), nn::dropAxes(x.shape(), kept)));

    Tensor total = count.read(function) + batchCount, share = batchCount / total;
    Tensor oldMean = mean.read(function), shift = batchMean - oldMean;
    Tensor spread = variance.read(function);
    spread = spread + nn::square(shift) * share;
    spread = spread * (1 - share);
    variance.write(function, spread + batchVariance * share);
    mean.write(function, oldMean + shift * share);
    count.write(function, total);
  }

  Tensor isMissing(FunctionBuilder &function) const { return function.read(weights.count) < 0; }

  void finish(FunctionBuilder &function, Tensor isDue) const {
    auto set = [&](VariableId weight, Tensor value) {
      function.write(weight, nn::select(isDue, value, function.read(weight)));
    };
    set(weights.mean, mean.drain(function));
    set(weights.variance, variance.drain(function));
    // Keras 3's `adapt` leaves its count at 0.
    set(weights.count, nn::fillLike(count.drain(function), 0));
  }

  Adaptation::Weights weights;
  Accumulator mean, variance, count;
  int64_t depth = 0;
};

/// For each call's output, the most calls that adapt on any path to it, its own included.
llvm::DenseMap<mlir::Value, int64_t> findDepths(mlir::Block &body,
                                                llvm::ArrayRef<Adaptation> calls) {
  llvm::DenseSet<mlir::Value> outputs;
  for (const Adaptation &call : calls)
    outputs.insert(call.output.value());
  llvm::DenseMap<mlir::Value, int64_t> depths;
  for (mlir::Operation &op : body) {
    int64_t depth = 0;
    op.walk([&](mlir::Operation *inner) {
      for (mlir::Value operand : inner->getOperands())
        depth = std::max(depth, depths.lookup(operand));
    });
    for (mlir::Value result : op.getResults())
      depths[result] = depth + outputs.contains(result);
  }
  return depths;
}

std::string layerOf(const ProgramBuilder &program, const Adaptation::Weights &weights) {
  return program.describe(weights.count).layer;
}

/// Returns the statistics by their layer's count.
std::map<VariableId, Statistics> buildAdapt(ProgramBuilder &program, Network &network) {
  FunctionBuilder function(program, abi::entry::kAdapt);
  std::vector<Adaptation> calls = network.run(function, nullptr, /*isAdapting=*/true).adaptations;
  auto depths = findDepths(*function.builder.getInsertionBlock(), calls);
  std::map<VariableId, Statistics> byLayer;
  for (const Adaptation &call : calls) {
    function.locateAt(layerOf(program, call.weights));
    Statistics &statistics = byLayer.try_emplace(call.weights.count, program, call).first->second;
    statistics.add(function, call);
    statistics.depth = std::max(statistics.depth, depths.lookup(call.output.value()));
  }
  function.finish();
  return byLayer;
}

} // namespace

void LayerCall::adapt(Tensor input, nn::Axes reducedAxes, Tensor output) {
  if (!pass.isAdapting)
    return;
  if (!llvm::isa<mlir::func::FuncOp>(builder().getInsertionBlock()->getParentOp()))
    settings.fail("has no statistics, and cannot adapt within a loop\nnote: give it a mean and a "
                  "variance");
  auto id = [&](llvm::StringRef name) { return findWeight(name, "")->variable; };
  pass.adaptations.push_back({{id("mean"), id("variance"), id(abi::kAdaptedCount)},
                              input,
                              output,
                              std::move(reducedAxes)});
}

void buildAdapting(ProgramBuilder &program, Network &network) {
  if (!network.adapts(program))
    return;
  std::map<int64_t, std::vector<Statistics>> byDepth;
  for (const auto &[count, statistics] : buildAdapt(program, network))
    byDepth[statistics.depth].push_back(statistics);

  FunctionBuilder function(program, abi::entry::kFinishAdapting);
  Tensor waits = nn::fill(function.builder, {}, 0, function.builder.getI1Type());
  for (const auto &[depth, layers] : byDepth) {
    Tensor isReady = nn::logicalNot(waits);
    for (const Statistics &statistics : layers) {
      function.locateAt(layerOf(program, statistics.weights));
      Tensor isMissing = statistics.isMissing(function);
      statistics.finish(function, nn::logicalAnd(isReady, isMissing));
      waits = nn::logicalOr(waits, isMissing);
    }
  }
  function.finish();
}

} // namespace mlc::frontend
