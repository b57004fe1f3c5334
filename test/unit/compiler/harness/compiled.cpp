#include "test/unit/compiler/harness/compiled.h"

#include "compiler/codegen/cpu/target.h"
#include "compiler/driver.h"
#include "dialects/exec/ops.h"
#include "dialects/nn/ops.h"
#include "kernels/cpu/library.h"
#include "kernels/cpu/onednn.h"
#include "runtime/abi/onednn_calls.h"
#include "runtime/device/cpu/backend.h"
#include "runtime/device/executable.h"
#include "runtime/support/host_buffer.h"

#if MLC_HAS_CUDA
#include "kernels/cuda/library.h"
#include "runtime/device/cuda/backend.h"
#endif

#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"

#include <deque>
#include <sys/mman.h>
#include <unistd.h>

using namespace mlir;

namespace mlc::harness {
namespace {

/// A tensor in the program's format, which ends where an unreadable page begins.
class GuardedBuffer {
public:
  GuardedBuffer(const Array &array, Type type)
      : shape(array.shape), element(cast<ShapedType>(type).getElementType()) {
    int64_t bytes = nn::byteSize(nn::tensorType(shape, element));
    usable = llvm::alignTo(bytes, getpagesize());
    memory = HostBuffer(usable + getpagesize());
    mprotect(memory.data() + usable, getpagesize(), PROT_NONE);
    data = memory.data() + usable - bytes;
    withElements([&](auto *elements) { llvm::copy(array.values, elements); });
  }

  void forbidWrites() { mprotect(memory.data(), usable, PROT_READ); }

  Array read() const {
    Array array(shape);
    withElements(
        [&](auto *first) { std::copy_n(first, array.values.size(), array.values.data()); });
    return array;
  }

  void *data;

private:
  void withElements(auto use) const {
    if (element.isF32())
      use(static_cast<float *>(data));
    else if (element.isF64())
      use(static_cast<double *>(data));
    else if (element.isInteger(64))
      use(static_cast<int64_t *>(data));
    else if (element.isInteger(32))
      use(static_cast<int32_t *>(data));
    else
      use(static_cast<uint8_t *>(data));
  }

  nn::Shape shape;
  Type element;
  int64_t usable;
  HostBuffer memory;
};

void addRestoreAndSave(ModuleOp module, const reference::Variables &variables) {
  nn::Builder restore(module.getLoc(), module.getContext()), save = restore;
  SmallVector<Type> types;
  SmallVector<nn::Variable> all;
  for (const std::string &name : llvm::make_first_range(variables)) {
    auto op = module.lookupSymbol<nn::VariableOp>(name);
    all.push_back({op.getSymNameAttr(), cast<RankedTensorType>(op.getType())});
    types.push_back(op.getType());
  }
  auto begin = [&](nn::Builder &builder, StringRef name, TypeRange inputs, TypeRange results) {
    builder.setInsertionPointToEnd(module.getBody());
    builder.setInsertionPointToEnd(
        builder.create<func::FuncOp>(name, builder.getFunctionType(inputs, results))
            .addEntryBlock());
  };
  begin(restore, abi::entry::kRestore, types, {});
  begin(save, abi::entry::kSave, {}, types);
  SmallVector<Value> saved;
  for (auto [variable, value] : llvm::zip_equal(all, restore.getBlock()->getArguments())) {
    nn::assign(variable, {restore, value});
    saved.push_back(nn::read(save, variable).value());
  }
  restore.create<func::ReturnOp>();
  save.create<func::ReturnOp>(saved);
}

} // namespace

std::vector<std::string> runnableCpus() {
  std::vector<std::string> host = CpuTarget("native").features(), cpus = {"native"};
  for (const char *cpu : {"x86-64-v3", "x86-64"}) {
    std::vector<std::string> needed = CpuTarget(cpu).features();
    auto hostHas = [&](const std::string &feature) { return llvm::is_contained(host, feature); };
    if (needed != host && llvm::all_of(needed, hostHas))
      cpus.emplace_back(cpu);
  }
  return cpus;
}

bool hasGpus() { return MLC_HAS_CUDA; }

Compiled::Compiled(const Graph &graph, ModuleOp stage, const std::string &machine,
                   Precision precision)
    : graph(graph) {
  OwningOpRef<ModuleOp> module = stage.clone();
  addRestoreAndSave(*module, graph.variables);
  TargetOptions options = graph.batch.options();
  if (machine == kGpus)
    options.target = Target::Cuda;
  else
    options.cpu = machine;
  options.precision = precision;
  loaded.emplace(*module, abi::Model(), options);
}

LoadedImage::LoadedImage(ModuleOp module, const abi::Model &model, const TargetOptions &options) {
  Compilation compilation(module, model, options);
  compilation.plan();
  module.walk([&](exec::LaunchOp launch) {
    auto sizes = llvm::map_range(launch.getOperandTypes(), nn::byteSize);
    if (launch.getNumResults() == 0)
      bufferSizes[launch.getKernel().str()].assign(sizes.begin(), sizes.end());
  });
  auto object = llvm::MemoryBuffer::getMemBufferCopy(compilation.emitObject());

  llvm::ExitOnError check("cannot load the object: ");
  jit = check(llvm::orc::LLJITBuilder().create());
  llvm::orc::SymbolMap runtime;
  auto offer = [&](const char *symbol, auto *address) {
    runtime[jit->mangleAndIntern(symbol)] = llvm::orc::ExecutorSymbolDef::fromPtr(address);
  };
  offer(abi::kCpuBackendSymbol, &mlc_cpu_backend);
  offer(abi::kCpuLibrarySymbol, &mlc_create_cpu_library);
  offer(abi::kOneDnnLibrarySymbol, &mlc_create_onednn_library);
#if MLC_HAS_CUDA
  offer(abi::kCudaBackendSymbol, &mlc_cuda_backend);
  offer(abi::kCudaLibrarySymbol, &mlc_create_cuda_library);
#endif
  check(jit->getMainJITDylib().define(llvm::orc::absoluteSymbols(runtime)));
  check(jit->addObjectFile(std::move(object)));
  image = check(jit->lookup(abi::kImageSymbol)).toPtr<const abi::Image *>();
}

LoadedImage::~LoadedImage() = default;

abi::Schedule Compiled::schedule() const {
  return abi::deserialize({loaded->image->program, loaded->image->programBytes}).schedule;
}

Arrays Compiled::run(int threads, double filler) const {
  func::FuncOp function = graph.function;
  Builder types(function.getContext());
  std::deque<GuardedBuffer> arguments, results, state;
  std::vector<void *> externals, variables;
  for (auto [index, array] : llvm::enumerate(graph.paddedArguments(filler))) {
    Type type = index < function.getNumArguments() ? function.getArgumentTypes()[index]
                                                   : nn::tensorType({}, types.getI32Type());
    arguments.emplace_back(array, type).forbidWrites();
    externals.push_back(arguments.back().data);
  }
  for (Type type : function.getResultTypes()) {
    Array stale(reference::withRows(nn::shapeOf(type), graph.batch.capacity()), 77);
    externals.push_back(results.emplace_back(stale, type).data);
  }
  for (const Array &array : llvm::make_second_range(graph.variables))
    variables.push_back(state.emplace_back(array, nn::tensorType({}, types.getF32Type())).data);

  // The second call finds the arena as the first left it, and not zeroed.
  DeviceOptions devices{.threads = threads};
  if (loaded->image->backend != &mlc_cpu_backend) {
    devices = {.devices = "gpu:0"};
    for (int gpu = 1; gpu < std::min<int64_t>(threads, graph.batch.replicas); ++gpu)
      devices.devices += "," + std::to_string(gpu);
  }
  Executable executable(*loaded->image, devices);
  for (int call = 0; call < 2; ++call) {
    executable.call(abi::entry::kRestore, variables);
    executable.call(Graph::kName, externals);
  }
  if (!executable.replicasAgree())
    throw std::runtime_error("the replicas' variables differ");
  executable.call(abi::entry::kSave, variables);

  Arrays returned;
  for (const GuardedBuffer &result : results)
    returned.push_back(result.read());
  reference::Variables saved;
  for (auto [name, buffer] : llvm::zip_equal(llvm::make_first_range(graph.variables), state))
    saved[name] = buffer.read();
  return graph.outcome(returned, saved);
}

} // namespace mlc::harness
