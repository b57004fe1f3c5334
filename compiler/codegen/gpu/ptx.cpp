#include "compiler/codegen/gpu/ptx.h"

#include "compiler/link/linker.h"
#include "runtime/abi/types.h"
#include "runtime/support/error.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/TargetSelect.h"

#include <format>
#include <mutex>

namespace mlc {
namespace {

/// The first version of PTX that knows `abi::kOldestGpu`.
constexpr const char *kPtxVersion = "+ptx63";

std::unique_ptr<llvm::TargetMachine> createMachine() {
  static std::once_flag initialized;
  std::call_once(initialized, [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  });
  llvm::Triple triple("nvptx64-nvidia-cuda");
  std::string error;
  const llvm::Target *target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (!target)
    throw std::runtime_error(error);
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, std::format("sm_{}", abi::kOldestGpu), kPtxVersion, {}, std::nullopt));
}

void linkLibdevice(llvm::Module &module) {
  auto file = llvm::MemoryBuffer::getFile((supportFolder() / "libdevice.bc").string());
  if (!file)
    throw InputError("--target cuda: this mlc was built without the CUDA toolkit; install the "
                     "toolkit and build mlc again, or use --target cpu");
  auto library = llvm::getOwningLazyBitcodeModule(std::move(*file), module.getContext());
  if (!library)
    throw std::runtime_error("cannot read libdevice: " + llvm::toString(library.takeError()));
  (*library)->setTargetTriple(module.getTargetTriple());
  (*library)->setDataLayout(module.getDataLayout());
  if (llvm::Linker::linkModules(module, std::move(*library), llvm::Linker::LinkOnlyNeeded))
    throw std::runtime_error("cannot link libdevice");
  for (llvm::Function &function : module)
    if (!function.isDeclaration() && function.getCallingConv() != llvm::CallingConv::PTX_Kernel)
      function.setLinkage(llvm::GlobalValue::InternalLinkage);
}

class TemporaryFile {
public:
  explicit TemporaryFile(llvm::StringRef suffix) {
    if (std::error_code error = llvm::sys::fs::createTemporaryFile("mlc", suffix, path))
      throw std::system_error(error, "cannot create a temporary file");
    remover.setFile(path);
  }

  void write(llvm::StringRef content) const {
    if (std::error_code error = llvm::sys::writeFileWithEncoding(path, content))
      throw std::system_error(error, "cannot write " + std::string(path));
  }

  std::string read() const {
    auto file = llvm::MemoryBuffer::getFile(path);
    if (!file)
      throw std::system_error(file.getError(), "cannot read " + std::string(path));
    return (*file)->getBuffer().str();
  }

  llvm::SmallString<128> path;

private:
  llvm::FileRemover remover;
};

} // namespace

LlvmModule takeGpuKernels(mlir::ModuleOp module) {
  mlir::Operation &source = module.getBody()->front();
  LlvmModule kernels(&source, createMachine());
  source.erase();
  linkLibdevice(*kernels);
  kernels.optimize("nvvm-reflect,always-inline,globaldce,function(sroa,scalarize-masked-mem-intrin,"
                   "early-cse,instcombine<no-verify-fixpoint>,simplifycfg,"
                   "loop-mssa(loop-rotate,licm),loop(indvars,loop-unroll-full),early-cse,"
                   "instcombine<no-verify-fixpoint>,simplifycfg)");
  return kernels;
}

std::string toPtx(const LlvmModule &kernels) {
  return kernels.emit(llvm::CodeGenFileType::AssemblyFile);
}

std::string assemble(llvm::StringRef ptx, int arch) {
  std::optional<std::string> ptxas = findPtxas();
  if (!ptxas)
    throw InputError(std::format("--gpu-arch needs ptxas; {}. Without the flag, the driver "
                                 "assembles the kernels when the program first starts",
                                 kPtxasRemedy));

  TemporaryFile source("ptx"), cubin("cubin"), messages("log");
  source.write(ptx);
  std::string name = std::format("sm_{}", arch), failure;
  if (llvm::sys::ExecuteAndWait(*ptxas, {*ptxas, "--gpu-name", name, "-o", cubin.path, source.path},
                                std::nullopt, {"", messages.path, messages.path}, 0, 0, &failure))
    throw InputError(std::format("--gpu-arch {}: {} failed: {}{}", name, *ptxas,
                                 llvm::StringRef(messages.read()).trim().str(), failure));
  return cubin.read();
}

} // namespace mlc
