#include "compiler/codegen/schedule.h"

#include "compiler/codegen/attention_call.h"
#include "compiler/memory/limit.h"
#include "dialects/exec/ops.h"
#include "dialects/nn/shape.h"

#include <map>

using namespace mlir;

namespace mlc {

using abi::Command;
using abi::LibraryCall;

static abi::DType dtypeOf(Value buffer) {
  Type element = nn::elementTypeOf(buffer);
  if (element.isBF16())
    return abi::DType::BF16;
  bool isWide = element.getIntOrFloatBitWidth() == 64;
  if (isa<FloatType>(element))
    return isWide ? abi::DType::F64 : abi::DType::F32;
  return isWide ? abi::DType::I64 : abi::DType::I32;
}

static LibraryCall describeRoutine(exec::LibraryOp op) {
  if (auto matmul = dyn_cast<exec::MatmulAttr>(op.getRoutine())) {
    int64_t b = matmul.getB(), m = matmul.getM(), n = matmul.getN(), k = matmul.getK();
    return {.kind = LibraryCall::Kind::Matmul,
            .shapes = {{b, m, k}, {b, k, n}, {b, m, n}},
            .strides = {matmul.getLhs().vec(), matmul.getRhs().vec(), matmul.getResult().vec()}};
  }
  if (auto attention = dyn_cast<exec::AttentionAttr>(op.getRoutine()))
    return describeAttention(op, attention);
  auto shape = [&](unsigned operand) {
    return cast<ShapedType>(op.getOperand(operand).getType()).getShape().vec();
  };
  if (auto merge = dyn_cast<exec::MergeRowsAttr>(op.getRoutine()))
    return {LibraryCall::Kind::MergeRows, {shape(1), {merge.getEntries(), shape(1).back()}}};
  if (isa<exec::PutRowsAttr>(op.getRoutine()))
    return {LibraryCall::Kind::PutRows, {shape(1), shape(2)}};
  if (auto recur = dyn_cast<exec::RecurAttr>(op.getRoutine())) {
    static_assert(llvm::to_underlying(exec::Cell::Gru) ==
                  llvm::to_underlying(abi::Recurrence::Cell::Gru));
    bool isGrad = recur.getPass() == exec::RecurPass::Grad;
    return {.kind = isGrad ? LibraryCall::Kind::RecurGrad : LibraryCall::Kind::Recur,
            .recurrence = {static_cast<abi::Recurrence::Cell>(recur.getCell()), shape(0)[0],
                           shape(0)[1], shape(1)[0], recur.getReverse(),
                           recur.getPass() == exec::RecurPass::Saving}};
  }
  auto conv = cast<exec::ConvAttr>(op.getRoutine());
  auto call = [&](LibraryCall::Kind kind, unsigned input, unsigned filter, unsigned output) {
    abi::Shape filterShape = shape(filter);
    if (op.getFiltersFirst())
      std::ranges::rotate(filterShape, filterShape.begin() + 1);
    return LibraryCall{.kind = kind,
                       .shapes = {shape(input), filterShape, shape(output)},
                       .windowStrides = conv.getStrides().vec(),
                       .dilations = conv.getDilations().vec(),
                       .padLow = conv.getPadLow().vec(),
                       .padHigh = conv.getPadHigh().vec()};
  };
  switch (conv.getPass()) {
  case exec::ConvPass::Forward: return call(LibraryCall::Kind::Conv, 0, 1, op.getNumOperands() - 1);
  case exec::ConvPass::InputGrad: return call(LibraryCall::Kind::ConvInputGrad, 2, 1, 0);
  case exec::ConvPass::FilterGrad: return call(LibraryCall::Kind::ConvFilterGrad, 0, 2, 1);
  }
  llvm_unreachable("all passes are handled");
}

LibraryCall toLibraryCall(exec::LibraryOp op) {
  static_assert(llvm::to_underlying(exec::Epilogue::BiasRelu) ==
                llvm::to_underlying(LibraryCall::Epilogue::BiasRelu));
  LibraryCall call = describeRoutine(op);
  if (op.multiplies()) {
    call.epilogue = static_cast<LibraryCall::Epilogue>(op.getEpilogue());
    call.filtersFirst = op.getFiltersFirst();
    call.factorType = dtypeOf(op.getInputs().front());
    call.resultType = dtypeOf(op.getInputs().back());
    call.allowsTf32 = op.getTf32();
  }
  return call;
}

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
  if (!library)
    return op->getName().stripDialect();
  // In the order of LibraryCall::Kind.
  constexpr StringLiteral kRoutines[] = {"matmul",           "conv",      "conv_input_grad",
                                         "conv_filter_grad", "attention", "attention_grad",
                                         "merge_rows",       "put_rows",  "recur",
                                         "recur_grad"};
  return kRoutines[llvm::to_underlying(describeRoutine(library).kind)];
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
    auto name = op->getLoc()->findInstanceOf<NameLoc>();
    abi::Label label{name ? name.getName().str() : "", describeWork(op).str()};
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
