#ifndef MLC_DIALECTS_NN_BASE_TD
#define MLC_DIALECTS_NN_BASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def NN_Dialect : Dialect {
  let name = "nn";
  let cppNamespace = "::mlc::nn";
  let summary = "A training job on one device, over a symbolic batch";
  let description = [{
    Layers, losses, metrics, optimizers and initializers are all built from these few ops.

    An axis written `?` is the batch. A tensor has at most one, and ops are defined on its valid
    rows only. Where the batch was merged with the axes after it, the encoding `#nn.per_row<k>`
    says that the axis has `k` entries for each row.

    Nothing broadcasts implicitly, and a scalar is a tensor of rank 0. Numbers are f32; f64
    serves only for sums that would otherwise cancel, and bf16 only for what a library multiplies.
  }];
  let hasCanonicalizer = 1;
  let hasConstantMaterializer = 1;
  let useDefaultAttributePrinterParser = 1;
}

def NN_PerRowAttr : AttrDef<NN_Dialect, "PerRow"> {
  let mnemonic = "per_row";
  let summary = "How many entries the `?` axis has for each row of the batch";
  let parameters = (ins "int64_t":$count);
  let assemblyFormat = "`<` $count `>`";
  let genVerifyDecl = 1;
}

def NN_Predicate : I32EnumAttr<"Predicate", "comparison", [
    I32EnumAttrCase<"Eq", 0, "eq">, I32EnumAttrCase<"Ne", 1, "ne">,
    I32EnumAttrCase<"Lt", 2, "lt">, I32EnumAttrCase<"Le", 3, "le">,
    I32EnumAttrCase<"Gt", 4, "gt">, I32EnumAttrCase<"Ge", 5, "ge">]> {
  let cppNamespace = "::mlc::nn";
}

def NN_Combiner : I32EnumAttr<"Combiner", "reduction", [
    I32EnumAttrCase<"Sum", 0, "sum">, I32EnumAttrCase<"Max", 1, "max">,
    I32EnumAttrCase<"Min", 2, "min">]> {
  let cppNamespace = "::mlc::nn";
}

def NN_CellKind : I32EnumAttr<"CellKind", "recurrent cell", [
    I32EnumAttrCase<"Lstm", 0, "lstm">, I32EnumAttrCase<"Gru", 1, "gru">]> {
  let cppNamespace = "::mlc::nn";
}

class NN_TensorOf<list<Type> elements> : RankedTensorOf<elements,
    [CPred<"::llvm::cast<::mlir::ShapedType>($_self).getNumDynamicDims() <= 1">],
    "tensor with at most one batch axis,">;

def NN_Tensor : NN_TensorOf<[F32, F64, BF16, I64, I32, I1]>;
def NN_NumberTensor : NN_TensorOf<[F32, F64, I64, I32]>;
def NN_FloatTensor : NN_TensorOf<[F32]>;
def NN_BoolTensor : NN_TensorOf<[I1]>;
def NN_I32Tensor : NN_TensorOf<[I32]>;
def NN_I64Tensor : NN_TensorOf<[I64]>;

class NN_ScalarOf<Type element> : 0DTensorOf<[element]>,
    BuildableType<"::mlir::RankedTensorType::get({}, " # element.builderCall # ")">;

// Operands and result have exactly one shape, and each element depends on its own place alone.
def NN_Pointwise : NativeOpTrait<"Pointwise"> {
  let cppNamespace = "::mlc::nn";
}

class NN_Op<string mnemonic, list<Trait> traits = []> : Op<NN_Dialect, mnemonic, traits>;

#endif
