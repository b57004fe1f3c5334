// Ops that slide a window over images. Images are [batch, spatial..., channels], with one to
// three spatial axes, and each attribute has an entry for each of those.

include "dialects/nn/base.td"

class NN_WindowOp<string mnemonic> : NN_Op<mnemonic, [Pure]> {
  dag window = (ins DenseI64ArrayAttr:$strides, DenseI64ArrayAttr:$pad_low,
                    DenseI64ArrayAttr:$pad_high);
  string windowFormat = [{
    `strides` $strides `pad` $pad_low $pad_high attr-dict `:` functional-type(operands, results)
  }];
  let hasVerifier = 1;
}

class NN_ConvolutionOp<string mnemonic, dag tensors> : NN_WindowOp<mnemonic> {
  let arguments = !con(tensors, (ins DenseI64ArrayAttr:$dilations), window);
  let results = (outs NN_FloatTensor:$result);
  let assemblyFormat = "operands `dilations` $dilations" # windowFormat;
  let extraClassDeclaration = [{ Convolution getConvolution(); }];
}

def NN_ConvOp : NN_ConvolutionOp<"conv", (ins NN_FloatTensor:$input, NN_FloatTensor:$filter)> {
  let summary = "Convolution, as Keras means it";
  let description = [{
    `result[n, p, f] = sum over k, c of input[n, p * strides + k * dilations - pad_low, g + c] *
    filter[k, c, f]`, where `g` is the first channel of the group of `f`, and padding is zero.

    The filter is [spatial..., channels / groups, filters]. Requires the groups to divide both
    channels and filters, and the result to have a place for every window that fits.
  }];
  let hasCanonicalizeMethod = 1;
}

def NN_ConvInputGradOp : NN_ConvolutionOp<"conv_input_grad",
    (ins NN_FloatTensor:$output, NN_FloatTensor:$filter)> {
  let summary = "The transpose of `nn.conv` in its input";
  let description = [{ Requires the shapes of that convolution. }];
}

def NN_ConvFilterGradOp : NN_ConvolutionOp<"conv_filter_grad",
    (ins NN_FloatTensor:$input, NN_FloatTensor:$output)> {
  let summary = "The transpose of `nn.conv` in its filter, which sums over the batch";
  let description = [{ Requires the shapes of that convolution. }];
}

class NN_PoolingOp<string mnemonic, dag tensors> : NN_WindowOp<mnemonic> {
  let arguments = !con(tensors, (ins DenseI64ArrayAttr:$size), window);
  let assemblyFormat = "operands `size` $size" # windowFormat;
}

def NN_SumPoolOp : NN_PoolingOp<"sum_pool", (ins NN_FloatTensor:$input)> {
  let summary = "The sum of each window";
  let description = [{
    Padding adds nothing. Requires less padding than a window, and the result to have a place for
    every window that fits.
  }];
  let results = (outs NN_FloatTensor:$result);
}

def NN_MaxPoolOp : NN_PoolingOp<"max_pool", (ins NN_FloatTensor:$input)> {
  let summary = "The largest element of each window, and where it stood";
  let description = [{
    A position counts through the window in row-major order; of equal elements the first wins.
    Padding is minus infinity. Requires the shapes of `nn.sum_pool`.
  }];
  let results = (outs NN_FloatTensor:$result, NN_I32Tensor:$positions);
}

def NN_UnpoolOp : NN_PoolingOp<"unpool",
    (ins NN_FloatTensor:$pooled, Optional<NN_I32Tensor>:$positions)> {
  let summary = "The transpose of pooling";
  let description = [{
    Adds each element of `pooled` to its whole window or, given `positions`, to that one place in
    it. Requires the shapes of that pooling.
  }];
  let results = (outs NN_FloatTensor:$result);
}

def NN_TapOp : NN_Op<"tap", [Pure]> {
  let summary = "What one place of a sliding window sees";
  let description = [{
    `result[n, p, c] = input[n, (p * strides + offsets) / divisors, c]`, and zero where that is no
    whole number or lies outside the input. Exchanging strides and divisors, and negating the
    offsets, gives the transpose. Only appears after replication.

    Requires positive strides and divisors, and the result to keep the batch and the channels.
  }];
  let arguments = (ins NN_FloatTensor:$input, DenseI64ArrayAttr:$strides,
                       DenseI64ArrayAttr:$offsets, DenseI64ArrayAttr:$divisors);
  let results = (outs NN_FloatTensor:$result);
  let assemblyFormat = [{
    $input `times` $strides `plus` $offsets `over` $divisors attr-dict `:` type($input) `->`
    type($result)
  }];
  let hasVerifier = 1;
}
