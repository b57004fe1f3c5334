// threads.h chooses what each thread does, lanes.h writes that, and team.h ends the reductions.
#include "compiler/codegen/gpu/team.h"
#include "compiler/codegen/lanes.h"
#include "compiler/passes.h"
#include "dialects/exec/ops.h"
#include "runtime/abi/types.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/SaveAndRestore.h"

#include <deque>

using namespace mlir;

namespace mlc {

#define GEN_PASS_DEF_MAPTOGPU
#include "compiler/passes.h.inc"

namespace {

/// Half of what an i32 holds, which leaves room for padding and for idle threads.
constexpr int64_t kMaxNarrowIndex = 1 << 30;

/// One `linalg.generic`, as the code of a range of blocks.
class Part {
public:
  /// `buffers` are those of its kernel's arguments, then of its results.
  Part(linalg::GenericOp op, ValueRange buffers, int64_t firstBlock, nn::Builder &builder)
      : layout(chooseThreads(op)), firstBlock(firstBlock), builder(builder), kernel(op, layout),
        starts(layout.loops.size()) {
    for (auto [tensor, buffer] : llvm::zip_equal(kernel.tensors(), buffers))
      kernel.buffers[tensor] = buffer;
    for (unsigned result = 0; result < op.getNumResults(); ++result)
      (isReduced(op, result) ? reduced : mapped).push_back(result);
  }

  TeamReducer reducer() const { return {kernel.op, reduced, layout}; }
  int64_t iterations() const { return layout.items.total() * layout.terms.total() * layout.lanes; }

  /// `block` counts through the whole grid.
  void emit(Value block, Value thread, Value shared) {
    block = builder.createOrFold<arith::SubIOp>(block, index(firstBlock));
    Value member = remainder(divide(thread, layout.columns), layout.team);
    Value item = multiplyAdd(divide(thread, layout.columns * layout.team), layout.columns,
                             remainder(thread, layout.columns));
    item = multiplyAdd(block, layout.itemsInBlock(), item);
    Value isBusy = layout.items.total() % layout.itemsInBlock() == 0
                       ? builder.create<arith::ConstantIntOp>(1, 1)
                       : isBelow(item, layout.items.total());
    std::ranges::fill(starts, index(0));
    advanceLoops(layout.items, item);
    if (reduced.empty())
      return onlyIf(isBusy, [&] { emitTerms({}, index(0)); });

    // An idle thread still takes part in its block's shuffles and barrier.
    SmallVector<Value> totals =
        reducer().reduce(builder, emitShare(isBusy, member), thread, shared);
    onlyIf(builder.create<arith::AndIOp>(isBusy, isBelow(member, 1)), [&] {
      for (auto [result, total] : llvm::zip_equal(reduced, totals))
        lanes().store(result, total);
    });
  }

  const ThreadLayout layout;
  const int64_t firstBlock;

private:
  Value index(int64_t value) { return builder.create<arith::ConstantIndexOp>(value); }
  Value divide(Value x, int64_t by) { return builder.createOrFold<arith::DivUIOp>(x, index(by)); }
  Value remainder(Value x, int64_t by) {
    return builder.createOrFold<arith::RemUIOp>(x, index(by));
  }
  Value multiplyAdd(Value x, int64_t factor, Value term) {
    return builder.createOrFold<arith::AddIOp>(
        builder.createOrFold<arith::MulIOp>(x, index(factor)), term);
  }
  Value isBelow(Value x, int64_t limit) {
    return builder.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ult, x, index(limit));
  }

  void onlyIf(Value condition, function_ref<void()> emitBody) {
    auto branch = builder.create<scf::IfOp>(condition, /*withElseRegion=*/false);
    OpBuilder::InsertionGuard after(builder);
    builder.setInsertionPointToStart(branch.thenBlock());
    emitBody();
  }

  void advanceLoops(const Counter &counter, Value number) {
    for (const Digit &digit : counter.digits) {
      Value place = &digit == &counter.digits.back() ? number : remainder(number, digit.count);
      starts[digit.loop] = multiplyAdd(place, digit.step, starts[digit.loop]);
      number = divide(number, digit.count);
    }
  }

  LaneEmitter lanes() {
    return {builder, kernel, starts, SmallVector<int64_t>(starts.size()), layout.lanes};
  }

  /// Runs this thread's next terms from `first` on, or its item if there are none. Returns the new
  /// running vector of each reduced result.
  SmallVector<Value> emitTerms(SmallVector<Value> running, Value first) {
    std::deque<LaneEmitter> emitters;
    SmallVector<Value> elements;
    for (int64_t term = 0; term < layout.termsAtOnce; ++term) {
      llvm::SaveAndRestore atItem(starts);
      advanceLoops(layout.terms, multiplyAdd(index(term), layout.team, first));
      LaneEmitter &emitter = emitters.emplace_back(lanes());
      for (auto [result, vector] : llvm::zip_equal(reduced, running))
        emitter.setRunning(result, vector);
      for (auto [result, vector] : llvm::zip_equal(reduced, running))
        vector = emitter.compute(result);
      for (unsigned result : mapped)
        elements.push_back(emitter.compute(result));
    }
    const Value *element = elements.begin();
    for (LaneEmitter &emitter : emitters)
      for (unsigned result : mapped)
        emitter.store(result, *element++);
    return running;
  }

  /// Reduces this member's share of the terms.
  ValueRange emitShare(Value isBusy, Value member) {
    SmallVector<Value> identities = llvm::map_to_vector(
        reduced, [&](unsigned result) { return kernel.identity(builder, result); });
    auto branch = builder.create<scf::IfOp>(ValueRange(identities).getTypes(), isBusy,
                                            /*withElseRegion=*/true);
    OpBuilder::InsertionGuard after(builder);
    builder.setInsertionPointToStart(branch.elseBlock());
    builder.create<scf::YieldOp>(identities);
    builder.setInsertionPointToStart(branch.thenBlock());
    auto loop = builder.create<scf::ForOp>(member, index(layout.terms.total()),
                                           index(layout.team * layout.termsAtOnce), identities);
    builder.create<scf::YieldOp>(loop.getResults());

    builder.setInsertionPointToStart(loop.getBody());
    builder.create<scf::YieldOp>(
        emitTerms(ValueRange(loop.getRegionIterArgs()), loop.getInductionVar()));
    return branch.getResults();
  }

  nn::Builder &builder;
  VectorKernel kernel;
  SmallVector<unsigned> reduced, mapped;
  SmallVector<Value> starts; ///< This thread's index in each loop.
};

class KernelMapper {
public:
  KernelMapper(func::FuncOp kernel, gpu::GPUModuleOp target, const SymbolTable &symbols)
      : builder(nn::Builder::atBlockEnd(kernel.getLoc(), target.getBody())) {
    createFunction(kernel);
    ValueRange buffers = function.getArguments();
    if (!exec::isCombined(kernel))
      addPart(kernel, buffers);
    // A combined kernel has its parts' arguments in their order, and then their results.
    ValueRange results = buffers.take_back(kernel.getNumResults());
    for (exec::LaunchOp launch : kernel.getOps<exec::LaunchOp>()) {
      SmallVector<Value> own = buffers.take_front(launch.getNumOperands());
      llvm::append_range(own, results.take_front(launch.getNumResults()));
      addPart(symbols.lookup<func::FuncOp>(launch.getKernel()), own);
      buffers = buffers.drop_front(launch.getNumOperands());
      results = results.drop_front(launch.getNumResults());
    }
  }

  /// Returns the number of blocks.
  int64_t emit() {
    int64_t words = 0;
    for (const Part &part : parts)
      words = std::max(words, part.reducer().sharedWords());
    if (words > 0)
      shared = function.addWorkgroupAttribution(
          MemRefType::get(words, builder.getI32Type(), AffineMap(),
                          builder.getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Workgroup)),
          builder.getLoc());
    block = builder.create<gpu::BlockIdOp>(gpu::Dimension::x);
    thread = builder.create<gpu::ThreadIdOp>(gpu::Dimension::x);
    dispatch(0, parts.size());
    return blocks;
  }

  bool needsWideIndices() {
    auto isLong = [](Type type) {
      return cast<ShapedType>(type).getNumElements() > kMaxNarrowIndex;
    };
    return llvm::any_of(function.getArgumentTypes(), isLong) ||
           llvm::any_of(parts,
                        [](const Part &part) { return part.iterations() > kMaxNarrowIndex; });
  }

private:
  void createFunction(func::FuncOp kernel) {
    auto global = builder.getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Global);
    SmallVector<Type> buffers;
    for (ArrayRef<Type> tensors : {kernel.getArgumentTypes(), kernel.getResultTypes()})
      for (Type tensor : tensors)
        buffers.push_back(flatBuffer(tensor, global));
    function =
        builder.create<gpu::GPUFuncOp>(kernel.getName(), builder.getFunctionType(buffers, {}));
    function->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), builder.getUnitAttr());
    function.setKnownBlockSizeAttr(builder.getDenseI32ArrayAttr({abi::kGpuBlockThreads, 1, 1}));
    // No result shares memory with such an argument, so its loads may be hoisted and cached.
    for (unsigned argument = 0; argument < kernel.getNumArguments(); ++argument)
      if (!kernel.getArgAttr(argument, exec::kAligned))
        for (StringRef promise : {"llvm.noalias", "llvm.readonly"})
          function.setArgAttr(argument, promise, builder.getUnitAttr());
    builder.setInsertionPointToEnd(&function.front());
    builder.setInsertionPoint(builder.create<gpu::ReturnOp>());
  }

  void addPart(func::FuncOp kernel, ValueRange buffers) {
    linalg::GenericOp op = *kernel.getOps<linalg::GenericOp>().begin();
    blocks += parts.emplace_back(op, buffers, blocks, builder).layout.blocks();
  }

  /// Finds the block's part among [first, last) by bisection.
  void dispatch(size_t first, size_t last) {
    if (last - first == 1)
      return parts[first].emit(block, thread, shared);
    size_t middle = (first + last) / 2;
    Value limit = builder.create<arith::ConstantIndexOp>(parts[middle].firstBlock);
    auto branch = builder.create<scf::IfOp>(
        builder.create<arith::CmpIOp>(arith::CmpIPredicate::ult, block, limit),
        /*withElseRegion=*/true);
    builder.setInsertionPointToStart(branch.thenBlock());
    dispatch(first, middle);
    builder.setInsertionPointToStart(branch.elseBlock());
    dispatch(middle, last);
  }

  nn::Builder builder;
  gpu::GPUFuncOp function;
  std::deque<Part> parts;
  int64_t blocks = 0;
  Value block, thread, shared;
};

struct MapToGpu : impl::MapToGpuBase<MapToGpu> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    SymbolTable symbols(module);
    SmallVector<func::FuncOp> kernels;
    SetVector<func::FuncOp> launched;
    for (func::FuncOp function : module.getOps<func::FuncOp>()) {
      if (!exec::isKernel(function)) {
        function.walk([&](exec::LaunchOp launch) {
          launched.insert(symbols.lookup<func::FuncOp>(launch.getKernel()));
        });
      } else if (exec::isCombined(function) ||
                 llvm::hasSingleElement(function.getOps<linalg::GenericOp>())) {
        kernels.push_back(function);
      } else {
        function.emitOpError("should be a single linalg.generic");
        return signalPassFailure();
      }
    }

    auto builder = OpBuilder::atBlockEnd(module.getBody());
    auto target = builder.create<gpu::GPUModuleOp>(module.getLoc(), "gpu.kernels");
    for (func::FuncOp kernel : launched) {
      KernelMapper mapper(kernel, target, symbols);
      kernel->setAttr(exec::kTasks, builder.getI64IntegerAttr(mapper.emit()));
      if (mapper.needsWideIndices())
        target->setAttr(exec::kWideIndices, builder.getUnitAttr());
    }
    for (func::FuncOp kernel : kernels)
      launched.contains(kernel) ? kernel.eraseBody() : kernel.erase();
  }
};

} // namespace
} // namespace mlc
