// From kernels in the LLVM dialect to an object file that exports an `abi::Image`.
#pragma once

#include "compiler/codegen/cpu/target.h"
#include "compiler/codegen/schedule.h"
#include "runtime/abi/model.h"

namespace mlc {

enum class ObjectFormat : uint8_t { LlvmIr, Elf };

/// A program for GPUs has its code in the schedule, and no `kernels`.
std::string emitObject(mlir::ModuleOp kernels, const ModuleImage &image, const abi::Model &model,
                       const CpuTarget &target, ObjectFormat format);

} // namespace mlc
