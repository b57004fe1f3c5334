// The gradient is (output gradient)^T * patches. The rows of both are cut into parts, which one
// batched product multiplies, and the parts' results are added in their order.
#include "kernels/cuda/filter_grad.h"

#include "kernels/cuda/convolution.h"
#include "kernels/cuda/device/patches.h"
#include "kernels/cuda/matmul.h"
#include "kernels/cuda/planning.h"
#include "runtime/device/cuda/module.h"

#include <algorithm>

namespace mlc::cuda {
namespace {

using abi::LibraryCall;

constexpr const char *kPtx =
#include "kernels/cuda/device/patches.ptx.inc"
    ;

/// About where cuDNN's own heuristics start to prefer the engine with atomics.
constexpr int64_t kFewestWindows = 1 << 11, kMostWeights = 1 << 18;
/// In elements. It keeps a round's indices within 32 bits.
constexpr int64_t kLargestImage = 1 << 28;
/// The parts' results should fill the GPU, and yet be quick to add.
constexpr int64_t kEnoughSums = 1 << 20, kMostParts = 256, kFewestTerms = 128;
constexpr int64_t kFloatBytes = sizeof(float);

/// Of one image. The call has two spatial axes.
Patches patchesOf(const LibraryCall &call) {
  auto axis = [&](int index) {
    auto narrow = [](int64_t value) { return static_cast<int32_t>(value); };
    return Patches::Axis{narrow(call.shapes[0][index + 1]), narrow(call.shapes[2][index + 1]),
                         narrow(call.shapes[1][index]),     narrow(call.windowStrides[index]),
                         narrow(call.dilations[index]),     narrow(call.padLow[index])};
  };
  return {axis(0), axis(1), 1, static_cast<int32_t>(call.shapes[0].back())};
}

/// Whether each window covers only its own place, so that the images are their own patches.
bool isPointwise(const Patches::Axis &axis) {
  return axis.taps == 1 && axis.stride == 1 && axis.padding == 0 && axis.windows == axis.length;
}

struct PatchKernels {
  Module module{kPtx};
  Kernel gatherPatches = module.kernel("gatherPatches"), sumParts = module.kernel("sumParts");
};

class FilterGrad : public abi::Library::Plan {
public:
  FilterGrad(const PatchKernels &kernels, abi::Library &matmuls, CUstream stream,
             const LibraryCall &call, int64_t patchBudget)
      : kernels(kernels), stream(stream), patches(patchesOf(call)),
        gathers(!isPointwise(patches.down) || !isPointwise(patches.across)),
        weights(abi::elementCount(call.shapes[1])) {
    int64_t batch = call.shapes[0].front(), filters = call.shapes[1].back();
    int64_t columns = patches.columns(), bytesEach = patches.rows() * columns * kFloatBytes;
    patches.images =
        static_cast<int32_t>(gathers ? largestDivisor(batch, patchBudget / bytesEach) : batch);
    rounds = batch / patches.images;
    inputStep = abi::elementCount(call.shapes[0]) / rounds;
    outputStep = patches.rows() * filters;

    parts = static_cast<int32_t>(largestDivisor(
        patches.rows(),
        std::min({kEnoughSums / weights, kMostParts, patches.rows() / kFewestTerms})));
    int64_t terms = patches.rows() / parts;
    product = matmuls.plan(
        {.shapes = {{parts, filters, terms}, {parts, terms, columns}, {parts, filters, columns}},
         .strides = {
             {terms * filters, 1, filters}, {terms * columns, columns, 1}, {weights, columns, 1}}});

    layout = ScratchLayout(product->scratchBytes());
    sumsAt = layout.reserve<float>(parts * weights);
    matrixAt = layout.reserve<float>(gathers ? patches.rows() * columns : 0);
  }

  int64_t scratchBytes() const override { return layout.bytes(); }

  void run(void *const *buffers, std::byte *scratch) override {
    void *sums = scratch + sumsAt;
    for (int64_t round = 0; round < rounds; ++round) {
      void *images = static_cast<float *>(buffers[0]) + round * inputStep;
      void *matrix = gathers ? scratch + matrixAt : images;
      if (gathers)
        kernels.gatherPatches(stream, blocksFor(patches.threads()), patches, images, matrix,
                              patches.threads());
      void *factors[] = {static_cast<float *>(buffers[1]) + round * outputStep, matrix, sums};
      product->run(factors, scratch);
      kernels.sumParts(stream, blocksFor(weights), sums, parts, buffers[2], weights,
                       int32_t{round > 0});
    }
  }

private:
  const PatchKernels &kernels;
  CUstream stream;
  Patches patches; ///< Of one round.
  bool gathers;
  int64_t weights, rounds;
  int64_t inputStep, outputStep; ///< From one round to the next, in elements.
  int32_t parts;
  std::unique_ptr<Plan> product;
  ScratchLayout layout;
  int64_t sumsAt, matrixAt;
};

class FilterGradLibrary : public abi::Library {
public:
  FilterGradLibrary(CUstream stream, int64_t patchBudget)
      : matmuls(createMatmulLibrary(stream)), stream(stream), patchBudget(patchBudget) {}

  std::unique_ptr<Plan> plan(const LibraryCall &call) override {
    return std::make_unique<FilterGrad>(kernels, *matmuls, stream, withTwoAxesOrMore(call),
                                        patchBudget);
  }

private:
  PatchKernels kernels;
  std::unique_ptr<abi::Library> matmuls;
  CUstream stream;
  int64_t patchBudget;
};

} // namespace

bool isLongFilterGrad(const LibraryCall &call) {
  if (call.kind != LibraryCall::Kind::ConvFilterGrad || !call.filtersFirst ||
      call.factorType != abi::DType::F32 || call.allowsTf32 || call.windowStrides.size() > 2)
    return false;
  const abi::Shape &input = call.shapes[0], &filter = call.shapes[1];
  int64_t weights = abi::elementCount(filter), batch = input.front();
  int64_t windows = abi::elementCount(call.shapes[2]) / filter.back();
  bool hasOneGroup = input.back() == filter.end()[-2];
  return hasOneGroup && windows >= kFewestWindows && weights <= kMostWeights &&
         abi::elementCount(input) / batch <= kLargestImage &&
         windows / batch * (weights / filter.back()) <= kLargestImage;
}

std::unique_ptr<abi::Library> createFilterGradLibrary(CUstream stream, int64_t patchBudget) {
  return std::make_unique<FilterGradLibrary>(stream, patchBudget);
}

} // namespace mlc::cuda
