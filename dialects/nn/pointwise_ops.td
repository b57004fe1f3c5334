// Ops that work on each element alone.

include "dialects/nn/base.td"

class NN_PointwiseOp<string mnemonic, string text, list<Trait> traits>
    : NN_Op<mnemonic, traits # [Pure, NN_Pointwise]> {
  let summary = text;
}

class NN_UnaryOp<string mnemonic, string text, Type type = NN_FloatTensor>
    : NN_PointwiseOp<mnemonic, text, [AllTypesMatch<["input", "result"]>]> {
  let arguments = (ins type:$input);
  let results = (outs type:$result);
  let assemblyFormat = "$input attr-dict `:` type($input)";
}

class NN_BinaryOp<string mnemonic, string text, Type type, list<Trait> traits = []>
    : NN_PointwiseOp<mnemonic, text, traits # [AllTypesMatch<["lhs", "rhs", "result"]>]> {
  let arguments = (ins type:$lhs, type:$rhs);
  let results = (outs type:$result);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` type($lhs)";
}

let hasFolder = 1 in {
def NN_AddOp : NN_BinaryOp<"add", "`lhs + rhs`", NN_NumberTensor, [Commutative]>;
def NN_SubOp : NN_BinaryOp<"sub", "`lhs - rhs`", NN_NumberTensor>;
def NN_MulOp : NN_BinaryOp<"mul", "`lhs * rhs`", NN_NumberTensor, [Commutative]>;
def NN_DivOp : NN_BinaryOp<"div", "`lhs / rhs`", NN_TensorOf<[F32, F64]>>;
def NN_NegOp : NN_UnaryOp<"neg", "`-input`", NN_TensorOf<[F32, F64]>>;
}
def NN_MaxOp : NN_BinaryOp<"max", "The larger operand, or NaN if either is", NN_NumberTensor>;
def NN_MinOp : NN_BinaryOp<"min", "The smaller operand, or NaN if either is", NN_NumberTensor>;
def NN_PowOp : NN_BinaryOp<"pow", "`lhs` to the power of `rhs`", NN_FloatTensor>;
def NN_AndOp : NN_BinaryOp<"and", "Whether both are true", NN_BoolTensor>;
def NN_OrOp : NN_BinaryOp<"or", "Whether either is true", NN_BoolTensor>;

def NN_AbsOp : NN_UnaryOp<"abs", "The absolute value">;
def NN_FloorOp : NN_UnaryOp<"floor", "The largest whole number that is not above `input`">;
def NN_SqrtOp : NN_UnaryOp<"sqrt", "The square root">;
def NN_RsqrtOp : NN_UnaryOp<"rsqrt", "`1 / sqrt(input)`">;
def NN_ExpOp : NN_UnaryOp<"exp", "The exponential">;
def NN_Expm1Op : NN_UnaryOp<"expm1", "`exp(input) - 1`, accurate near 0">;
def NN_LogOp : NN_UnaryOp<"log", "The natural logarithm">;
def NN_Log1pOp : NN_UnaryOp<"log1p", "`log(1 + input)`, accurate near 0">;
def NN_SinOp : NN_UnaryOp<"sin", "The sine">;
def NN_CosOp : NN_UnaryOp<"cos", "The cosine">;
def NN_TanhOp : NN_UnaryOp<"tanh", "The hyperbolic tangent">;
def NN_ErfOp : NN_UnaryOp<"erf", "The error function">;
def NN_SigmoidOp : NN_UnaryOp<"sigmoid", "`1 / (1 + exp(-input))`">;
def NN_ReluOp : NN_UnaryOp<"relu", "`max(input, 0)`, whose derivative needs only its result">;

def NN_StopGradientOp : NN_UnaryOp<"stop_gradient", "`input`, as a constant to differentiation">;

def NN_CompareOp : NN_PointwiseOp<"compare", "Compares; with a NaN, only `ne` holds", [
    AllTypesMatch<["lhs", "rhs"]>,
    TypesMatchWith<"result is i1", "lhs", "result", "::mlc::nn::booleanType($_self)">]> {
  let arguments = (ins NN_Predicate:$predicate, NN_NumberTensor:$lhs, NN_NumberTensor:$rhs);
  let results = (outs NN_BoolTensor:$result);
  let assemblyFormat = "$predicate $lhs `,` $rhs attr-dict `:` type($lhs)";
}

def NN_SelectOp : NN_PointwiseOp<"select", "`condition ? on_true : on_false`", [
    AllTypesMatch<["on_true", "on_false", "result"]>,
    TypesMatchWith<"condition is i1", "on_true", "condition", "::mlc::nn::booleanType($_self)">]> {
  let description = [{ The operand that is not chosen has no effect, even if it is NaN. }];
  let arguments = (ins NN_BoolTensor:$condition, NN_Tensor:$on_true, NN_Tensor:$on_false);
  let results = (outs NN_Tensor:$result);
  let assemblyFormat = "$condition `,` $on_true `,` $on_false attr-dict `:` type($on_true)";
  let hasFolder = 1;
}

def NN_CastOp : NN_PointwiseOp<"cast", "Converts to another element type", []> {
  let description = [{
    A float is rounded towards zero and saturates; NaN gives 0. To i1, it tests for non-zero.
  }];
  let arguments = (ins NN_Tensor:$input);
  let results = (outs NN_Tensor:$result);
  let assemblyFormat = "$input attr-dict `:` type($input) `->` type($result)";
  let hasFolder = 1;
}

def NN_RandomOp : NN_PointwiseOp<"random", "Counter-based random numbers",
                                 [AllTypesMatch<["key", "counter"]>]> {
  let description = [{
    Runs Philox4x32-10 with `key` as its key, and a number as the two low words of its counter.
    An i64 result is the first two words of the output for `counter`, and serves as a further key.
    An f32 result is the top 24 bits of word `counter % 4` of the output for `counter / 4`, both
    unsigned, scaled to [0, 1).
  }];
  let arguments = (ins NN_I64Tensor:$key, NN_I64Tensor:$counter);
  let results = (outs NN_TensorOf<[F32, I64]>:$result);
  let assemblyFormat = "$key `,` $counter attr-dict `:` type($key) `->` type($result)";
}
