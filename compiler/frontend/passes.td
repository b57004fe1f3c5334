include "mlir/Pass/PassBase.td"

def ImportKeras : Pass<"import-keras", "::mlir::ModuleOp"> {
  let summary = "Replaces the module's content with a Keras model's variables and entry functions";
  let description = [{
    Reads a model's JSON, of any generation of Keras. The functions are in `nn`, for one device and
    over a symbolic batch, and the training step asks for its derivatives with `nn.gradient`. Each
    op's location is the name of its layer.
  }];
  let options = [
    Option<"file", "file", "std::string", "", "The model's JSON">,
    Option<"optimizer", "optimizer", "std::string", "", "As in `mlc compile`">,
    Option<"loss", "loss", "std::string", "", "As in `mlc compile`">,
    Option<"metrics", "metrics", "std::string", "", "As in `mlc compile`">,
    Option<"inputShape", "input-shape", "std::string", "", "As in `mlc compile`">
  ];
  let dependentDialects = ["::mlc::nn::NNDialect", "::mlir::func::FuncDialect"];
}
