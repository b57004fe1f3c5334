#pragma once

#include "dialects/dist/ops.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "dialects/exec/dialect.h.inc"
#include "dialects/exec/enums.h.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/exec/attributes.h.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/exec/types.h.inc"
#define GET_OP_CLASSES
#include "dialects/exec/ops.h.inc"

namespace mlc::exec {

inline constexpr llvm::StringLiteral kKernel = "exec.kernel";
inline constexpr llvm::StringLiteral kAligned = "exec.aligned";
/// On a kernel with stages: the lengths of a tile along the leading axes of their results. On the
/// `linalg.generic` of a stage: how far each of its loops runs for one tile.
inline constexpr llvm::StringLiteral kTile = "exec.tile";
/// On a lowered kernel: how many independent tasks, or blocks of threads, it has.
inline constexpr llvm::StringLiteral kTasks = "exec.tasks";
/// On work that `--plan-memory` gave slack: how many of its buffers, at the end, are its results.
inline constexpr llvm::StringLiteral kResults = "exec.results";
/// On a variable: where in the state it lies.
inline constexpr llvm::StringLiteral kOffset = "exec.offset";
/// On the module: the size of two spaces, and the content of the third.
inline constexpr llvm::StringLiteral kArenaBytes = "exec.arena_bytes";
inline constexpr llvm::StringLiteral kStateBytes = "exec.state_bytes";
inline constexpr llvm::StringLiteral kConstants = "exec.constants";

/// On a `gpu.module`: 32 bits are too few for its indices.
inline constexpr llvm::StringLiteral kWideIndices = "exec.wide_indices";

inline bool isKernel(mlir::func::FuncOp function) { return function->hasAttr(kKernel); }
inline bool hasStages(mlir::func::FuncOp kernel) { return kernel->hasAttr(kTile); }
inline bool isCombined(mlir::func::FuncOp kernel) { return !kernel.getOps<LaunchOp>().empty(); }

} // namespace mlc::exec
