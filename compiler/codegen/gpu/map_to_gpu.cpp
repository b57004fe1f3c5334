#include "compiler/codegen/gpu/part.h"
#include "compiler/passes.h"
#include "dialects/exec/ops.h"
#include "runtime/abi/types.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace mlc {

#define GEN_PASS_DEF_MAPTOGPU
#include "compiler/passes.h.inc"

namespace {

/// Half of what an i32 holds, which leaves room for padding and for idle threads.
constexpr int64_t kMaxNarrowIndex = 1 << 30;

/// That of the widest vector.
constexpr int64_t kTileAlignment = 32;

/// Shared memory that each part of a kernel uses in its own way. It grows as they ask for it.
class SharedBuffer {
public:
  explicit SharedBuffer(unsigned bits) : bits(bits) {}

  /// Null as long as nothing was asked for.
  Value atLeast(int64_t elements, gpu::GPUFuncOp function) {
    if (elements <= size)
      return buffer;
    size = elements;
    Builder builder(function);
    auto type =
        MemRefType::get(size, builder.getIntegerType(bits), AffineMap(),
                        builder.getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Workgroup));
    if (!buffer) {
      buffer = function.addWorkgroupAttribution(type, function.getLoc());
      function.setWorkgroupAttributionAttr(function.getNumWorkgroupAttributions() - 1, "llvm.align",
                                           builder.getI64IntegerAttr(kTileAlignment));
    }
    buffer.setType(type);
    return buffer;
  }

private:
  unsigned bits;
  int64_t size = 0;
  Value buffer;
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
    block = builder.create<gpu::BlockIdOp>(gpu::Dimension::x);
    thread = builder.create<gpu::ThreadIdOp>(gpu::Dimension::x);
    // Combined kernels are small, so ptxas should not spill a register to fit more blocks at once.
    if (ranges.size() > 1)
      function->setAttr("nvvm.minctasm", builder.getI32IntegerAttr(1));
    dispatch(ranges);
    return blocks;
  }

  bool needsWideIndices() {
    auto isLong = [](Type type) {
      return cast<ShapedType>(type).getNumElements() > kMaxNarrowIndex;
    };
    return llvm::any_of(function.getArgumentTypes(), isLong) || iterations > kMaxNarrowIndex;
  }

private:
  /// The blocks that run one kernel.
  struct Range {
    func::FuncOp kernel;
    SmallVector<Value> buffers; ///< Of its arguments, then of its results.
    int64_t firstBlock;
  };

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
    ranges.push_back({kernel, buffers, blocks});
    blocks += exec::hasStages(kernel) ? Stages(kernel).tileCount()
                                      : chooseThreads(genericIn(kernel.getBody())).blocks();
    kernel.walk([&](linalg::GenericOp op) {
      iterations = std::max(iterations, nn::elementCount(op.getStaticLoopRanges()));
    });
  }

  Value index(int64_t value) { return builder.create<arith::ConstantIndexOp>(value); }

  /// Finds the block's range by bisection.
  void dispatch(ArrayRef<Range> among) {
    if (among.size() == 1)
      return emitRange(among.front());
    size_t middle = among.size() / 2;
    auto branch =
        builder.create<scf::IfOp>(builder.create<arith::CmpIOp>(arith::CmpIPredicate::ult, block,
                                                                index(among[middle].firstBlock)),
                                  /*withElseRegion=*/true);
    builder.setInsertionPointToStart(branch.thenBlock());
    dispatch(among.take_front(middle));
    builder.setInsertionPointToStart(branch.elseBlock());
    dispatch(among.drop_front(middle));
  }

  void emitRange(const Range &range) {
    Value number = builder.createOrFold<arith::SubIOp>(block, index(range.firstBlock));
    if (!exec::hasStages(range.kernel)) {
      linalg::GenericOp op = genericIn(range.kernel->getRegion(0));
      Part part({op, range.buffers}, chooseThreads(op), builder);
      return part.emit(number, thread, teams.atLeast(part.sharedWords(), function));
    }
    int64_t used = 0;
    auto allocate = [&](Type tensor) -> Value {
      int64_t offset =
          std::exchange(used, abi::aligned(used + nn::byteSize(tensor), kTileAlignment));
      Value bytes = tiles.atLeast(used, function);
      return builder.create<memref::ViewOp>(
          flatBuffer(tensor, cast<MemRefType>(bytes.getType()).getMemorySpace()), bytes,
          index(offset), ValueRange());
    };
    Stages(range.kernel).emitTile(builder, number, range.buffers, allocate, [&](const Nest &stage) {
      emitStage(stage);
    });
  }

  /// One block does in turn what would be the work of several.
  void emitStage(const Nest &stage) {
    ThreadLayout layout = chooseThreads(stage.op, abi::kGpuBlockThreads);
    Part part(stage, layout, builder);
    Value shared = teams.atLeast(part.sharedWords(), function);
    if (layout.blocks() == 1) {
      part.emit(index(0), thread, shared);
    } else {
      auto turns = builder.create<scf::ForOp>(index(0), index(layout.blocks()), index(1));
      OpBuilder::InsertionGuard after(builder);
      builder.setInsertionPointToStart(turns.getBody());
      part.emit(turns.getInductionVar(), thread, shared);
      if (part.sharedWords() > 0)
        builder.create<gpu::BarrierOp>();
    }
    if (!isa<func::ReturnOp>(stage.op->getParentOp()->getNextNode()))
      builder.create<gpu::BarrierOp>();
  }

  nn::Builder builder;
  gpu::GPUFuncOp function;
  SmallVector<Range> ranges;
  int64_t blocks = 0, iterations = 0;
  Value block, thread;
  SharedBuffer teams{32}, tiles{8};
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
      } else if (exec::isCombined(function) || isLowered(function)) {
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
