include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def Exec_Dialect : Dialect {
  let name = "exec";
  let cppNamespace = "::mlc::exec";
  let summary = "The static schedule of a function: what runs, in which order, on which memory";
  let description = [{
    Work first appears on tensors, with results. `--plan-memory` gives each tensor a place; the
    same ops then take the buffers for their results as further operands, and return nothing.

    A kernel is a private function with the attribute `exec.kernel`. An argument or result marked
    `exec.aligned` is touched only at the element that the kernel is at, so any two such of equal
    size may share memory.

    A combined kernel only launches other kernels, its *parts*, which all run at once. There
    `exec.aligned` holds the number of a part, and only buffers of the same part may share memory.
    In a kernel that is made of `exec.stage`s, it likewise holds the number of a stage.
  }];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
}

class Exec_Enum<string name, string summary, list<I32EnumAttrCase> cases>
    : I32EnumAttr<name, summary, cases> {
  let cppNamespace = "::mlc::exec";
}

def Exec_Space : Exec_Enum<"Space", "memory space", [
  I32EnumAttrCase<"Arena", 0, "arena">, I32EnumAttrCase<"State", 1, "state">,
  I32EnumAttrCase<"Constants", 2, "constants">, I32EnumAttrCase<"External", 3, "external">,
  I32EnumAttrCase<"Replica", 4, "replica">]>;

def Exec_ConvPass : Exec_Enum<"ConvPass", "pass of a convolution", [
  I32EnumAttrCase<"Forward", 0, "forward">, I32EnumAttrCase<"InputGrad", 1, "input_grad">,
  I32EnumAttrCase<"FilterGrad", 2, "filter_grad">]>;

def Exec_Epilogue : Exec_Enum<"Epilogue", "epilogue of a product", [
  I32EnumAttrCase<"None", 0, "none">, I32EnumAttrCase<"Bias", 1, "bias">,
  I32EnumAttrCase<"BiasRelu", 2, "bias_relu">]>;

def Exec_Cell : Exec_Enum<"Cell", "recurrent cell", [
  I32EnumAttrCase<"Lstm", 0, "lstm">, I32EnumAttrCase<"Gru", 1, "gru">]>;

def Exec_RecurPass : Exec_Enum<"RecurPass", "pass of a recurrent layer", [
  I32EnumAttrCase<"Forward", 0, "forward">, I32EnumAttrCase<"Saving", 1, "saving">,
  I32EnumAttrCase<"Grad", 2, "grad">]>;

def Exec_Integers : ArrayRefParameter<"int64_t">;

def Exec_MatmulAttr : AttrDef<Exec_Dialect, "Matmul"> {
  let mnemonic = "matmul";
  let summary = "`result[b, m, n] = sum over k of lhs[b, m, k] * rhs[b, k, n]`";
  let description = [{ Each tensor is given by the strides of those three indices, in elements. }];
  let parameters = (ins "int64_t":$b, "int64_t":$m, "int64_t":$n, "int64_t":$k, Exec_Integers:$lhs,
                        Exec_Integers:$rhs, Exec_Integers:$result);
  let assemblyFormat = [{
    `<` `b` $b `m` $m `n` $n `k` $k `lhs` ` ` `[` $lhs `]` `rhs` ` ` `[` $rhs `]`
    `result` ` ` `[` $result `]` `>`
  }];
}

def Exec_ConvAttr : AttrDef<Exec_Dialect, "Conv"> {
  let mnemonic = "conv";
  let summary = "One of the three convolution ops of `nn`, with that op's operands and layouts";
  let parameters = (ins EnumParameter<Exec_ConvPass>:$pass, Exec_Integers:$strides,
                        Exec_Integers:$dilations, Exec_Integers:$padLow, Exec_Integers:$padHigh);
  let assemblyFormat = [{
    `<` $pass `strides` ` ` `[` $strides `]` `dilations` ` ` `[` $dilations `]`
    `pad` ` ` `[` $padLow `]` ` ` `[` $padHigh `]` `>`
  }];
}

def Exec_AttentionAttr : AttrDef<Exec_Dialect, "Attention"> {
  let mnemonic = "attention";
  let summary = "`nn.attention` or, with `gradient`, `nn.attention_grad`";
  let description = [{
    The operands are that many `inputs`, the count of valid rows, the mask if `masks`, `kept` if
    there is a `gain`, and then the gradient's three more. `heads` are the query's.
  }];
  let parameters = (ins "int64_t":$inputs, "int64_t":$heads, "::mlir::FloatAttr":$scale,
                        OptionalParameter<"::mlir::FloatAttr">:$gain,
                        DefaultValuedParameter<"bool", "false">:$masks,
                        DefaultValuedParameter<"bool", "false">:$causal,
                        DefaultValuedParameter<"bool", "false">:$additive,
                        DefaultValuedParameter<"bool", "false">:$gradient);
  let assemblyFormat = "`<` struct(params) `>`";
  let extraClassDeclaration = [{
    unsigned getNumOperands() const {
      return getInputs() + 1 + getMasks() + (getGain() ? 1 : 0) + (getGradient() ? 3 : 0);
    }
    unsigned getNumResults() const { return getGradient() ? getInputs() : 2; }
  }];
}

def Exec_MergeRowsAttr : AttrDef<Exec_Dialect, "MergeRows"> {
  let mnemonic = "merge_rows";
  let summary = "`nn.merge_rows`";
  let parameters = (ins "int64_t":$entries);
  let assemblyFormat = "`<` `below` $entries `>`";
}

def Exec_PutRowsAttr : AttrDef<Exec_Dialect, "PutRows"> {
  let mnemonic = "put_rows";
  let summary = "`nn.put_rows`";
  let description = [{
    It updates its first operand. On buffers that operand is gone, and the result's buffer holds it.
  }];
}

def Exec_RecurAttr : AttrDef<Exec_Dialect, "Recur"> {
  let mnemonic = "recur";
  let summary = "`nn.recur` or `nn.recur_grad`, with that op's operands and results";
  let description = [{
    The pass `forward` lacks the results `gates` and `memory`, which `saving` has. The first result
    may overwrite the first operand.
  }];
  let parameters = (ins EnumParameter<Exec_Cell>:$cell, EnumParameter<Exec_RecurPass>:$pass,
                        DefaultValuedParameter<"bool", "false">:$reverse);
  let assemblyFormat = "`<` struct(params) `>`";
  let extraClassDeclaration = [{
    unsigned getNumStates() const { return getCell() == Cell::Lstm ? 2 : 1; }
    unsigned getNumOperands() const {
      return (getPass() == RecurPass::Grad ? 5 : 4) + getNumStates();
    }
    unsigned getNumResults() const {
      if (getPass() == RecurPass::Grad)
        return 4;
      return (getPass() == RecurPass::Saving ? 3 : 1) + getNumStates();
    }
  }];
}

def Exec_TokenType : TypeDef<Exec_Dialect, "Token"> {
  let mnemonic = "token";
  let summary = "A collective that has been started";
}
