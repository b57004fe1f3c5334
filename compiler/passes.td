// Every pass but the front end's, in the order of pipeline.cpp.

include "mlir/Pass/PassBase.td"

class FunctionPass<string name> : Pass<name, "::mlir::func::FuncOp">;
class ModulePass<string name> : Pass<name, "::mlir::ModuleOp">;

def LocalizeMoments : FunctionPass<"localize-moments"> {
  let summary = "Makes batch normalization use the statistics of each replica's own rows";
  let description = [{
    For `--local-batch-norm`; runs before differentiation. Where `nn.normalize` takes the
    `nn.moments` of its own input over the batch, the statistics get a batch axis, and each row gets
    those of its replica. They are then split values like any other. Their other users, the moving
    statistics, get their average over all rows.
  }];
  let dependentDialects = ["::mlc::dist::DistDialect"];
}

def MergeProducts : FunctionPass<"merge-products"> {
  let summary = "Makes one einsum of those that project the same tensor for an attention";
  let description = [{
    Runs before differentiation, so the backward products are merged too. The weights are
    concatenated, and so are the biases. `nn.attention` reads its parts of the one result in place,
    and its gradient writes them in place. Products stay apart if copying their weights would cost
    more than is saved, which is when they have few rows, or if a result has another user.
  }];
  let options = [Option<"rows", "rows", "int64_t", "32", "The rows of one replica in a full batch">];
}

def Differentiate : FunctionPass<"differentiate"> {
  let summary = "Replaces each `nn.gradient` with the ops that compute it";
  let description = [{
    Walks back from the loss, and asks each op on a path from a source for its operands' gradients,
    through the `Differentiable` interface. An op on such a path that has no rule is an error.
    Nothing is built for values that no source reaches, and a source that does not reach the loss
    gets zeros.
  }];
}

def Decompose : FunctionPass<"decompose"> {
  let summary = "Replaces composite ops with primitives";
  let description = [{
    Runs after differentiation, which has better rules for the composites. By then
    `nn.stop_gradient` has no meaning, so it is removed too. Attention stays whole, for
    `--call-attention`, and so do recurrences, for `--call-libraries`.
  }];
}

def DecomposeRecurrences : FunctionPass<"decompose-recurrences"> {
  let summary = "Replaces `nn.recur` and `nn.recur_grad` with scans";
  let description = [{
    `--decompose` leaves those two whole, for `--call-libraries`. This pass serves a back end that
    lacks their routines, and the tests that hold the routines against it.
  }];
}

def HoistLoopSums : FunctionPass<"hoist-loop-sums"> {
  let summary = "Turns the products that a scan adds up into one product after it";
  let description = [{
    The gradient of a weight that every step uses is a carry, to which each step adds an einsum or a
    convolution's filter gradient. The scan stacks their factors instead, and one large op sums over
    the steps too. Other terms stay in the loop, and so does a carry that anything else reads.
  }];
}

def Replicate : FunctionPass<"replicate"> {
  let summary = "Turns a function into one that several replicas run together";
  let description = [{
    Expects what `--decompose` leaves, over a symbolic batch. Infers the kind of each value, and
    puts a `dist.all_reduce` straight after each op whose result is partial, so the function is
    right, if wasteful, from here on. An `nn.scatter_add` over the batch gathers its ids and rows
    instead, where they are smaller than the table. An op without a rule is an error that names its
    layer.
  }];
  let options = [
    Option<"replicas", "replicas", "int64_t", "2", "How many replicas">,
    Option<"rows", "rows", "int64_t", "16", "The rows of one replica in a full batch">
  ];
  let dependentDialects = ["::mlc::dist::DistDialect"];
}

def DelayAllReduces : FunctionPass<"delay-all-reduces"> {
  let summary = "Moves all-reduces past linear ops, wherever that saves one";
  let description = [{
    Two sums that are only added, however they are scaled or reshaped on the way, are reduced once.
    A sum that a loop accumulates or stacks stays partial until the loop ends. No all-reduce moves
    without such a gain, and none onto a larger tensor.
  }];
  let dependentDialects = ["::mlc::dist::DistDialect"];
}

def BucketCollectives : ModulePass<"bucket-collectives"> {
  let summary = "Packs collectives together, starts them early and waits for them late";
  let description = [{
    A collective that the rest of the batch's work needs, such as batch statistics, is started and
    awaited just before that work, with all others like it that are ready. The rest fill buckets in
    the order in which they are computed, the counts of metrics joining the last. A bucket starts
    once it is complete; its wait, and the updates that need it, move to the end of the block.
  }];
  let options = [Option<"bucketBytes", "bucket-bytes", "int64_t", "25 << 20",
                        "What a bucket holds at most, unless a single tensor is larger">];
  let dependentDialects = ["::mlc::dist::DistDialect"];
}

def Place : FunctionPass<"place"> {
  let summary = "Puts a function's work on the devices, and inserts the transfers";
  let description = [{
    Arguments and results stay on the host: a batch is split on its way up and joined on its way
    down, and all else is mirrored. A function that neither sees a batch nor assigns a variable
    runs on the first replica alone. Expects the batch on the first axis of arguments and results.
  }];
  let dependentDialects = ["::mlc::dist::DistDialect"];
}

def VerifyReplication : FunctionPass<"verify-replication"> {
  let summary = "Proves that replicas cannot drift apart";
  let description = [{
    Infers every value's kind, and fails unless each op accepts its operands' kinds, each loop keeps
    those of its carries, and only mirrored values are assigned to variables. Expects a symbolic
    batch. Functions that were not replicated are left alone.
  }];
  let options = [Option<"annotate", "annotate", "bool", "false",
                        "Writes the kind of its results on each op, as `kind`">];
}

def PoolMasks : FunctionPass<"pool-masks"> {
  let summary = "Applies an activation's mask to the gradient before it is unpooled";
  let description = [{
    Max pooling sends a gradient only to places that held the pooled value. So a mask that compares
    the pooling's input with a constant may compare its result instead, which is smaller, and the
    input need not be kept for the backward pass.
  }];
}

def PadBatch : FunctionPass<"pad-batch"> {
  let summary = "Makes shapes static, and masks the rows that a short batch leaves empty";
  let description = [{
    Every `?` becomes `rows`, and a function that takes or returns a batch gets the number of valid
    rows as its last argument. Each op that combines rows has its identity selected into the invalid
    ones of every operand, so they may hold anything, NaN included. Other ops are left to compute
    on them. A product's factor is spared if the other has zeros, and it is itself the result of
    dense layers on zeros, and so finite.

    In a replicated function, row `i` of replica `r` is row `r * rows + i` of the global batch. That
    is the only difference between replicas, and this pass spells it out with `dist.replica`.
  }];
  let options = [Option<"rows", "rows", "int64_t", "32", "The rows of one replica in a full batch">];
  let dependentDialects = ["::mlc::dist::DistDialect"];
}

def Sparsify : FunctionPass<"sparsify"> {
  let summary = "Lowers `nn.scatter_add`, touching only the rows that it names where that is enough";
  let description = [{
    Expects static shapes. Follows the table that a scatter makes through element-wise ops to the
    variables that it updates. If a row of zeros provably leaves those variables as they are, as
    under plain SGD or Adagrad, and the table has over three times as many entries as there are
    ids, the same ops run on the merged rows alone. Otherwise each entry of the table looks its
    merged row up, so that the table need not be stored. A large gradient of `nn.take` becomes such
    a scatter first.
  }];
}

def CallAttention : FunctionPass<"call-attention"> {
  let summary = "Hands attention and its gradient to the library, or else decomposes them";
  let description = [{
    Expects static shapes. The routines work on tiles of scores, so they gain nothing where there are
    only a few queries or keys.
  }];
  let options = [Option<"minSteps", "min-steps", "int64_t", "8",
                        "The fewest queries, and keys, for which the routines are called">,
                 Option<"maxDepth", "max-depth", "int64_t", "1 << 10",
                        "The deepest head that the routines take">,
                 Option<"maxPlainDepth", "max-plain-depth", "int64_t", "0",
                        "A higher limit, for ops without dropout or an additive mask">];
  let dependentDialects = ["::mlc::exec::ExecDialect"];
}

def ExpandDepthwise : FunctionPass<"expand-depthwise"> {
  let summary = "Prepares convolutions whose filters each see one channel for fusion";
  let description = [{
    Expects static shapes. A depth multiplier becomes a repetition of the input's channels, and a
    filter's gradient becomes one sum for each `nn.tap` of the window. Where the input's gradient
    is computed too, those sums run over the input, so that both can share a kernel.
    Convolutions with large windows are left to the library.
  }];
}

def CallLibraries : FunctionPass<"call-libraries"> {
  let summary = "Hands convolutions, large einsums, recurrent layers and work on rows to a library";
  let description = [{
    Expects static shapes. An einsum becomes a strided, batched matrix product, with transposes
    only where its axes cannot be read as one. Small einsums are left to become kernels, because
    calling a library would cost more than they do. So are the convolutions that
    `--expand-depthwise` prepared, because they fuse.
  }];
  let options = [Option<"minProducts", "min-products", "int64_t", "1 << 19",
                        "The fewest multiplications for which an einsum goes to the library">,
                 Option<"vectors", "vectors", "bool", "true",
                        "Whether it does so even if a factor or the result is a vector">];
  let dependentDialects = ["::mlc::exec::ExecDialect"];
}

def LayOutFilters : ModulePass<"lay-out-filters"> {
  let summary = "Moves the filters' axis of every convolution's filter to the front, as cuDNN needs";
  let description = [{
    Expects library calls. The layout spreads from each of them through element-wise ops, reshapes,
    reductions among replicas and variables, so that weights, gradients and optimizer slots are all
    kept in it. Any other op gets Keras's layout through a transpose; so do `@save` and `@restore`.
    Leaves pairs of transposes for `--canonicalize` to remove.
  }];
}

def FuseEpilogues : FunctionPass<"fuse-epilogues"> {
  let summary = "Lets a library's matrix product add the bias, and apply the ReLU, that follow it";
  let description = [{
    A value that anything else needs, such as the product before its bias, ends the epilogue.
    Batched products are left alone.
  }];
  let options = [Option<"convolutions", "convolutions", "bool", "false",
                        "Does the same for convolutions">];
}

def LowerPrecision : FunctionPass<"lower-precision"> {
  let summary = "Lets the library's products and convolutions use tensor cores";
  let description = [{
    Marks them `tf32` or, with `bf16`, gives them factors in that type, each converted where it is
    defined. A convolution then also returns bf16, which its users convert back. Sums, variables and
    all that kernels compute stay in f32. Attention is only marked `bf16`, because its routine is
    chosen when the program starts, and may need f32.
  }];
  let options = [Option<"bf16", "bf16", "bool", "false", "Uses bfloat16 rather than TF32">];
}

def SplitReductions : FunctionPass<"split-reductions"> {
  let summary = "Splits a long reduction into many short ones, and one over their results";
  let description = [{
    Expects static shapes. The short reductions can run in parallel and stay in cache, and the sum
    of sums rounds less. Because the split is made here, the order of additions never depends on
    the number of threads. A sum along an axis whose length has no fitting divisor is first padded
    with zeros. A mask that only depends on axes which the first stage keeps moves to the second.
  }];
  let options = [Option<"gpu", "gpu", "bool", "false",
                        "Sizes the parts for a GPU's blocks rather than for a core's cache">];
}

def BalanceConcats : FunctionPass<"balance-concats"> {
  let summary = "Rebuilds wide or chained concatenations as shallow trees";
  let description = [{
    A kernel looks at every part of a concatenation for each element, and a chain copies its first
    part once for each link, so either would cost the square of the number of parts. Afterwards no
    concatenation has more than four.
  }];
}

def RecomputeMasks : FunctionPass<"recompute-masks"> {
  let summary = "Lets both backward passes of a normalization apply its activation's mask";
  let description = [{
    Both read the normalization's input anyway. Where the mask follows from that input alone, and
    the gradient lies in memory, each gets a copy of the masking, so that neither the activation
    is read nor the masked gradient stored. Must follow the last `--cse`.
  }];
}

def Fuse : ModulePass<"fuse"> {
  let summary = "Groups ops into kernels";
  let description = [{
    Expects static shapes and no composites. Decides which values are stored and which are
    computed again where they are needed, then merges the loops that run over the same shape. Each
    group becomes a kernel and an `exec.launch`; equal kernels are shared. Outside kernels only
    reads, assignments, constants, reshapes, scans and library calls remain of `nn`.

    Groups that need only the same rows of each other's results, such as a sum along the last axis
    and its users, become the stages of one kernel, which works on a few rows at a time. No such
    kernel reaches across a library call, a scan or a collective.
  }];
  let options = [Option<"gpu", "gpu", "bool", "false",
                        "Sizes the stages for a block of threads rather than for a core's cache">];
  let dependentDialects = ["::mlc::exec::ExecDialect"];
}

def CombineLaunches : ModulePass<"combine-launches"> {
  let summary = "Runs small kernels that do not depend on each other in one launch";
  let description = [{
    Expects fused functions. A launch on a GPU costs as much as moving megabytes, and a model has
    hundreds of small weights to update. So a small kernel is put off until larger work needs it,
    and then runs together with all others that are ready. A kernel that updates a variable or a
    carry stays behind the others that read it, so that it can still work in place.
  }];
  let options = [Option<"maxElements", "max-elements", "int64_t", "1 << 20",
                        "The largest operand or result of a small kernel">];
}

def ShortenLifetimes : ModulePass<"shorten-lifetimes"> {
  let summary = "Runs work that frees memory as early as it can run";
  let description = [{
    Expects fused functions. Work whose largest operand is at least 64 KiB larger than its results in
    the arena moves up behind that operand's other readers. So a weight is updated while its gradient
    is in cache, and the gradients are not all kept at once. An update stays behind all that reads
    the old value, so that it can still work in place. The bodies of loops are left alone.
  }];
}

def Recompute : ModulePass<"recompute"> {
  let summary = "Computes tensors a second time, instead of keeping them, until the memory plan fits";
  let description = [{
    Expects fused functions. If `--plan-memory` would need more than `limit` for state and arena
    together, launches, library calls and loops are repeated just before their results are needed
    again: first those that cost least for the memory that they free. The repeats are marked
    `exec.recomputed`. They run the same code on the same operands, so they give the same bits. A
    collective is never repeated. If nothing fits, the functions are left as small as they can be
    made, and that size as the limit would succeed.
  }];
  let options = [Option<"limit", "limit", "int64_t", "0", "In bytes">,
                 Option<"alignment", "alignment", "int64_t", "64", "As for `--plan-memory`">];
}

def PlanMemory : ModulePass<"plan-memory"> {
  let summary = "Gives every tensor a fixed place in memory";
  let description = [{
    Expects fused functions. Work writes straight into the variable, result, carry or stacked output
    that its result is for, wherever that overwrites nothing still needed; else a copy follows. A
    term is likewise written straight into the one buffer of its reduction. All
    other tensors share one arena by lifetime, and a kernel may overwrite an operand that dies with
    it. Functions lose their arguments and results, and hold only `exec` ops. Kernels are left alone.

    Reused memory orders work that is otherwise independent. With `slack`, a small tensor's memory
    rests for that many ops after its last reader, so that a GPU can run such work side by side.
  }];
  let options = [Option<"alignment", "alignment", "int64_t", "64", "Of each tensor, in bytes">,
                 Option<"slack", "slack", "int64_t", "0", "In ops">];
  let dependentDialects = ["::mlc::exec::ExecDialect"];
}

def LowerToLinalg : FunctionPass<"lower-to-linalg"> {
  let summary = "Turns each kernel, or each of its stages, into a single `linalg.generic`";
  let description = [{
    A tensor that is read at the loops' own indices becomes an operand; any other is read with
    `tensor.extract`, under an `scf.if` if the index can be out of range. Combined kernels and other
    functions are left alone.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::linalg::LinalgDialect",
                           "::mlir::math::MathDialect", "::mlir::scf::SCFDialect",
                           "::mlir::tensor::TensorDialect", "::mlc::exec::ExecDialect"];
}

def Vectorize : FunctionPass<"vectorize"> {
  let summary = "Tiles, bufferizes and vectorizes each kernel for a CPU";
  let description = [{
    Expects what `--lower-to-linalg` leaves. The kernel then takes a flat buffer for each argument
    and result, and a range of its `exec.tasks` independent tasks. No reduction spans two tasks, so
    any division among threads gives the same bits. Within a tile all loads precede all stores,
    which makes it safe for aligned buffers to share memory.
  }];
  let options = [
    Option<"lanes", "lanes", "int64_t", "8", "The f32 elements in a vector register">,
    Option<"registers", "registers", "int64_t", "16", "The number of vector registers">
  ];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect",
                           "::mlir::memref::MemRefDialect", "::mlir::vector::VectorDialect"];
}

def LowerToLlvm : ModulePass<"lower-to-llvm"> {
  let summary = "Converts vectorized kernels to the LLVM dialect, and drops all else";
  let description = [{
    Transcendental functions become polynomials, so that they stay vectorized. A buffer becomes a
    bare pointer. The schedule must have been taken from the module before.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect", "::mlir::cf::ControlFlowDialect",
                           "::mlir::vector::VectorDialect"];
}

def MapToGpu : ModulePass<"map-to-gpu"> {
  let summary = "Spreads the loops of each kernel over the threads of a GPU";
  let description = [{
    Expects what `--lower-to-linalg` leaves. Each kernel that a schedule launches becomes a
    `gpu.func` on flat buffers, and keeps only its declaration, with its number of blocks as
    `exec.tasks`. The parts of a combined kernel get consecutive blocks.

    Neighbouring threads touch neighbouring memory, up to four elements each. A team of up to a whole
    block shares the terms of a reduction, and combines them in a fixed order: by shuffles within a
    warp, then through shared memory. A thread loads all of an element's operands before it stores
    any result, which makes it safe for aligned buffers to share memory.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::gpu::GPUDialect",
                           "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect",
                           "::mlir::vector::VectorDialect"];
}

def LowerToNvvm : ModulePass<"lower-to-nvvm"> {
  let summary = "Converts the `gpu.module` to the LLVM and NVVM dialects, and drops all else";
  let description = [{
    Transcendental functions become calls to libdevice. A vector access gets the alignment that its
    index provably has. Indices have 32 bits, unless the module is marked `exec.wide_indices`. The
    schedule must have been taken from the module before.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect", "::mlir::NVVM::NVVMDialect",
                           "::mlir::cf::ControlFlowDialect", "::mlir::vector::VectorDialect"];
}
