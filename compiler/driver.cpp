#include "compiler/driver.h"

#include "compiler/codegen/gpu/ptx.h"
#include "compiler/codegen/object.h"
#include "compiler/link/linker.h"
#include "compiler/memory/limit.h"
#include "compiler/origins.h"
#include "compiler/passes.h"
#include "compiler/pipeline.h"

#include "mlir/IR/Verifier.h"

#include <format>

using namespace mlir;

namespace mlc {

std::unique_ptr<MLIRContext> createContext() {
  DialectRegistry registry;
  registerDialects(registry);
  auto context = std::make_unique<MLIRContext>(registry);
  context->loadAllAvailableDialects();
  return context;
}

struct Compilation::Impl {
  /// Bad input ends in the front end, so a failure here is mlc's own.
  void run(function_ref<void(PassManager &)> addPasses) const {
    std::string messages;
    ScopedDiagnosticHandler handler(module->getContext(), [&](Diagnostic &diagnostic) {
      if (StringRef layer = layerAt(diagnostic.getLocation()); !layer.empty())
        messages += std::format("layer '{}': ", layer.str());
      messages += diagnostic.str() + "\n";
    });
    PassManager passes(module->getContext());
    addPasses(passes);
    if (failed(verify(module)) || failed(passes.run(module)))
      throw std::runtime_error("internal compiler error: " + messages);
  }

  bool isForGpus() const { return options.target == Target::Cuda; }

  /// Leaves only the kernels in the module, in the LLVM dialect.
  ModuleImage lowerKernels() const {
    run([&](PassManager &passes) {
      isForGpus() ? buildGpuKernelPipeline(passes)
                  : buildCpuKernelPipeline(passes, host.vectorUnit());
    });
    ModuleImage image = extractImage(module);
    run([&](PassManager &passes) {
      passes.addPass(isForGpus() ? createLowerToNvvm() : createLowerToLlvm());
    });
    return image;
  }

  ModuleOp module;
  abi::Model model;
  TargetOptions options;
  CpuTarget host;
};

Compilation::Compilation(ModuleOp module, abi::Model model, const TargetOptions &options)
    : impl(new Impl{module, std::move(model), options,
                    CpuTarget(options.target == Target::Cuda ? "x86-64" : options.cpu)}) {
  impl->model.batchSize = options.batchSize;
  impl->model.batchCapacity = options.rowsPerReplica() * options.replicas;
  constexpr const char *kPrecisions[] = {"float32", "tf32", "mixed_bfloat16"};
  impl->model.settings.insert({{"--batch-size", std::to_string(options.batchSize)},
                               {"--replicas", std::to_string(options.replicas)},
                               {"--target", impl->isForGpus() ? "cuda" : "cpu"},
                               {"--precision", kPrecisions[llvm::to_underlying(options.precision)]},
                               {"--local-batch-norm", options.localBatchNorm ? "on" : "off"}});
}

Compilation::~Compilation() = default;

void Compilation::plan() {
  impl->run([&](PassManager &passes) { buildPlanPipeline(passes, impl->options); });
  checkMemoryLimit(impl->module, impl->options);
}

Cost Compilation::cost() const { return measureCost(impl->module); }

std::string Compilation::emitLlvm() {
  ModuleImage image = impl->lowerKernels();
  if (impl->isForGpus())
    return takeGpuKernels(impl->module).print();
  return mlc::emitObject(impl->module, image, impl->model, impl->host, ObjectFormat::LlvmIr);
}

std::string Compilation::emitPtx() {
  impl->lowerKernels();
  return toPtx(takeGpuKernels(impl->module));
}

std::string Compilation::emitObject(bool hasInitialWeights) {
  ModuleImage image = impl->lowerKernels();
  image.initialWeights = hasInitialWeights ? kInitialWeightsSymbol : nullptr;
  if (impl->isForGpus()) {
    abi::GpuCode &code = image.schedule.gpu;
    code.kernels = std::exchange(image.kernels, {});
    code.ptx = toPtx(takeGpuKernels(impl->module));
    for (int arch : impl->options.gpuArchs)
      code.cubins.push_back({arch, assemble(code.ptx, arch)});
  }
  return mlc::emitObject(impl->module, image, impl->model, impl->host, ObjectFormat::Elf);
}

} // namespace mlc
