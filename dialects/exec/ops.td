include "dialects/dist/base.td"
include "dialects/exec/base.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Exec_Op<string mnemonic, list<Trait> traits = []> : Op<Exec_Dialect, mnemonic, traits>;

def Exec_Data : AnyTypeOf<[AnyStaticShapeTensor, AnyStaticShapeMemRef]>;

class Exec_WorkOp<string mnemonic, list<Trait> traits = []>
    : Exec_Op<mnemonic, traits # [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let results = (outs Variadic<AnyStaticShapeTensor>:$results);
}

def Exec_LaunchOp : Exec_WorkOp<"launch", [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Runs a generated kernel";
  let description = [{ Requires `kernel` to be one. }];
  let arguments = (ins FlatSymbolRefAttr:$kernel, Variadic<Exec_Data>:$inputs);
  let assemblyFormat = "$kernel `(` $inputs `)` attr-dict `:` functional-type($inputs, results)";
}

def Exec_LibraryOp : Exec_WorkOp<"library"> {
  let summary = "Runs a routine of the target's library";
  let description = [{
    A matrix product or a forward convolution with an `epilogue` takes a bias, one number for each
    column or filter, as its third operand. With
    `filters_first`, a convolution's filter is [filters, spatial..., channels / groups]. `tf32` lets
    either round its factors for the tensor cores. `bf16` lets attention round its factors and its
    results to that type, though its operands stay f32.

    Requires as many operands and results as the routine has, and no option that it lacks.
  }];
  let arguments = (ins AnyAttrOf<[Exec_AttentionAttr, Exec_MatmulAttr, Exec_ConvAttr,
                                  Exec_MergeRowsAttr, Exec_PutRowsAttr, Exec_RecurAttr]>:$routine,
                       Variadic<Exec_Data>:$inputs,
                       DefaultValuedAttr<Exec_Epilogue, "Epilogue::None">:$epilogue,
                       UnitAttr:$filters_first, UnitAttr:$tf32, UnitAttr:$bf16);
  let extraClassDeclaration = [{
    /// Whether the result begins as the first operand.
    bool updatesInPlace() { return llvm::isa<PutRowsAttr>(getRoutine()); }
    /// Whether the first result may take the memory of the first operand.
    bool mayOverwrite() { return llvm::isa<PutRowsAttr, RecurAttr>(getRoutine()); }
    /// Whether it sums products of its first two operands.
    bool multiplies() { return llvm::isa<MatmulAttr, ConvAttr>(getRoutine()); }
  }];
  let assemblyFormat = [{
    $routine (`then` $epilogue^)? (`filters_first` $filters_first^)? (`tf32` $tf32^)?
    (`bf16` $bf16^)? `(` $inputs `)` attr-dict `:` functional-type($inputs, results)
  }];
  let hasVerifier = 1;
}

def Exec_StageOp : Exec_Op<"stage", [Pure, IsolatedFromAbove, HasParent<"::mlir::func::FuncOp">]> {
  let summary = "One loop nest of a kernel that has several";
  let description = [{
    Its body is that of an ordinary kernel. The results of all stages have the same leading axes,
    which the kernel's `exec.tile` cuts into tiles of those lengths. One task, or one block of
    threads, runs all stages on one tile, so a stage may read only that tile of an earlier one's
    results. A result that the kernel does not return exists for one tile at a time.

    Requires the body to take the operands and yield the results, and a tile that fits in each.
  }];
  let arguments = (ins Variadic<AnyStaticShapeTensor>:$inputs);
  let results = (outs Variadic<AnyStaticShapeTensor>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "`(` $inputs `)` attr-dict `:` functional-type($inputs, results) $region";
  let hasRegionVerifier = 1;
}

def Exec_YieldOp : Exec_Op<"yield", [Pure, Terminator, HasParent<"StageOp">]> {
  let summary = "Gives a stage its results";
  let arguments = (ins Variadic<AnyStaticShapeTensor>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}

def Exec_RandomWordOp : Exec_Op<"random_word", [Pure]> {
  let summary = "The 32 bits from which `nn.random` makes one f32";
  let description = [{
    It stays whole until vectors are formed, so that four lanes can share one run of Philox.
  }];
  let arguments = (ins I64:$key, I64:$counter);
  let results = (outs I32:$result);
  let assemblyFormat = "$key `,` $counter attr-dict";
}

def Exec_BufferOp : Exec_Op<"buffer", [Pure]> {
  let summary = "Planned memory";
  let description = [{
    It begins `offset` bytes into its space or, if external, into the caller's buffer `index`. Each
    iteration of the enclosing loops, outermost first, moves it on by `loop_strides` bytes.
    Requires no more strides than loops.
  }];
  let arguments = (ins Exec_Space:$space, DefaultValuedAttr<I64Attr, "0">:$index, I64Attr:$offset,
                       DefaultValuedAttr<DenseI64ArrayAttr, "{}">:$loop_strides);
  let results = (outs AnyStaticShapeMemRef:$result);
  let assemblyFormat = [{
    $space (`index` $index^)? `at` $offset (`step` $loop_strides^)? attr-dict `:` type($result)
  }];
  let hasVerifier = 1;
}

def Exec_CopyOp : Exec_Op<"copy", [AllTypesMatch<["source", "target"]>]> {
  let summary = "Copies one buffer to another that it does not overlap";
  let arguments = (ins Arg<AnyStaticShapeMemRef, "", [MemRead]>:$source,
                       Arg<AnyStaticShapeMemRef, "", [MemWrite]>:$target);
  let assemblyFormat = "$source `to` $target attr-dict `:` type($source)";
}

def Exec_LoopOp : Exec_Op<"loop", [RecursiveMemoryEffects, NoTerminator, SingleBlock,
                                   NoRegionArguments]> {
  let summary = "Runs its body `count` times";
  let arguments = (ins ConfinedAttr<I64Attr, [IntPositive]>:$count);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$count $region attr-dict";
}

def Exec_StartOp : Exec_Op<"start"> {
  let summary = "`dist.start` on buffers";
  let description = [{
    A reduction works in place on one buffer, which holds all its tensors. A gather takes its
    sources, then as many targets. Requires one `exec.wait` in the same block.
  }];
  let arguments = (ins Dist_Collective:$collective, Variadic<AnyStaticShapeMemRef>:$buffers,
                       UnitAttr:$bucket);
  let results = (outs Exec_TokenType:$token);
  let assemblyFormat =
      "$collective (`bucket` $bucket^)? `(` $buffers `)` attr-dict `:` type($buffers)";
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// What this replica contributes.
    mlir::OperandRange getSources() { return getBuffers().drop_back(getBuffers().size() / 2); }
  }];
}

def Exec_WaitOp : Exec_Op<"wait"> {
  let summary = "`dist.wait` on buffers";
  let arguments = (ins Exec_TokenType:$token);
  let assemblyFormat = "$token attr-dict";
}

class Exec_TransferOp<string mnemonic, string text>
    : Exec_Op<mnemonic, [HasParent<"::mlir::func::FuncOp">]> {
  let summary = text;
  let arguments = (ins AnyStaticShapeMemRef:$buffer, UnitAttr:$split);
  let assemblyFormat = "(`split` $split^)? $buffer attr-dict `:` type($buffer)";
}

def Exec_UploadOp : Exec_TransferOp<"upload", "Fills an external buffer with its argument">;
def Exec_DownloadOp : Exec_TransferOp<"download", "Takes a result from its external buffer">;
