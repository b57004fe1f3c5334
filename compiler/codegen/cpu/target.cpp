#include "compiler/codegen/cpu/target.h"

#include "runtime/abi/types.h"
#include "runtime/support/error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/X86TargetParser.h"

#include <format>
#include <mutex>

namespace mlc {

CpuTarget::CpuTarget(const std::string &name) : cpu(name) {
  llvm::StringMap<bool> available;
  if (name.empty() || name == "native") {
    // A virtual machine may hide some of its processor's extensions, so the name is not enough.
    cpu = llvm::sys::getHostCPUName().str();
    available = llvm::sys::getHostCPUFeatures();
  } else if (llvm::X86::parseArchX86(name, /*Only64Bit=*/true) != llvm::X86::CK_None) {
    llvm::SmallVector<llvm::StringRef> features;
    llvm::X86::getFeaturesForCPU(name, features);
    for (llvm::StringRef feature : features)
      available[feature] = true;
  } else {
    throw InputError(std::format(
        "--cpu: unknown processor '{}'; use x86-64, x86-64-v2, x86-64-v3 (AVX2), x86-64-v4 "
        "(AVX-512), native, or a name that clang's -march takes, such as znver4 or skylake",
        name));
  }
#define MLC_ADD_IF_AVAILABLE(feature)                                                              \
  if (available.lookup(feature))                                                                   \
    extensions.emplace_back(feature);
  MLC_CPU_FEATURES(MLC_ADD_IF_AVAILABLE)
#undef MLC_ADD_IF_AVAILABLE
}

VectorUnit CpuTarget::vectorUnit() const {
  if (llvm::is_contained(extensions, "avx512vl"))
    return {16, 32};
  return {llvm::is_contained(extensions, "avx") ? 8 : 4, 16};
}

std::unique_ptr<llvm::TargetMachine> CpuTarget::createMachine() const {
  static std::once_flag initialized;
  std::call_once(initialized, [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
  });
  llvm::Triple triple("x86_64-unknown-linux-gnu");
  std::string error;
  const llvm::Target *target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (!target)
    throw std::runtime_error(error);
  // The baseline plus named extensions, so that the code needs nothing the runtime does not check.
  std::string features = extensions.empty() ? "" : "+" + llvm::join(extensions, ",+");
  return std::unique_ptr<llvm::TargetMachine>(
      target->createTargetMachine(triple, "x86-64", features, {}, llvm::Reloc::PIC_));
}

} // namespace mlc
