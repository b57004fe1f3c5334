#include "kernels/cuda/recurrence.h"

#include "kernels/cuda/device/single_steps.h"
#include "kernels/cuda/matmul.h"
#include "kernels/cuda/planning.h"
#include "runtime/device/cuda/grid.h"
#include "runtime/device/cuda/module.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

namespace mlc::cuda {
namespace {

using abi::LibraryCall;

constexpr const char *kSequencesPtx =
#include "kernels/cuda/device/whole_sequences.ptx.inc"
    ;
constexpr const char *kStepsPtx =
#include "kernels/cuda/device/single_steps.ptx.inc"
    ;

constexpr int64_t kFloatBytes = sizeof(float);
/// The units that device/whole_sequences.cpp has kernels for.
constexpr int64_t kCapacities[] = {64, 128};

template <typename Call>
Kernel kernelFor(const Module &module, const RecurrentCall &sizes, const std::string &suffix) {
  std::string name = Call::kIsGrad ? "undo" : "run";
  return module.kernel((name + (sizes.isLstm() ? "Lstm" : "Gru") + suffix).c_str());
}

template <typename Call>
class WholeSequences : public abi::Library::Plan {
public:
  WholeSequences(const Module &module, CUstream stream, const RecurrentCall &sizes,
                 int64_t capacity)
      : stream(stream), sizes(sizes), capacity(capacity), padKernel(module.kernel("padKernel")),
        runRows(kernelFor<Call>(module, sizes, std::to_string(capacity))) {}

  int64_t scratchBytes() const override { return 4 * capacity * capacity * kFloatBytes; }

  void run(void *const *buffers, std::byte *scratch) override {
    Call call(sizes, buffers);
    padKernel(stream, blocksFor(4 * capacity * capacity), RecurrentCall(call),
              static_cast<uint32_t>(capacity), int32_t{Call::kIsGrad}, scratch);
    runRows(stream, sizes.rows, call, scratch);
  }

private:
  CUstream stream;
  RecurrentCall sizes;
  int64_t capacity;
  Kernel padKernel, runRows;
};

template <typename Call>
class SingleSteps : public abi::Library::Plan {
public:
  /// Without `matmuls`, each step's kernel makes its own product.
  SingleSteps(const Module &module, CUstream stream, const RecurrentCall &sizes,
              abi::Library *matmuls)
      : stream(stream), sizes(sizes), begin(module.kernel("beginSteps")),
        runStep(kernelFor<Call>(module, sizes, matmuls ? "Cells" : "Step")),
        pitch(matmuls ? sizes.units : abi::aligned(sizes.units, 4)),
        depth((Call::kIsGrad ? sizes.gateCount() : 1) * pitch) {
    int64_t rows = sizes.rows, columns = Call::kIsGrad ? sizes.units : sizes.width();
    if (matmuls) {
      abi::Shape kernel = Call::kIsGrad ? abi::Shape{depth * columns, 1, depth}
                                        : abi::Shape{depth * columns, columns, 1};
      product = matmuls->plan(
          {.shapes = {{1, rows, depth}, {1, depth, columns}, {1, rows, columns}},
           .strides = {{rows * depth, depth, 1}, kernel, {rows * columns, columns, 1}}});
      layout = ScratchLayout(product->scratchBytes());
    }
    factorsAt = layout.reserve<float>(rows * depth);
    nextFactorsAt = layout.reserve<float>(rows * depth);
    restAt = layout.reserve<float>(matmuls ? rows * columns : sizes.width() * pitch);
  }

  int64_t scratchBytes() const override { return layout.bytes(); }

  void run(void *const *buffers, std::byte *scratch) override {
    Call call(sizes, buffers);
    auto at = [&](int64_t offset) { return reinterpret_cast<float *>(scratch + offset); };
    SingleStep step{.pitch = pitch, .factors = at(factorsAt), .nextFactors = at(nextFactorsAt)};
    (product ? step.product : step.matrix) = at(restAt);
    float *biasGrads = nullptr;
    if constexpr (Call::kIsGrad)
      biasGrads = call.biasGrads;
    begin(stream, blocksFor(std::max(sizes.rows * depth, product ? 0 : sizes.width() * pitch)),
          RecurrentCall(call), step, biasGrads);

    int64_t blocks = divideUp(sizes.rows, kStepRows) * divideUp(sizes.units, kStepUnits);
    for (; step.index < sizes.steps + (Call::kIsGrad ? 1 : 0); ++step.index) {
      void *matrices[] = {step.factors, const_cast<float *>(call.kernel), step.product};
      if (product)
        product->run(matrices, scratch);
      runStep(stream, blocks, call, step);
      std::swap(step.factors, step.nextFactors);
    }
  }

private:
  CUstream stream;
  RecurrentCall sizes;
  Kernel begin, runStep;
  int64_t pitch, depth;
  std::unique_ptr<Plan> product;
  ScratchLayout layout;
  int64_t factorsAt, nextFactorsAt, restAt;
};

class RecurrenceLibrary : public abi::Library {
public:
  RecurrenceLibrary(CUstream stream, int64_t mostFusedProducts)
      : stream(stream), mostFusedProducts(mostFusedProducts) {}

  std::unique_ptr<Plan> plan(const LibraryCall &call) override {
    RecurrentCall sizes{call.recurrence};
    return call.kind == LibraryCall::Kind::Recur ? planFor<RecurCall>(sizes)
                                                 : planFor<RecurGradCall>(sizes);
  }

private:
  template <typename Call>
  std::unique_ptr<Plan> planFor(const RecurrentCall &sizes) {
    for (int64_t capacity : kCapacities)
      if (sizes.units <= capacity)
        return std::make_unique<WholeSequences<Call>>(loaded(sequences, kSequencesPtx), stream,
                                                      sizes, capacity);
    bool fuses = sizes.rows * sizes.units * sizes.width() <= mostFusedProducts;
    if (!fuses && !matmuls)
      matmuls = createMatmulLibrary(stream);
    return std::make_unique<SingleSteps<Call>>(loaded(steps, kStepsPtx), stream, sizes,
                                               fuses ? nullptr : matmuls.get());
  }

  static const Module &loaded(std::optional<Module> &module, const char *ptx) {
    return module ? *module : module.emplace(ptx);
  }

  CUstream stream;
  int64_t mostFusedProducts;
  std::optional<Module> sequences, steps;
  std::unique_ptr<abi::Library> matmuls;
};

} // namespace

std::unique_ptr<abi::Library> createRecurrenceLibrary(CUstream stream, int64_t mostFusedProducts) {
  return std::make_unique<RecurrenceLibrary>(stream, mostFusedProducts);
}

} // namespace mlc::cuda
