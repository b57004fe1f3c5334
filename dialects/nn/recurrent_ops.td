// Recurrent layers, which stay whole so that one routine can run all their steps.

include "dialects/nn/base.td"
include "dialects/nn/interfaces.td"

class NN_RecurrentOp<string mnemonic>
    : NN_Op<mnemonic, [Pure, DeclareOpInterfaceMethods<NN_Composite>]> {
  let assemblyFormat = [{
    $cell (`reverse` $reverse^)? `(` operands `)` attr-dict `:` functional-type(operands, results)
  }];
  let hasVerifier = 1;
}

def NN_RecurOp : NN_RecurrentOp<"recur"> {
  let summary = "Runs the cell of an LSTM or a GRU over a sequence";
  let description = [{
    Step `t` of a row takes `x = projected[row, t]` and `s = h * kernel + bias`, in which the gates
    lie side by side. `h` is the first state. An LSTM has four gates and a second state, `c`:

        i, f, o = sigmoid(x + s)    g = tanh(x + s)    in the order i, f, g, o
        c = f * c + i * g           h = o * tanh(c)

    A GRU has three gates:

        z, r = sigmoid(x + s)       n = tanh(x + r * s)
        h = z * h + (1 - z) * n

    Where `mask` is false, the step keeps the states. `outputs[row, t]` is `h` after step `t`, and
    `reverse` runs `t` downwards.

    `gates` and `memory` serve `nn.recur_grad`. They have no derivative, and may hold anything at a
    masked step. `memory` is the last state before the step; a GRU's goes on with the `s` of `n`.

    Requires `projected` and `gates` to be [rows, steps, gates * units], `kernel`
    [units, gates * units], `bias` [gates * units], `mask` [rows, steps], each of the cell's states
    [rows, units], `outputs` [rows, steps, units], and `memory` likewise or, of a GRU, twice as wide.
  }];
  let arguments = (ins NN_CellKind:$cell, UnitAttr:$reverse, NN_FloatTensor:$projected,
                       NN_FloatTensor:$kernel, NN_FloatTensor:$bias, NN_BoolTensor:$mask,
                       Variadic<NN_FloatTensor>:$states);
  let results = (outs NN_FloatTensor:$gates, NN_FloatTensor:$memory, NN_FloatTensor:$outputs,
                      Variadic<NN_FloatTensor>:$last_states);
}

def NN_RecurGradOp : NN_RecurrentOp<"recur_grad"> {
  let summary = "Carries gradients back through the steps of `nn.recur`";
  let description = [{
    Takes that op's attributes, kernel and mask, what it saved, and the gradients of its other
    results. Gives the gradient of `projected`, each row's share of that of `bias`, and those of the
    first states. For a GRU the gradient of `s` follows; an LSTM's is that of `projected`. Both are 0
    at a masked step. The kernel's gradient is left to one product over all steps.

    Requires the shapes that these have in `nn.recur`, and `bias_grads` to be [rows, gates * units].
  }];
  let arguments = (ins NN_CellKind:$cell, UnitAttr:$reverse, NN_FloatTensor:$gates,
                       NN_FloatTensor:$kernel, NN_FloatTensor:$memory, NN_BoolTensor:$mask,
                       NN_FloatTensor:$outputs_grad, Variadic<NN_FloatTensor>:$last_state_grads);
  let results = (outs NN_FloatTensor:$projected_grad, NN_FloatTensor:$bias_grads,
                      Variadic<NN_FloatTensor>:$other_grads);
  let extraClassDeclaration = [{
    auto getStateGrads() { return getOtherGrads().take_front(getLastStateGrads().size()); }
    /// The gradient of `s`.
    mlir::Value getSumsGrad() {
      return getCell() == CellKind::Gru ? getOtherGrads().back() : mlir::Value(getProjectedGrad());
    }
  }];
}
