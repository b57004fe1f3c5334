// Ops that address values by index. A table is [entries, width] and has no batch axis. An
// id outside it touches nothing: it reads zeros, and what it would write is dropped.

include "dialects/nn/base.td"

def NN_Table : AllOfType<[2DTensorOf<[F32]>, AnyStaticShapeTensor], "table of f32",
                         "::mlir::RankedTensorType">;

class NN_TableOp<string mnemonic, list<Trait> traits = []> : NN_Op<mnemonic, traits # [Pure]> {
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
}

def NN_GatherOp : NN_TableOp<"gather"> {
  let summary = "`result[i..., w] = table[ids[i...], w]`";
  let description = [{ Requires the result to have the axes of `ids`, then the table's width. }];
  let arguments = (ins NN_Table:$table, NN_I32Tensor:$ids);
  let results = (outs NN_FloatTensor:$result);
}

def NN_ScatterAddOp : NN_TableOp<"scatter_add"> {
  let summary = "The transpose of `nn.gather`: a table of zeros, with each row added at its id";
  let description = [{
    An embedding's gradient. It means the dense table, but the table need never exist: see
    `--sparsify`. Requires the shapes of that gather.
  }];
  let arguments = (ins NN_I32Tensor:$ids, NN_FloatTensor:$rows);
  let results = (outs NN_Table:$result);
  let hasCanonicalizer = 1;
}

def NN_MergeRowsOp : NN_TableOp<"merge_rows",
    [AllTypesMatch<["ids", "unique_ids"]>, AllTypesMatch<["rows", "sums"]>]> {
  let summary = "Sums the rows that have the same id";
  let description = [{
    An id in `[0, entries)` stays where it first stood, with the sum of its rows. Every other place
    gets the id -1 and zeros. Requires a vector of ids and a row for each.
  }];
  let arguments = (ins NN_I32Tensor:$ids, NN_Table:$rows, I64Attr:$entries);
  let results = (outs NN_I32Tensor:$unique_ids, NN_Table:$sums);
  let assemblyFormat = "operands `below` $entries attr-dict `:` type($ids) `,` type($rows)";
}

def NN_PutRowsOp : NN_TableOp<"put_rows", [AllTypesMatch<["table", "result"]>]> {
  let summary = "The table, with the rows at `ids` replaced";
  let description = [{ Requires a vector of distinct ids, and a row of the table's width for each. }];
  let arguments = (ins NN_Table:$table, NN_I32Tensor:$ids, NN_Table:$rows);
  let results = (outs NN_Table:$result);
}

def NN_TakeOp : NN_Op<"take", [Pure, AllElementTypesMatch<["input", "result"]>]> {
  let summary = "`result[i..., j, k...] = input[i..., indices[i..., j], k...]`";
  let description = [{
    Each row of a batch picks its own elements, as a warped image does. An index outside the axis
    reads zeros. Requires `indices` to have the input's axes before the one that it indexes, and
    then one more; that axis must not be the batch.
  }];
  let arguments = (ins NN_FloatTensor:$input, NN_I32Tensor:$indices);
  let results = (outs NN_FloatTensor:$result);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
}
