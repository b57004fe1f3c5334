// The compiler below the front end: from a module in the `nn` dialect to what the user asked for.
#pragma once

#include "compiler/cost.h"
#include "compiler/options.h"
#include "runtime/abi/model.h"

#include "mlir/IR/BuiltinOps.h"

#include <memory>
#include <string>

namespace mlc {

/// A context with every dialect that the front end and the passes use.
std::unique_ptr<mlir::MLIRContext> createContext();

/// Takes one module through the stages, each at most once and in this order. Every method throws
/// `InputError` for what the user can put right, and `std::runtime_error` for a failure of mlc.
class Compilation {
public:
  /// Works on `module` in place.
  Compilation(mlir::ModuleOp module, abi::Model model, const TargetOptions &options);
  ~Compilation();

  /// Runs every pass up to the memory plan. The module is then what `--emit mlir` shows.
  void plan();

  /// After `plan`.
  Cost cost() const;

  /// After `plan`, one of these three.
  std::string emitLlvm();
  std::string emitPtx(); ///< For `Target::Cuda`.
  /// If it `hasInitialWeights`, the linker must be given them.
  std::string emitObject(bool hasInitialWeights = false);

private:
  struct Impl;
  std::unique_ptr<Impl> impl;
};

} // namespace mlc
