#include "compiler/memory/limit.h"
#include "compiler/memory/places.h"
#include "compiler/passes.h"

using namespace mlir;

namespace mlc {

#define GEN_PASS_DEF_PLANMEMORY
#include "compiler/passes.h.inc"

namespace {

/// Writes a function again, on the buffers that `places` chose.
class ScheduleWriter {
public:
  ScheduleWriter(const Places &places, Block &target, bool countsResults)
      : places(places), countsResults(countsResults), builder(OpBuilder::atBlockEnd(&target)) {}

  void write(Block &block) {
    for (Operation &op : block) {
      for (const Copy &copy : places.copiesBefore(&op)) {
        Value from = buffer(copy.from, copy.type, op.getLoc());
        builder.create<exec::CopyOp>(op.getLoc(), from, buffer(copy.to, copy.type, op.getLoc()));
      }
      if (auto scan = dyn_cast<nn::ScanOp>(op)) {
        auto loop = builder.create<exec::LoopOp>(op.getLoc(), scan.getSteps());
        ScheduleWriter(places, loop.getRegion().emplaceBlock(), countsResults)
            .write(*scan.getBody());
      } else if (isa<exec::LaunchOp, exec::LibraryOp>(op)) {
        writeWork(op);
      } else if (auto start = dyn_cast<dist::StartOp>(op)) {
        writeStart(start);
      } else if (auto wait = dyn_cast<dist::WaitOp>(op)) {
        builder.create<exec::WaitOp>(op.getLoc(), tokens.at(wait.getStart()));
      } else if (auto upload = dyn_cast<dist::UploadOp>(op)) {
        builder.create<exec::UploadOp>(op.getLoc(), buffer(upload, op.getLoc()), upload.getSplit());
      } else if (isa<func::ReturnOp>(op)) {
        writeDownloads(op);
      }
    }
  }

private:
  void writeWork(Operation &op) {
    auto library = dyn_cast<exec::LibraryOp>(op);
    size_t updated = library && library.updatesInPlace() ? 1 : 0;
    Operation *work = builder.create(op.getLoc(), op.getName().getIdentifier(),
                                     buffersOf(op, updated), {}, op.getAttrs());
    if (countsResults)
      work->setAttr(exec::kResults, builder.getI64IntegerAttr(op.getNumResults()));
  }

  void writeStart(dist::StartOp start) {
    SmallVector<Value> buffers;
    if (start.getCollective() == dist::Collective::Gather)
      buffers = buffersOf(*start, 0);
    else
      buffers = {
          buffer(places.placeOf(start.getResult(0)), places.bucketType(start), start.getLoc())};
    tokens[start] =
        builder.create<exec::StartOp>(start.getLoc(), builder.getType<exec::TokenType>(),
                                      start.getCollective(), buffers, start.getBucket());
  }

  void writeDownloads(Operation &terminator) {
    int64_t external = terminator.getBlock()->getNumArguments();
    for (Value result : terminator.getOperands()) {
      Place place{exec::Space::External, external++};
      if (auto download = result.getDefiningOp<dist::DownloadOp>())
        builder.create<exec::DownloadOp>(
            download.getLoc(), buffer(place, download.getInput().getType(), download.getLoc()),
            download.getSplit());
    }
  }

  /// For the operands of `op` but the first `skipped`, and then for its results.
  SmallVector<Value> buffersOf(Operation &op, size_t skipped) {
    SmallVector<Value> buffers;
    for (ValueRange tensors :
         {ValueRange(op.getOperands().drop_front(skipped)), ValueRange(op.getResults())})
      for (Value tensor : tensors)
        buffers.push_back(buffer(tensor, op.getLoc()));
    return buffers;
  }

  Value buffer(Value tensor, Location location) {
    return buffer(places.placeOf(tensor), tensor.getType(), location);
  }

  Value buffer(const Place &place, Type type, Location location) {
    auto tensor = cast<RankedTensorType>(type);
    return builder.create<exec::BufferOp>(
        location, MemRefType::get(tensor.getShape(), tensor.getElementType()), place.space,
        place.space == exec::Space::External ? place.index : 0, places.offsetOf(place),
        place.loopStrides);
  }

  const Places &places;
  bool countsResults;
  OpBuilder builder;
  DenseMap<Operation *, Value> tokens;
};

struct PlanMemory : impl::PlanMemoryBase<PlanMemory> {
  using PlanMemoryBase::PlanMemoryBase;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    FixedOffsets fixed(module, alignment);
    record(fixed);
    SymbolTable symbols(module);
    auto limit = cast_or_null<IntegerAttr>(module->removeAttr(kArenaLimit));
    int64_t arenaBytes = 0;
    for (func::FuncOp function : module.getOps<func::FuncOp>()) {
      if (exec::isKernel(function))
        continue;
      if (failed(checkAssignments(function)))
        return signalPassFailure();
      bool lacksRoom = limit && slack > 0 &&
                       Places(function, fixed, symbols, slack).arenaBytes() > limit.getInt();
      Places places(function, fixed, symbols, lacksRoom ? 0 : slack.getValue());
      arenaBytes = std::max(arenaBytes, places.arenaBytes());
      Region tensors;
      tensors.takeBody(function.getBody());
      Block &schedule = function.getBody().emplaceBlock();
      ScheduleWriter(places, schedule, slack > 0).write(tensors.front());
      OpBuilder::atBlockEnd(&schedule).create<func::ReturnOp>(function.getLoc());
      function.setType(FunctionType::get(&getContext(), {}, {}));
      function.removeArgAttrsAttr();
      function.removeResAttrsAttr();
    }
    setBytes(module, exec::kArenaBytes, arenaBytes);
  }

  static LogicalResult checkAssignments(func::FuncOp function) {
    DenseSet<Attribute> assigned;
    for (nn::AssignOp assign : function.getOps<nn::AssignOp>())
      if (!assigned.insert(assign.getVariableAttr()).second)
        return assign.emitOpError() << "assigns " << assign.getVariableAttr() << " a second time";
    return success();
  }

  void setBytes(Operation *op, StringRef name, int64_t bytes) {
    op->setAttr(name, Builder(&getContext()).getI64IntegerAttr(bytes));
  }

  void record(const FixedOffsets &fixed) {
    ModuleOp module = getOperation();
    for (nn::VariableOp variable : module.getOps<nn::VariableOp>())
      setBytes(variable, exec::kOffset, fixed.variables.at(variable.getSymNameAttr()));
    setBytes(module, exec::kStateBytes, fixed.stateBytes);
    if (!fixed.constantBytes.empty())
      module->setAttr(exec::kConstants, DenseI8ArrayAttr::get(&getContext(), fixed.constantBytes));
  }
};

} // namespace
} // namespace mlc
