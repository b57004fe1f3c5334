// Small launches are put off, each into the earliest *wave* after all that it depends on. The waves
// are emitted in order, and only as far as some other op needs their results.
#include "compiler/fusion/homes.h"
#include "compiler/origins.h"
#include "compiler/passes.h"
#include "compiler/values_read.h"
#include "dialects/exec/ops.h"
#include "dialects/nn/ops.h"

using namespace mlir;

namespace mlc {

#define GEN_PASS_DEF_COMBINELAUNCHES
#include "compiler/passes.h.inc"

namespace {

/// Every GPU takes 4 KiB of parameters, which is 512 pointers.
constexpr size_t kMaxBuffers = 480;
/// Each part has code of its own, and the time to assemble a kernel grows faster than its size.
constexpr size_t kMaxParts = 48;

/// Makes the combined kernels, no two of them equal.
class Combiner {
public:
  explicit Combiner(ModuleOp module) : symbols(module) {}

  /// Replaces independent launches with one, before `position`.
  void combine(ArrayRef<exec::LaunchOp> parts, Operation *position) {
    if (parts.size() == 1)
      return parts.front()->moveBefore(position);
    OpBuilder builder(position);
    SmallVector<Attribute> names;
    SmallVector<Value> operands, results;
    SmallVector<Location> origins;
    for (exec::LaunchOp part : parts) {
      names.push_back(part.getKernelAttr());
      origins.push_back(part.getLoc());
      llvm::append_range(operands, part.getOperands());
      llvm::append_range(results, part.getResults());
    }
    func::FuncOp &kernel = kernels[builder.getArrayAttr(names)];
    if (!kernel)
      kernel = createKernel(parts, builder.getFunctionType(ValueRange(operands).getTypes(),
                                                           ValueRange(results).getTypes()));
    // A profile counts the launch towards one layer.
    exec::LaunchOp longest =
        std::ranges::max(parts, {}, [&](exec::LaunchOp part) { return stageCount(part); });
    auto launch =
        builder.create<exec::LaunchOp>(launchLocation(longest.getLoc(), origins),
                                       kernel.getResultTypes(), kernel.getName(), operands);
    ValueRange replacements = launch.getResults();
    for (exec::LaunchOp part : parts) {
      part->replaceAllUsesWith(replacements.take_front(part.getNumResults()));
      replacements = replacements.drop_front(part.getNumResults());
      part.erase();
    }
  }

private:
  int64_t stageCount(exec::LaunchOp launch) const {
    auto kernel = symbols.lookup<func::FuncOp>(launch.getKernel());
    return std::max<int64_t>(1, llvm::range_size(kernel.getOps<exec::StageOp>()));
  }

  func::FuncOp createKernel(ArrayRef<exec::LaunchOp> parts, FunctionType type) {
    OpBuilder builder(type.getContext());
    auto kernel = builder.create<func::FuncOp>(
        parts.front()->getLoc(), "combined_" + std::to_string(kernels.size() - 1), type);
    kernel.setPrivate();
    kernel->setAttr(exec::kKernel, builder.getUnitAttr());
    builder.setInsertionPointToStart(kernel.addEntryBlock());
    SmallVector<DictionaryAttr> ofArguments, ofResults;
    SmallVector<Value> results;
    int64_t number = 0;
    for (exec::LaunchOp part : parts) {
      Operation *launch = builder.clone(*part);
      auto callee = symbols.lookup<func::FuncOp>(cast<exec::LaunchOp>(launch).getKernel());
      auto inPart = [&](Attribute isAligned) {
        auto stage = dyn_cast_if_present<IntegerAttr>(isAligned);
        NamedAttribute mark(exec::kAligned,
                            builder.getI64IntegerAttr(number + (stage ? stage.getInt() : 0)));
        return builder.getDictionaryAttr(isAligned ? ArrayRef(mark) : ArrayRef<NamedAttribute>());
      };
      for (OpOperand &operand : launch->getOpOperands()) {
        operand.set(kernel.getArgument(ofArguments.size()));
        ofArguments.push_back(
            inPart(callee.getArgAttr(operand.getOperandNumber(), exec::kAligned)));
      }
      for (OpResult result : launch->getResults()) {
        results.push_back(result);
        ofResults.push_back(inPart(callee.getResultAttr(result.getResultNumber(), exec::kAligned)));
      }
      // Each stage counts as a part of its own.
      number += stageCount(part);
    }
    builder.create<func::ReturnOp>(kernel.getLoc(), results);
    kernel.setAllArgAttrs(ofArguments);
    kernel.setAllResultAttrs(ofResults);
    symbols.insert(kernel);
    return kernel;
  }

  SymbolTable symbols;
  DenseMap<ArrayAttr, func::FuncOp> kernels;
};

class WaveScheduler {
public:
  WaveScheduler(Combiner &combiner, int64_t maxElements)
      : combiner(combiner), maxElements(maxElements) {}

  void schedule(Block &block) {
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block.without_terminator()))) {
      size_t needed = wavesBefore(op);
      if (auto launch = dyn_cast<exec::LaunchOp>(op); launch && isSmall(launch)) {
        putOff(launch, needed);
      } else if (isa<nn::ReshapeOp, nn::AssignOp>(op) && needed > emitted) {
        waves[needed - 1].followers.push_back(op);
        readyAfter[op] = needed;
      } else {
        emitWaves(needed, op);
      }
    }
    emitWaves(waves.size(), block.getTerminator());
  }

private:
  struct Wave {
    SmallVector<exec::LaunchOp> launches;
    SmallVector<Operation *> followers; ///< They cost nothing, and need the launches' results.
  };

  bool isSmall(exec::LaunchOp launch) const {
    auto fits = [&](Type type) { return cast<ShapedType>(type).getNumElements() <= maxElements; };
    return llvm::all_of(launch.getOperandTypes(), fits) &&
           llvm::all_of(launch.getResultTypes(), fits);
  }

  size_t wavesBefore(Operation *op) const {
    SmallVector<Home> destinations;
    if (isa<exec::LaunchOp, exec::LibraryOp>(op))
      destinations = destinationsOf(op);
    size_t count = emitted;
    for (Value value : valuesReadBy(op))
      count = std::max(count, readyAfter.lookup(value.getDefiningOp()));
    for (Home home : destinations)
      count = std::max(count, readUntil.lookup(home));
    return count;
  }

  void putOff(exec::LaunchOp launch, size_t wave) {
    waves.resize(std::max(waves.size(), wave + 1));
    waves[wave].launches.push_back(launch);
    readyAfter[launch] = wave + 1;
    for (Value operand : launch.getOperands())
      if (Home home = homeOf(operand))
        readUntil[home] = std::max(readUntil.lookup(home), wave + 1);
  }

  void emitWaves(size_t count, Operation *position) {
    for (; emitted < count; ++emitted) {
      SmallVector<exec::LaunchOp> parts;
      size_t buffers = 0;
      for (exec::LaunchOp launch : waves[emitted].launches) {
        size_t own = launch.getNumOperands() + launch.getNumResults();
        if (parts.size() == kMaxParts || buffers + own > kMaxBuffers) {
          combiner.combine(std::exchange(parts, {}), position);
          buffers = 0;
        }
        parts.push_back(launch);
        buffers += own;
      }
      combiner.combine(parts, position);
      for (Operation *follower : waves[emitted].followers)
        follower->moveBefore(position);
    }
  }

  Combiner &combiner;
  int64_t maxElements;
  std::vector<Wave> waves;
  size_t emitted = 0;
  /// How many waves must have run before an op's results exist, and before a home may be written.
  DenseMap<Operation *, size_t> readyAfter;
  DenseMap<Home, size_t> readUntil;
};

struct CombineLaunches : impl::CombineLaunchesBase<CombineLaunches> {
  using CombineLaunchesBase::CombineLaunchesBase;

  void runOnOperation() override {
    SmallVector<Block *> blocks;
    for (func::FuncOp function : getOperation().getOps<func::FuncOp>())
      if (!exec::isKernel(function))
        function.walk([&](Block *block) { blocks.push_back(block); });
    Combiner combiner(getOperation());
    for (Block *block : blocks)
      WaveScheduler(combiner, maxElements).schedule(*block);
  }
};

} // namespace
} // namespace mlc
