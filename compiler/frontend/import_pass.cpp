// `mlc-opt --import-keras`
#include "compiler/frontend/frontend.h"
#include "dialects/nn/ops.h"
#include "runtime/support/error.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"

namespace mlc::frontend {

#define GEN_PASS_DECL_IMPORTKERAS
#define GEN_PASS_DEF_IMPORTKERAS
#include "compiler/frontend/passes.h.inc"

namespace {

struct ImportKeras : impl::ImportKerasBase<ImportKeras> {
  using ImportKerasBase::ImportKerasBase;

  void runOnOperation() override {
    auto given = [](const Option<std::string> &option) {
      return option.hasValue() ? std::optional(option.getValue()) : std::nullopt;
    };
    ImportOptions options{
        .optimizer = given(optimizer), .loss = given(loss), .metrics = given(metrics)};
    if (inputShape.hasValue())
      options.inputShapes.push_back(inputShape);
    try {
      ImportedModel imported = importModel(getContext(), loadModelFile(file.getValue()), options);
      getOperation().getBodyRegion().takeBody(imported.module->getBodyRegion());
    } catch (const InputError &error) {
      mlir::emitError(mlir::UnknownLoc::get(&getContext()), error.what());
      signalPassFailure();
    }
  }
};

} // namespace

void registerFrontendPasses() {
  mlir::registerPass([] { return createImportKeras(); });
}

} // namespace mlc::frontend
