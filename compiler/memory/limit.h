#pragma once

#include "compiler/options.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlc {

/// Marks the work that `--recompute` added.
inline constexpr llvm::StringLiteral kRecomputed = "exec.recomputed";
/// On the module, from `--recompute` to `--plan-memory`: what the limit leaves for the arena.
inline constexpr llvm::StringLiteral kArenaLimit = "exec.arena_limit";

/// Throws `InputError` if the plan is over `options.memoryLimit`. After `--recompute` such a plan
/// is the smallest there is, so the message can name a limit that would work.
void checkMemoryLimit(mlir::ModuleOp planned, const TargetOptions &options);

} // namespace mlc
