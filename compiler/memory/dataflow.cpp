#include "compiler/memory/dataflow.h"

#include "compiler/memory/lifetimes.h"
#include "compiler/memory/limit.h"
#include "compiler/origins.h"
#include "compiler/values_read.h"
#include "dialects/exec/ops.h"

#include "mlir/IR/IRMapping.h"

#include <cmath>

using namespace mlir;

namespace mlc {

// Roughly true of a CPU and of a GPU. Costs only rank what to repeat.
static constexpr double kOperationsPerByte = 8, kBytesPerLaunch = 4096;

static double elementsOf(Type type) {
  return static_cast<double>(cast<ShapedType>(type).getNumElements());
}

/// Three tensors that meet in a product hold each of its indices twice, which gives the order of
/// magnitude for any routine.
static double operationsOf(exec::LibraryOp op) {
  if (auto matmul = dyn_cast<exec::MatmulAttr>(op.getRoutine()))
    return static_cast<double>(matmul.getB() * matmul.getM() * matmul.getN() * matmul.getK());
  double product = elementsOf(op->getResult(0).getType());
  for (Value operand : op->getOperands().take_front(2))
    product *= elementsOf(operand.getType());
  return std::sqrt(product);
}

static double costOf(Operation *op, const SymbolTable &symbols) {
  double cost = 0;
  if (auto scan = dyn_cast<nn::ScanOp>(op)) {
    for (Operation &inner : *scan.getBody())
      cost += costOf(&inner, symbols);
    return cost * static_cast<double>(scan.getSteps());
  }
  if (!isa<exec::LaunchOp, exec::LibraryOp>(op))
    return 0;
  for (Value tensor : llvm::concat<Value>(op->getOperands(), op->getResults()))
    cost += static_cast<double>(nn::byteSize(tensor.getType()));
  double operations = 0;
  if (auto launch = dyn_cast<exec::LaunchOp>(op))
    symbols.lookup(launch.getKernel())->walk([&](Operation *inner) {
      for (Type type : inner->getResultTypes())
        operations += elementsOf(type);
    });
  else
    operations = operationsOf(cast<exec::LibraryOp>(op));
  return kBytesPerLaunch + cost + operations / kOperationsPerByte;
}

static bool canRepeat(Operation *op) {
  if (auto library = dyn_cast<exec::LibraryOp>(op))
    return !library.updatesInPlace();
  return isa<exec::LaunchOp, nn::ScanOp>(op) &&
         !op->walk([](dist::StartOp) { return WalkResult::interrupt(); }).wasInterrupted();
}

void Dataflow::addParts(Operation *op, const SymbolTable &symbols) {
  auto launch = dyn_cast<exec::LaunchOp>(op);
  if (!launch)
    return;
  auto kernel = symbols.lookup<func::FuncOp>(launch.getKernel());
  for (exec::LaunchOp part : kernel.getOps<exec::LaunchOp>()) {
    Source &source = sources.emplace_back(Source{part, {}, {}});
    for (Value argument : part.getOperands())
      source.operands.push_back(launch.getOperand(cast<BlockArgument>(argument).getArgNumber()));
    for (Value result : part.getResults())
      source.results.push_back(launch.getResult(result.use_begin()->getOperandNumber()));
  }
}

Dataflow::Dataflow(func::FuncOp function, const SymbolTable &symbols) : function(function) {
  Lifetimes lifetimes(function);
  DenseMap<Value, int> numbers;
  for (Operation &op : function.front()) {
    if (isa<nn::ReshapeOp>(op))
      continue;
    sources.push_back({&op, valuesReadBy(&op), llvm::to_vector_of<Value>(op.getResults())});
    for (Value result : op.getResults())
      if (int64_t bytes = lifetimes.arenaBytesOf(result); bytes > 0) {
        numbers[result] = static_cast<int>(tensors.size());
        tensors.push_back({.bytes = bytes});
      }
  }
  length = static_cast<int>(sources.size());
  for (int index = 0; index < length; ++index)
    addParts(sources[index].op, symbols);

  for (const Source &source : sources) {
    int index = static_cast<int>(steps.size());
    Step &step = steps.emplace_back(Step{.cost = costOf(source.op, symbols)});
    for (Value operand : source.operands) {
      auto found = numbers.find(lifetimes.ownerOf(operand));
      if (found == numbers.end() || llvm::is_contained(step.reads, found->second))
        continue;
      step.reads.push_back(found->second);
      if (index < length)
        tensors[found->second].uses.push_back(index);
    }
    bool isRecipe = canRepeat(source.op);
    for (Value result : source.results)
      if (auto found = numbers.find(result); found != numbers.end()) {
        step.writes.push_back(found->second);
        if (isRecipe)
          tensors[found->second].recipe = index;
      }
  }
  for (auto [index, tensor] : llvm::enumerate(tensors))
    if (tensor.recipe)
      for (int read : steps[*tensor.recipe].reads)
        tensors[read].derived.push_back(static_cast<int>(index));
}

/// Reshapes are made anew for each user, so that they too name the latest copy.
static Value latestCopy(Value value, const IRMapping &latest, OpBuilder &builder) {
  auto reshape = value.getDefiningOp<nn::ReshapeOp>();
  if (!reshape)
    return latest.lookup(value);
  IRMapping input;
  input.map(Value(reshape.getInput()), latestCopy(reshape.getInput(), latest, builder));
  return builder.clone(*reshape, input)->getResult(0);
}

OwningOpRef<func::FuncOp> Dataflow::rewrite(ArrayRef<int> sequence) const {
  func::FuncOp original = function;
  OwningOpRef<func::FuncOp> copy = original.cloneWithoutRegions();
  auto builder = OpBuilder::atBlockEnd(copy->addEntryBlock());
  IRMapping latest;
  latest.map(original.getArguments(), copy->getArguments());
  int next = 0;
  for (int step : sequence) {
    const Source &source = sources[step];
    IRMapping operands;
    for (auto [inner, outer] : llvm::zip_equal(valuesReadBy(source.op), source.operands))
      operands.map(inner, latestCopy(outer, latest, builder));
    Operation *op = builder.clone(*source.op, operands);
    latest.map(source.results, op->getResults());
    if (step == next)
      ++next;
    else
      op->walk([&](Operation *work) {
        if (isa<exec::LaunchOp, exec::LibraryOp>(work))
          work->setAttr(kRecomputed, builder.getUnitAttr());
      });
    if (step >= length) // The kernel of a part may be shared among layers.
      op->setLoc(
          locationOfOp(source.results.front().getLoc(),
                       std::distance(source.op->getBlock()->begin(), source.op->getIterator())));
  }
  return copy;
}

} // namespace mlc
