#include "compiler/pipeline.h"

#include "compiler/autodiff/rules.h"
#include "compiler/passes.h"
#include "compiler/replication/rules.h"
#include "dialects/exec/ops.h"
#include "runtime/abi/types.h"

#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace mlc {

namespace generated {
#define GEN_PASS_REGISTRATION
#include "compiler/passes.h.inc"
} // namespace generated

static void addCleanup(OpPassManager &functions) {
  functions.addPass(createCanonicalizerPass());
  functions.addPass(createCSEPass());
}

void buildReplicationPipeline(OpPassManager &module, const TargetOptions &options) {
  OpPassManager &functions = module.nest<func::FuncOp>();
  bool isReplicated = options.replicas > 1;
  if (isReplicated && options.localBatchNorm)
    functions.addPass(createLocalizeMoments());
  functions.addPass(createMergeProducts({options.rowsPerReplica()}));
  functions.addPass(createDifferentiate());
  functions.addPass(createDecompose());
  functions.addPass(createHoistLoopSums());
  addCleanup(functions);
  if (isReplicated) {
    functions.addPass(createReplicate({options.replicas, options.rowsPerReplica()}));
    functions.addPass(createDelayAllReduces());
    module.addPass(createBucketCollectives({options.bucketBytes}));
  }
  module.addNestedPass<func::FuncOp>(createPlace());
  module.addNestedPass<func::FuncOp>(createVerifyReplication());
}

/// What NVIDIA's libraries want, and offer.
static void addGpuLibraryPasses(OpPassManager &module, Precision precision) {
  module.addPass(createLayOutFilters());
  OpPassManager &functions = module.nest<func::FuncOp>();
  addCleanup(functions);
  functions.addPass(createFuseEpilogues());
  if (precision != Precision::Float32)
    functions.addPass(createLowerPrecision({.bf16 = precision == Precision::MixedBfloat16}));
}

static void addCpuLibraryPasses(OpPassManager &functions) {
  addCleanup(functions);
  functions.addPass(createFuseEpilogues({.convolutions = true}));
}

void buildPlanPipeline(OpPassManager &module, const TargetOptions &options) {
  // A product with a vector is bound by memory. As a kernel it can share its launch, or be a stage.
  constexpr CallLibrariesOptions kGpuCalls{.vectors = false};
  // Products are most of a deep head's work, and only cuDNN's attention has them on tensor cores.
  CallAttentionOptions gpuAttention{.maxDepth = options.precision == Precision::Float32 ? 128 : 64,
                                    .maxPlainDepth =
                                        options.precision == Precision::MixedBfloat16 ? 128 : 0};
  bool onGpu = options.target == Target::Cuda;

  buildReplicationPipeline(module, options);
  OpPassManager &padded = module.nest<func::FuncOp>();
  padded.addPass(createPoolMasks());
  padded.addPass(createPadBatch({options.rowsPerReplica()}));
  padded.addPass(createSparsify());
  padded.addPass(createCallAttention(onGpu ? gpuAttention : CallAttentionOptions()));
  padded.addPass(createExpandDepthwise());
  padded.addPass(createCallLibraries(onGpu ? kGpuCalls : CallLibrariesOptions()));
  if (onGpu)
    addGpuLibraryPasses(module, options.precision);
  else
    addCpuLibraryPasses(padded);

  OpPassManager &functions = module.nest<func::FuncOp>();
  functions.addPass(createSplitReductions({.gpu = onGpu}));
  if (onGpu) // A long second stage would keep only a few blocks busy.
    functions.addPass(createSplitReductions({.gpu = true}));
  addCleanup(functions);
  functions.addPass(createBalanceConcats());
  functions.addPass(createRecomputeMasks());
  module.addPass(createFuse({.gpu = onGpu}));
  if (onGpu)
    module.addPass(createCombineLaunches());
  module.addPass(createShortenLifetimes());
  int64_t alignment = onGpu ? abi::kGpuAlignment : abi::kAlignment;
  if (options.memoryLimit > 0)
    module.addPass(createRecompute({options.memoryLimit, alignment}));
  constexpr int64_t kGpuSlack = 24;
  module.addPass(createPlanMemory({.alignment = alignment, .slack = onGpu ? kGpuSlack : 0}));
}

void buildCpuKernelPipeline(OpPassManager &module, const VectorUnit &unit) {
  OpPassManager &kernels = module.nest<func::FuncOp>();
  kernels.addPass(createLowerToLinalg());
  kernels.addPass(createVectorize({unit.lanes, unit.registers}));
}

void buildGpuKernelPipeline(OpPassManager &module) {
  module.addNestedPass<func::FuncOp>(createLowerToLinalg());
  module.addPass(createMapToGpu());
}

void registerDialects(DialectRegistry &registry) {
  registry.insert<func::FuncDialect, nn::NNDialect, dist::DistDialect, exec::ExecDialect>();
  registry.addExtension(+[](MLIRContext *context, nn::NNDialect *) {
    context->loadDialect<dist::DistDialect>();
    attachReplicationRules(*context);
    attachPointwiseRules(*context);
    attachShapeRules(*context);
    attachReductionRules(*context);
    attachRecurrentRule(*context);
    attachScanRule(*context);
  });
}

namespace {
struct PipelineFlags : PassPipelineOptions<PipelineFlags> {
  Option<int64_t> batchSize{*this, "batch-size", llvm::cl::init(TargetOptions().batchSize)};
  Option<int64_t> replicas{*this, "replicas", llvm::cl::init(TargetOptions().replicas)};
  Option<int64_t> bucketBytes{*this, "bucket-bytes", llvm::cl::init(TargetOptions().bucketBytes)};
  Option<bool> localBatchNorm{*this, "local-batch-norm"};
  Option<bool> cuda{*this, "cuda"};
};
} // namespace

static void registerPipeline(StringRef name, StringRef summary,
                             decltype(buildPlanPipeline) *build) {
  PassPipelineRegistration<PipelineFlags>(
      name, summary, [build](OpPassManager &module, const PipelineFlags &flags) {
        build(module, {.batchSize = flags.batchSize,
                       .replicas = flags.replicas,
                       .bucketBytes = flags.bucketBytes,
                       .localBatchNorm = flags.localBatchNorm,
                       .target = flags.cuda ? Target::Cuda : Target::Cpu});
      });
}

void registerPasses() {
  generated::registerCompilerPasses();
  registerCanonicalizerPass();
  registerCSEPass();
  registerPipeline("distribute", "Runs every pass up to placement", buildReplicationPipeline);
  registerPipeline("plan", "Runs every pass up to the memory plan", buildPlanPipeline);
}

} // namespace mlc
