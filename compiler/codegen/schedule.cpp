#include "compiler/codegen/schedule.h"

#include "compiler/memory/limit.h"
#include "compiler/origins.h"
#include "dialects/exec/ops.h"
#include "dialects/nn/shape.h"

#include <map>

using namespace mlir;

namespace mlc {

using abi::Command;

namespace {

int64_t integerOr(Operation *op, StringRef name, int64_t fallback) {
  auto attribute = op->getAttrOfType<IntegerAttr>(name);
  return attribute ? attribute.getInt() : fallback;
}

abi::Buffer toBuffer(Value value) {
  auto op = value.getDefiningOp<exec::BufferOp>();
  static_assert(llvm::to_underlying(exec::Space::Replica) ==
                llvm::to_underlying(abi::Space::Replica));
  return {static_cast<abi::Space>(op.getSpace()), static_cast<int64_t>(op.getIndex()),
          static_cast<int64_t>(op.getOffset()), op.getLoopStrides().vec(),
          nn::byteSize(op.getType())};
}

abi::Collective toCollective(exec::StartOp op) {
  static_assert(llvm::to_underlying(dist::Collective::Gather) ==
                llvm::to_underlying(abi::Collective::Kind::Gather));
  abi::Collective collective{static_cast<abi::Collective::Kind>(op.getCollective()),
                             dtypeOf(op.getBuffers().front())};
  for (Value source : op.getSources())
    collective.bytes.push_back(nn::byteSize(source.getType()));
  return collective;
}

/// In the order of their external buffers.
template <typename Op>
std::vector<abi::Transfer> transfersOf(func::FuncOp function) {
  std::map<int64_t, abi::Transfer> byIndex;
  for (Op op : function.getOps<Op>())
    byIndex[toBuffer(op.getBuffer()).index] = {op.getSplit(),
                                               nn::byteSize(op.getBuffer().getType())};
  std::vector<abi::Transfer> transfers;
  llvm::copy(llvm::make_second_range(byIndex), std::back_inserter(transfers));
  return transfers;
}

StringRef describeWork(Operation *op) {
  if (auto launch = dyn_cast<exec::LaunchOp>(op))
    return launch.getKernel();
  if (auto start = dyn_cast<exec::StartOp>(op))
    return stringifyCollective(start.getCollective());
  auto library = dyn_cast<exec::LibraryOp>(op);
  return library ? routineName(library) : op->getName().stripDialect();
}

class Extractor {
public:
  explicit Extractor(ModuleOp module) : symbols(module) {
    image.schedule.arenaBytes = integerOr(module, exec::kArenaBytes, 0);
    image.schedule.stateBytes = integerOr(module, exec::kStateBytes, 0);
    if (auto constants = module->getAttrOfType<DenseI8ArrayAttr>(exec::kConstants))
      image.constants = constants.asArrayRef().vec();
    image.schedule.constantBytes = std::ssize(image.constants);
    for (func::FuncOp function : module.getOps<func::FuncOp>())
      if (!exec::isKernel(function))
        addFunction(function);
  }

  ModuleImage image;

private:
  void addFunction(func::FuncOp function) {
    auto placement = function->getAttrOfType<StringAttr>(dist::kPlacement);
    image.schedule.replicas = dist::replicasOf(function);
    image.schedule.functions.push_back(
        {.name = function.getName().str(),
         .onEveryReplica = !placement || placement == dist::kEveryReplica,
         .arguments = transfersOf<exec::UploadOp>(function),
         .results = transfersOf<exec::DownloadOp>(function),
         .commands = toCommands(function.front())});
  }

  std::vector<Command> toCommands(Block &block) {
    std::vector<Command> commands;
    for (Operation &op : block) {
      if (isa<exec::BufferOp, exec::UploadOp, exec::DownloadOp, func::ReturnOp>(op))
        continue;
      Command &command = commands.emplace_back(toCommand(&op));
      Operation *holder = isa<exec::WaitOp>(op) ? op.getOperand(0).getDefiningOp() : &op;
      llvm::transform(holder->getOperands(), std::back_inserter(command.buffers), toBuffer);
      command.label = labelOf(holder);
      command.results = isa<exec::CopyOp>(op) ? 1 : integerOr(&op, exec::kResults, 0);
    }
    return commands;
  }

  int64_t labelOf(Operation *op) {
    abi::Label label{layerAt(op->getLoc()).str(), describeWork(op).str()};
    auto [entry, isNew] = labels.try_emplace({label.layer, label.work}, labels.size());
    if (isNew)
      image.schedule.labels.push_back(std::move(label));
    return entry->second;
  }

  Command toCommand(Operation *op) {
    if (auto launch = dyn_cast<exec::LaunchOp>(op)) {
      auto [entry, isNew] = callees.try_emplace(launch.getKernelAttr(), image.kernels.size());
      if (isNew)
        image.kernels.push_back(launch.getKernel().str());
      return {Command::Kind::Kernel, entry->second,
              integerOr(symbols.lookup(launch.getKernel()), exec::kTasks, 1)};
    }
    if (auto library = dyn_cast<exec::LibraryOp>(op)) {
      // Equal calls share one plan.
      Builder builder(op->getContext());
      NamedAttrList options(op->getAttrDictionary());
      options.erase(kRecomputed);
      auto key = builder.getArrayAttr({options.getDictionary(op->getContext()),
                                       builder.getTypeArrayAttr(op->getOperandTypes())});
      auto [entry, isNew] = callees.try_emplace(key, image.schedule.libraryCalls.size());
      if (isNew)
        image.schedule.libraryCalls.push_back(toLibraryCall(library));
      return {Command::Kind::Library, entry->second};
    }
    if (auto start = dyn_cast<exec::StartOp>(op)) {
      collectives[start] = std::ssize(image.schedule.collectives);
      image.schedule.collectives.push_back(toCollective(start));
      return {Command::Kind::Start, collectives[start]};
    }
    if (auto wait = dyn_cast<exec::WaitOp>(op))
      return {Command::Kind::Wait, collectives.at(wait.getToken())};
    if (auto copy = dyn_cast<exec::CopyOp>(op))
      return {.kind = Command::Kind::Copy, .count = nn::byteSize(copy.getSource().getType())};
    auto loop = cast<exec::LoopOp>(op);
    return {.kind = Command::Kind::Loop,
            .count = static_cast<int64_t>(loop.getCount()),
            .body = toCommands(*loop.getBody())};
  }

  SymbolTable symbols;
  DenseMap<Attribute, int64_t> callees;
  DenseMap<Value, int64_t> collectives;
  std::map<std::pair<std::string, std::string>, int64_t> labels;
};

} // namespace

ModuleImage extractImage(ModuleOp module) { return Extractor(module).image; }

} // namespace mlc
