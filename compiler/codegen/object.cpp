#include "compiler/codegen/object.h"

#include "compiler/codegen/llvm_module.h"
#include "runtime/abi/onednn_calls.h"
#include "runtime/abi/program.h"

#include "llvm/IR/IRBuilder.h"

namespace mlc {

/// Gives a kernel the signature `abi::Kernel`.
static llvm::Function *wrapKernel(llvm::Function *body, const CpuTarget &target) {
  llvm::IRBuilder<> builder(body->getContext());
  llvm::Type *pointer = builder.getPtrTy(), *i64 = builder.getInt64Ty();
  auto *type = llvm::FunctionType::get(builder.getVoidTy(), {pointer, i64, i64}, false);
  auto *kernel =
      llvm::Function::Create(type, llvm::Function::InternalLinkage, "", body->getParent());
  kernel->takeName(body);
  kernel->addFnAttr("tune-cpu", target.name());
  kernel->setDoesNotThrow();
  body->setLinkage(llvm::Function::PrivateLinkage);
  body->addFnAttr(llvm::Attribute::AlwaysInline);

  builder.SetInsertPoint(llvm::BasicBlock::Create(body->getContext(), "", kernel));
  llvm::SmallVector<llvm::Value *> arguments;
  for (size_t index = 0; index + 2 < body->arg_size(); ++index)
    arguments.push_back(
        builder.CreateLoad(pointer, builder.CreateConstGEP1_64(pointer, kernel->getArg(0), index)));
  arguments.append({kernel->getArg(1), kernel->getArg(2)});
  builder.CreateCall(body, arguments);
  builder.CreateRetVoid();
  return kernel;
}

static bool isForGpus(const abi::Schedule &schedule) { return !schedule.gpu.ptx.empty(); }

/// Null if it needs none.
static const char *librarySymbol(const abi::Schedule &schedule) {
  if (schedule.libraryCalls.empty())
    return nullptr;
  if (isForGpus(schedule))
    return abi::kCudaLibrarySymbol;
  return llvm::any_of(schedule.libraryCalls, abi::needsOneDnn) ? abi::kOneDnnLibrarySymbol
                                                               : abi::kCpuLibrarySymbol;
}

static abi::LibraryCall::Vectors vectorsOf(const CpuTarget &target) {
  using enum abi::LibraryCall::Vectors;
  auto has = [&](const char *feature) { return llvm::is_contained(target.features(), feature); };
  return has("avx512vl") ? Avx512 : has("avx2") && has("fma") ? Avx2 : Sse2;
}

/// Builds the fields of `abi::Image`, in its order.
static void addImage(llvm::Module &module, const ModuleImage &image, const abi::Model &model,
                     const CpuTarget &target) {
  llvm::LLVMContext &context = module.getContext();
  llvm::IRBuilder<> builder(context);
  auto addGlobal = [&](llvm::Constant *value, llvm::StringRef name) {
    auto *global = new llvm::GlobalVariable(module, value->getType(), /*isConstant=*/true,
                                            llvm::GlobalValue::PrivateLinkage, value, name);
    global->setAlignment(llvm::Align(abi::kAlignment));
    return global;
  };

  abi::Program program{model, image.schedule};
  program.schedule.cpu = target.name();
  program.schedule.cpuFeatures = target.features();
  for (abi::LibraryCall &call : program.schedule.libraryCalls)
    call.vectors = vectorsOf(target);
  std::vector<uint8_t> description = abi::serialize(program);
  llvm::SmallVector<llvm::Constant *> kernels;
  for (const std::string &name : image.kernels)
    kernels.push_back(wrapKernel(module.getFunction(name), target));
  llvm::Constant *null = llvm::ConstantPointerNull::get(builder.getPtrTy());
  auto linkTo = [&](const char *symbol) -> llvm::Constant * {
    return symbol ? module.getOrInsertGlobal(symbol, builder.getPtrTy()) : null;
  };
  auto *tableType = llvm::ArrayType::get(builder.getPtrTy(), kernels.size());

  llvm::Constant *fields[] = {
      builder.getInt32(abi::kVersion),
      addGlobal(llvm::ConstantDataArray::get(context, description), "program"),
      builder.getInt64(description.size()),
      kernels.empty() ? null : addGlobal(llvm::ConstantArray::get(tableType, kernels), "kernels"),
      addGlobal(llvm::ConstantDataArray::get(context, image.constants), "constants"),
      linkTo(librarySymbol(program.schedule)),
      linkTo(isForGpus(image.schedule) ? abi::kCudaBackendSymbol : abi::kCpuBackendSymbol),
      linkTo(image.initialWeights)};
  addGlobal(llvm::ConstantStruct::getAnon(fields), abi::kImageSymbol)
      ->setLinkage(llvm::GlobalValue::ExternalLinkage);
}

std::string emitObject(mlir::ModuleOp kernels, const ModuleImage &image, const abi::Model &model,
                       const CpuTarget &target, ObjectFormat format) {
  LlvmModule module(kernels, target.createMachine());
  // Inlining keeps a `noalias` only for the accesses that it can trace to their argument.
  module.optimize("function(instsimplify)");
  addImage(*module, image, model, target);
  // The kernels are tiled and vectorized already, so LLVM has only to tidy up.
  module.optimize("always-inline,function(early-cse,instcombine<no-verify-fixpoint>,simplifycfg,"
                  "loop-mssa(loop-rotate,licm),loop(indvars,loop-unroll-full),instsimplify,"
                  "early-cse,simplifycfg)");
  return format == ObjectFormat::LlvmIr ? module.print()
                                        : module.emit(llvm::CodeGenFileType::ObjectFile);
}

} // namespace mlc
