#include "tools/mlc/page/step.h"

#include "compiler/codegen/library_call.h"
#include "compiler/cost.h"
#include "compiler/memory/limit.h"
#include "compiler/origins.h"
#include "dialects/nn/shape.h"
#include "runtime/abi/model.h"
#include "tools/mlc/page/arena.h"

using namespace mlir;

namespace mlc::page {
namespace {

bool isCommand(Operation *op) {
  return isa<exec::LaunchOp, exec::LibraryOp, exec::CopyOp, exec::LoopOp, exec::StartOp,
             exec::WaitOp>(op);
}

void removeRepeats(std::vector<int> &indices) {
  llvm::sort(indices);
  indices.erase(llvm::unique(indices), indices.end());
}

class StepReader {
public:
  StepReader(Plan &plan, const SymbolTable &symbols, const Attribution &attribution)
      : plan(plan), symbols(symbols), attribution(attribution), arena(plan.buffers) {
    for (auto [index, variable] : llvm::enumerate(plan.variables))
      variables[variable.tensor.offset] = static_cast<int>(index);
  }

  void addBlock(Block &block) {
    for (Operation *op : llvm::make_filter_range(llvm::make_pointer_range(block), isCommand)) {
      plan.commands.push_back({.times = timesRun(op), .isRecomputed = op->hasAttr(kRecomputed)});
      TypeSwitch<Operation *>(op)
          .Case<exec::LaunchOp, exec::LibraryOp, exec::CopyOp, exec::LoopOp, exec::StartOp,
                exec::WaitOp>([&](auto known) { add(known); });
    }
  }

private:
  int now() const { return static_cast<int>(plan.commands.size()) - 1; }

  Command &begin(Command::Kind kind, StringRef name) {
    Command &command = plan.commands.back();
    command.kind = kind;
    command.name = name.str();
    return command;
  }

  void add(exec::LaunchOp launch) {
    begin(Command::Kind::Kernel, launch.getKernel()).flops = flopsOf(launch, symbols);
    addWork(launch);
  }

  void add(exec::LibraryOp call) {
    Command &command = begin(Command::Kind::Library, routineName(call));
    command.flops = flopsOf(call, symbols);
    if (call.updatesInPlace())
      read(call.getInputs().back());
    addWork(call);
  }

  void add(exec::CopyOp copy) {
    Command &command = begin(Command::Kind::Copy, "copy");
    read(copy.getSource());
    // One that delivers to a variable or a bucket is located at the whole step, or the whole
    // bucket.
    Origin origin = attribution.originAt(copy.getLoc());
    if (auto target = placeOf(copy.getTarget()); target.getSpace() == exec::Space::State)
      origin = {plan.variables[variableAt(target)].layer, Phase::Update};
    else if (hasMark(copy.getLoc(), kOps) && !command.reads.buffers.empty())
      origin = plan.buffers[command.reads.buffers.front()].origin;
    command.work = {{origin}};
    write(copy.getTarget(), origin);
  }

  void add(exec::LoopOp loop) {
    Command &command = begin(Command::Kind::Loop, "loop");
    command.work = {{attribution.originAt(loop.getLoc())}};
    command.count = static_cast<int64_t>(loop.getCount());
    command.partner = now();
    loop.getBody()->walk([&](Operation *op) { command.partner += isCommand(op) ? 1 : 0; });
    arena.enter({now(), command.partner, command.count});
    addBlock(*loop.getBody());
    arena.leave();
  }

  void add(exec::StartOp start) {
    Command &command = begin(Command::Kind::Start, stringifyCollective(start.getCollective()));
    command.isBucket = start.getBucket();
    for (Value source : start.getSources())
      command.count += nn::byteSize(source.getType());
    addWork(start);
    starts[start] = now();
  }

  void add(exec::WaitOp wait) {
    int index = starts.at(wait.getToken());
    Command &start = plan.commands[index], &command = begin(Command::Kind::Wait, start.name);
    start.partner = now();
    command.partner = index;
    command.work = start.work;
    for (Value buffer : wait.getToken().getDefiningOp()->getOperands())
      read(buffer);
    removeRepeats(command.reads.buffers);
  }

  /// The last of the op's buffers are its results.
  void addWork(auto op) {
    WorkList work;
    SmallVector<Origin> origins = attribution.trace(op, work);
    Command &command = plan.commands.back();
    command.work = work.take();
    OperandRange buffers = op->getOperands();
    for (Value buffer : buffers.drop_back(origins.size()))
      read(buffer);
    for (auto [buffer, origin] : llvm::zip_equal(buffers.take_back(origins.size()), origins))
      write(buffer, origin);
    removeRepeats(command.reads.buffers);
    removeRepeats(command.reads.variables);
  }

  static exec::BufferOp placeOf(Value buffer) { return buffer.getDefiningOp<exec::BufferOp>(); }

  int variableAt(exec::BufferOp place) const {
    return std::prev(variables.upper_bound(static_cast<int64_t>(place.getOffset())))->second;
  }

  void read(Value buffer) {
    Accesses &reads = plan.commands.back().reads;
    exec::BufferOp place = placeOf(buffer);
    if (place.getSpace() == exec::Space::State)
      reads.variables.push_back(variableAt(place));
    else if (place.getSpace() == exec::Space::Arena)
      llvm::append_range(reads.buffers, arena.read(place, now()));
  }

  void write(Value buffer, Origin origin) {
    Accesses &writes = plan.commands.back().writes;
    exec::BufferOp place = placeOf(buffer);
    if (place.getSpace() == exec::Space::State)
      writes.variables.push_back(variableAt(place));
    else if (place.getSpace() == exec::Space::Arena && place.getType().getNumElements() > 0)
      writes.buffers.push_back(arena.write(place, now(), origin));
  }

  Plan &plan;
  const SymbolTable &symbols;
  const Attribution &attribution;
  ArenaTracker arena;
  std::map<int64_t, int> variables; ///< By offset.
  DenseMap<Value, int> starts;      ///< By token.
};

} // namespace

void addStep(Plan &plan, const SymbolTable &symbols, const Attribution &attribution) {
  StepReader(plan, symbols, attribution)
      .addBlock(symbols.lookup<func::FuncOp>(abi::entry::kTrainStep).front());
}

} // namespace mlc::page
