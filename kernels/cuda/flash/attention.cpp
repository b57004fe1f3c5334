#include "kernels/cuda/flash/attention.h"

#include "kernels/attention_tensors.h"
#include "kernels/cuda/cublas.h"
#include "kernels/cuda/cudnn_plan.h"
#include "kernels/cuda/flash/graphs.h"
#include "kernels/cuda/planning.h"
#include "runtime/device/cuda/module.h"

#include <cmath>
#include <list>
#include <optional>

namespace mlc::cuda {
namespace {

constexpr const char *kPtx =
#include "kernels/cuda/device/flash_operands.ptx.inc"
    ;

/// The first that mlc was checked with. Up to 9.15, most counts of keys need a workaround.
constexpr size_t kOldestCudnn = 91900;
constexpr int64_t kLargestDepth = 128;
/// cuDNN loads 16 bytes at a time, and pads the scores to whole tiles.
constexpr int64_t kVectorLength = 8, kLargestTile = 128;

int64_t scoreBytesPerRow(const abi::Attention &call) {
  return call.heads * abi::aligned(call.queries, kLargestTile) *
         abi::aligned(call.keys, kLargestTile) * int64_t{sizeof(Bfloat16)};
}

bool suitsCudnn(const abi::Attention &call) {
  // An additive mask lets a blind query pass gradients, through scores that float32 has absorbed.
  return !call.drops && !(call.masks && call.additive) && std::min(call.queries, call.keys) > 1 &&
         std::max(call.depth, call.valueDepth) <= kLargestDepth &&
         scoreBytesPerRow(call) <= CudnnPlan::kWorkspaceBudget;
}

/// On sm_100 and its kin, NVIDIA vouches for the bits of only one engine, which no heuristic
/// offers.
bool gpuRepeatsGradient() {
  CUdevice device = 0;
  int major = 0;
  check(driver().cuCtxGetDevice(&device), "find the current GPU");
  check(driver().cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device),
        "ask for the GPU's generation");
  return major == 8 || major == 9 || major == 12;
}

FlashSizes sizesOf(const abi::Attention &call, int64_t scoreBudget) {
  int64_t rows = largestDivisor(call.rows, scoreBudget / scoreBytesPerRow(call));
  int64_t stepsUnit = call.masks ? kVectorLength : 1;
  auto biasLength = [&](int64_t stride, int64_t whole) {
    return !call.masks ? 0 : stride == 0 ? 1 : whole;
  };
  return {.rows = rows,
          .queries = abi::aligned(call.queries, stepsUnit),
          .keys = abi::aligned(call.keys, stepsUnit),
          .heads = call.heads,
          .keyHeads = call.keyHeads,
          .depth = abi::aligned(call.depth, kVectorLength),
          .valueDepth = abi::aligned(call.valueDepth, kVectorLength),
          .biasRows = biasLength(call.maskRowStride, rows),
          .biasHeads = biasLength(call.maskHeadStride, call.heads),
          .causal = call.causal && !call.masks};
}

struct PlannedGraph {
  PlannedGraph(const CudnnHandle &handle, const Fusion &graph)
      : ids(graph.boundIds), plan(CudnnPlan::choose(handle, graph.operations, true)) {}

  std::vector<int64_t> ids;
  CudnnPlan plan;
};

class FlashAttention : public abi::Library::Plan {
public:
  FlashAttention(const Module &module, CUstream stream, const abi::LibraryCall &call,
                 const FlashSizes &sizes, const PlannedGraph &graph)
      : stream(stream), call(call.attention), sizes(sizes), graph(graph),
        isGradient(call.kind == abi::LibraryCall::Kind::AttentionGrad),
        makeBias(module.kernel("makeBias")),
        begin(module.kernel(isGradient ? "beginGradient" : "beginForward")),
        end(module.kernel(isGradient ? "endGradient" : "endForward")),
        layout(graph.plan.workspaceBytes()) {
    const Extent extents[] = {sizes.ofQuery(), sizes.ofKey(), sizes.ofValue(), sizes.ofOutput()};
    for (int part = 0; const Extent &extent : extents) {
      offsets[kQuery + part] = layout.reserve<Bfloat16>(extent.count());
      offsets[kQueryGrad + part++] = layout.reserve<Bfloat16>(isGradient ? extent.count() : 0);
      blocks = std::max(blocks, blocksFor(extent.count() / 4));
    }
    offsets[kBias] = layout.reserve<Bfloat16>(sizes.biasLines() * sizes.keys);
    blindAt = layout.reserve<uint8_t>(sizes.biasLines());
    for (FlashTensor tensor : {kLogSums, kMeans})
      offsets[tensor] = layout.reserve<float>(sizes.rows * sizes.heads * sizes.queries);
  }

  int64_t scratchBytes() const override { return layout.bytes(); }

  void run(void *const *buffers, std::byte *scratch) override {
    AttentionTensors tensors(call, isGradient, buffers);
    auto at = [&](FlashTensor tensor) {
      return reinterpret_cast<Bfloat16 *>(scratch + offsets[tensor]);
    };
    FlashOperands flash{sizes};
    flash.in = {at(kQuery), at(kKey), at(kValue), at(kOutput)};
    flash.grad = {at(kQueryGrad), at(kKeyGrad), at(kValueGrad), at(kOutputGrad)};
    flash.logSums = reinterpret_cast<float *>(scratch + offsets[kLogSums]);
    flash.bias = at(kBias);
    flash.isBlind = reinterpret_cast<uint8_t *>(scratch + blindAt);

    std::array<void *, kFlashTensorCount> pointers = {};
    std::ranges::transform(graph.ids, pointers.begin(), [&](int64_t id) -> void * {
      return id < kScale ? static_cast<void *>(scratch + offsets[id]) : &scalars[id - kScale];
    });
    for (; flash.firstRow < call.rows; flash.firstRow += sizes.rows) {
      makeBias(stream, blocksFor(sizes.biasLines() * 32), tensors, flash);
      begin(stream, blocks, tensors, flash);
      graph.plan.run(graph.ids, pointers.data(), scratch, "run attention");
      end(stream, blocks, tensors, flash);
    }
  }

private:
  CUstream stream;
  abi::Attention call;
  FlashSizes sizes;
  const PlannedGraph &graph;
  bool isGradient;
  Kernel makeBias, begin, end;
  ScratchLayout layout;
  std::array<int64_t, kScale> offsets = {}; ///< Of the tensors before the scalars.
  std::array<float, kFlashTensorCount - kScale> scalars = {call.scale, 1, -INFINITY};
  int64_t blindAt = 0, blocks = 0;
};

class FlashLibrary : public abi::Library {
public:
  FlashLibrary(CUstream stream, int64_t scoreBudget) : stream(stream), scoreBudget(scoreBudget) {}

  std::unique_ptr<Plan> plan(const abi::LibraryCall &call) override {
    if (!suitsCudnn(call.attention) || !gpuRepeatsGradient())
      return nullptr;
    FlashSizes sizes = sizesOf(call.attention, scoreBudget);
    auto found = std::ranges::find(known, sizes, &Graphs::sizes);
    const Graphs &graphs = found != known.end() ? *found : known.emplace_back(planGraphs(sizes));
    if (!graphs.gradient)
      return nullptr;
    if (!module)
      module.emplace(kPtx);
    return std::make_unique<FlashAttention>(
        *module, stream, call, sizes,
        call.kind == abi::LibraryCall::Kind::Attention ? *graphs.forward : *graphs.gradient);
  }

private:
  struct Graphs {
    FlashSizes sizes;
    std::optional<PlannedGraph> forward, gradient;
  };

  /// cuDNN compiles a kernel for each, with NVRTC.
  Graphs planGraphs(const FlashSizes &sizes) {
    try {
      cublas(); // cuDNN opens it by its bare name, and so finds only one that is open or beside it.
      if (cudnn().cudnnGetVersion() < kOldestCudnn)
        return {sizes};
      if (!handle)
        handle.emplace(stream);
      return {sizes, PlannedGraph(*handle, flashForward(sizes)),
              PlannedGraph(*handle, flashGradient(sizes))};
    } catch (const std::runtime_error &) {
      return {sizes}; // A library is missing, or has no engine.
    }
  }

  CUstream stream;
  int64_t scoreBudget;
  std::optional<CudnnHandle> handle;
  std::optional<Module> module;
  std::list<Graphs> known;
};

} // namespace

std::unique_ptr<abi::Library> createFlashAttentionLibrary(CUstream stream, int64_t scoreBudget) {
  return std::make_unique<FlashLibrary>(stream, scoreBudget);
}

} // namespace mlc::cuda
