// The front end: from a Keras model file to a module in the `nn` dialect.
//
//   read/      turns a file and the flags into one `ModelDescription`
//   import/    turns that into variables and the entry functions of runtime/abi/model.h
//   layers/    one function for each layer class
//   training/  initializers, regularizers, losses, metrics and optimizers
#pragma once

#include "compiler/frontend/options.h"
#include "compiler/frontend/read/model_file.h"
#include "dialects/nn/shape.h"
#include "runtime/abi/model.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace mlc::frontend {

struct LayerSummary {
  std::string name, className;
  std::vector<nn::Shape> outputShapes; ///< Of all its calls.
  int64_t trainableParameters = 0, fixedParameters = 0;
  int depth = 0;     ///< The nested models that it is in.
  std::string label; ///< What its ops are located at: its name or, if that is taken, its path.
};

/// One use of a layer. A shared layer has several, and a nested model none.
struct CallSummary {
  size_t layer = 0;
  std::vector<size_t> inputs; ///< Earlier calls.
  std::vector<nn::Shape> outputShapes;
  bool isOutput = false; ///< Of the model.
};

struct ImportedModel {
  mlir::OwningOpRef<mlir::ModuleOp> module;
  abi::Model model;
  std::vector<LayerSummary> layers;
  std::vector<CallSummary> calls;
  std::vector<std::string> notes; ///< What mlc chose on the user's behalf, or finds suspect.
};

/// `context` must have the `nn` and `func` dialects loaded. Throws `InputError`.
ImportedModel importModel(mlir::MLIRContext &context, const ModelFile &file,
                          const ImportOptions &options);

/// Registers `--import-keras`.
void registerFrontendPasses();

} // namespace mlc::frontend
