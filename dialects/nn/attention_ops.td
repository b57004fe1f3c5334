// Attention, which stays whole so that a routine can compute it without storing the scores.

include "dialects/nn/base.td"
include "dialects/nn/interfaces.td"

class NN_AttentionBase<string mnemonic>
    : NN_Op<mnemonic, [Pure, AttrSizedOperandSegments, DeclareOpInterfaceMethods<NN_Composite>]> {
  dag commonArguments = (ins Variadic<NN_FloatTensor>:$inputs, Optional<NN_BoolTensor>:$mask,
                             Optional<NN_BoolTensor>:$kept, Optional<NN_ScalarOf<I32>>:$rows,
                             F32Attr:$scale, DefaultValuedAttr<F32Attr, "1.0">:$gain,
                             UnitAttr:$causal, UnitAttr:$additive);
  string commonFormat = [{
    `(` $inputs `:` type($inputs) `)` (`mask` `(` $mask^ `:` type($mask) `)`)?
    (`kept` `(` $kept^ `:` type($kept) `)`)? (`rows` `(` $rows^ `)`)?
  }];
  let hasVerifier = 1;
}

def NN_AttentionOp : NN_AttentionBase<"attention"> {
  let summary = "`softmax(scale * query key^T) value`, for each row and head";
  let description = [{
    The query, the key and the value are each [rows, steps, heads, depth]. They are the `inputs`, in
    that order, but neighbours may be concatenated along their heads. Each head of the key and the
    value serves as many consecutive heads of the query.

    A score is masked where `mask` is false and, with `causal`, where the key comes after the query.
    It then becomes -1e9 or, with `additive`, has that added. So a query whose keys are all masked
    gets the mean of the values. After the softmax, a weight is multiplied by `gain` where `kept`
    holds and is 0 elsewhere, which is dropout.

    `statistics` is [rows, heads, queries, 2]: the largest score, and the reciprocal of the
    softmax's sum. It serves `nn.attention_grad`, and has no derivative. With `rows`, only that many
    rows count, and all results are 0 in the others.

    Requires one to three inputs that hold the three parts whole, with equal rows; a key as deep as
    the query, with the steps and heads of the value; `kept` to be [rows, heads, queries, keys]; and
    `mask` likewise, except that each of its first three axes may have length 1.
  }];
  let arguments = commonArguments;
  let results = (outs NN_FloatTensor:$output, NN_FloatTensor:$statistics);
  let assemblyFormat = commonFormat # "attr-dict `->` type($output) `,` type($statistics)";
}

def NN_AttentionGradOp : NN_AttentionBase<"attention_grad"> {
  let summary = "The gradients of the inputs of `nn.attention`";
  let description = [{
    Takes that op's operands, attributes and results, and the gradient of its output. Requires their
    shapes, and a result like each input.
  }];
  let arguments = !con(commonArguments, (ins NN_FloatTensor:$output, NN_FloatTensor:$statistics,
                                             NN_FloatTensor:$output_grad));
  let results = (outs Variadic<NN_FloatTensor>:$input_grads);
  let assemblyFormat = commonFormat # [{
    `gave` `(` $output `,` $statistics `:` type($output) `,` type($statistics) `)`
    `given` `(` $output_grad `:` type($output_grad) `)` attr-dict `->` type($input_grads)
  }];
}
