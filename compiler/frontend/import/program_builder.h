// Builds a module's variables and functions, and lists the variables for the runtime.
#pragma once

#include "dialects/nn/tensor.h"
#include "runtime/abi/model.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/MapVector.h"

namespace mlc::frontend {

using nn::Tensor;
using nn::Tensors;

/// An index into `abi::Model::variables`.
using VariableId = size_t;

/// Makes a variable's first value, with a random key that is the variable's own.
using Initializer = std::function<Tensor(Tensor key)>;

class ProgramBuilder {
public:
  explicit ProgramBuilder(mlir::ModuleOp module) : module(module), symbols(module) {}

  /// Ops that belong to the variable are located at `owner`. Without an initializer it starts at 0.
  VariableId declare(abi::Variable description, llvm::StringRef owner,
                     Initializer initializer = {});
  /// Likewise, unless an earlier call of this function had the same path.
  VariableId declareOnce(const abi::Variable &description, llvm::StringRef owner);
  const abi::Variable &describe(VariableId id) const { return variables[id].description; }
  mlir::Location locationOf(VariableId id) const { return variables[id].location; }

  /// Adds @init, @restore and @save, and returns all the variables.
  std::vector<abi::Variable> finish();

private:
  friend class FunctionBuilder;

  struct Entry {
    abi::Variable description;
    nn::Variable variable;
    mlir::Location location;
    Initializer initializer;
  };

  void buildInit();
  void buildRestore();
  void buildSave();

  mlir::ModuleOp module;
  mlir::SymbolTable symbols;
  std::vector<Entry> variables;
  llvm::StringMap<VariableId> declaredOnce;
};

/// One function. Its tensors point to its builder, so it stays where it was made.
class FunctionBuilder {
public:
  FunctionBuilder(ProgramBuilder &program, llvm::StringRef name);
  FunctionBuilder(const FunctionBuilder &) = delete;

  /// The ops that follow belong to the layer, or other part of the step, of this name.
  void locateAt(llvm::StringRef name);
  Tensor addArgument(nn::ShapeRef shape, abi::DType dtype);

  /// What was last written in this function, or else the value on entry.
  Tensor read(VariableId id);
  void write(VariableId id, Tensor value);

  /// Assigns what was written, and returns `results`.
  void finish(llvm::ArrayRef<Tensor> results = {});

  ProgramBuilder &program;
  nn::Builder builder;

private:
  mlir::func::FuncOp function;
  llvm::DenseMap<VariableId, Tensor> values;
  llvm::MapVector<VariableId, Tensor> written;
};

/// The random key for a seed that the model itself holds.
Tensor keyForSeed(nn::Builder &builder, int64_t seed);

} // namespace mlc::frontend
