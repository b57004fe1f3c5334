// A step is a small product with the recurrent kernel, and then the cells. Rows never meet, so each
// thread takes a group of them through all steps. Only a kernel too large for a thread's cache,
// with too few rows to repay fetching it, is divided among the threads, which then meet at every
// step.
#include "kernels/cpu/recurrence.h"

#include "kernels/cpu/products/product.h"
#include "kernels/cpu/recurrent_rows.h"
#include "kernels/cpu/step_product.h"
#include "kernels/cpu/team.h"

MLC_SIMD_BEGIN
namespace {

using namespace recurrent;

constexpr int64_t kCachedKernelFloats = 128 << 10;
/// The least that repay fetching a kernel from the shared cache, and the most that a group has.
constexpr int64_t kEnoughRows = 12, kMostRows = 24;
/// Between the memory of two threads, lest a processor's prefetcher take the other's lines.
constexpr int64_t kGapFloats = 1024;

template <typename Cell, typename Call>
class Recurrence : public Plan {
public:
  explicit Recurrence(const abi::Recurrence &sizes)
      : sizes(sizes), width(Cell::kGates * sizes.units), groups(countGroups()),
        product(divideUp(sizes.rows, groups), kIsGrad ? width : sizes.units,
                kIsGrad ? sizes.units : width) {
    int64_t rounded = roundUp(sizes.units, kLanes), gates = Cell::kGates * rounded;
    productAt = Cell::kStates * rounded;
    sumsGradAt = productAt + (kIsGrad ? rounded : gates);
    biasGradsAt = sumsGradAt + (kIsGrad ? gates : 0);
    rowStride = spreadStride(biasGradsAt + (kIsGrad ? gates : 0));
    threadStride = divideUp(sizes.rows, groups) * rowStride + kGapFloats;
    packedAt = (groups == 1 ? 1 : threads) * threadStride;
  }

  int64_t scratchBytes() const override {
    return (packedAt + product.packedFloats()) * int64_t{sizeof(float)};
  }

  void run(void *const *buffers, std::byte *scratch) override {
    Call call(sizes, buffers);
    float *memory = reinterpret_cast<float *>(scratch), *packed = memory + packedAt;
    Matrix kernel = kIsGrad ? Matrix{call.kernel, 1, width} : Matrix{call.kernel, width};
    forEachTask(product.parts(),
                [&](int64_t part, int64_t) { product.pack(kernel, part, packed); });
    forEachTask(groups, [&](int64_t group, int64_t thread) {
      int64_t first = sizes.rows * group / groups, end = sizes.rows * (group + 1) / groups;
      float *own = memory + thread * threadStride;
      runSteps(call, packed,
               {first, end - first, rowStride, own, own + productAt, own + sumsGradAt,
                own + biasGradsAt});
    });
  }

private:
  static constexpr bool kIsGrad = Call::kIsGrad;

  bool dividesKernel() const {
    return sizes.units * width > kCachedKernelFloats && sizes.rows < kEnoughRows * threads;
  }

  int64_t countGroups() const {
    if (dividesKernel())
      return 1;
    return std::min(sizes.rows, roundUp(divideUp(sizes.rows, kMostRows), threads));
  }

  void runSteps(const Call &call, const float *packed, Rows rows) const {
    beginRows<Cell>(call, rows);
    for (int64_t step = 0; step < sizes.steps; ++step) {
      if (!kIsGrad)
        multiply(packed, rows);
      int64_t shares = dividesKernel() ? std::min(rows.count, threads) : 1;
      forEachTask(shares, [&](int64_t share, int64_t) {
        int64_t first = rows.count * share / shares, end = rows.count * (share + 1) / shares;
        runCells<Cell>(call, rows.part(first, end - first), step);
      });
      if (kIsGrad)
        multiply(packed, rows);
    }
    endRows<Cell>(call, rows);
  }

  void multiply(const float *packed, Rows rows) const {
    auto runPart = [&](int64_t part, Rows own) {
      product.run(own.count, kIsGrad ? own.sumsGrad : own.states, packed, part, own.product,
                  rowStride);
    };
    int64_t parts = product.parts();
    if (dividesKernel()) {
      int64_t shares = std::min(piecesToBalance(parts), divideUp(rows.count, kTileRows));
      return forEachTask(parts * shares, [&](int64_t task, int64_t) {
        Share own(task % shares, shares, rows.count, kTileRows);
        runPart(task / shares, rows.part(own.begin, own.size()));
      });
    }
    for (int64_t part = 0; part < parts; ++part)
      runPart(part, rows);
  }

  abi::Recurrence sizes;
  int64_t threads = teamSize(), width, groups;
  StepProduct product;
  int64_t productAt, sumsGradAt, biasGradsAt, rowStride, threadStride, packedAt; ///< In floats.
};

template <typename Cell>
std::unique_ptr<Plan> planCell(const abi::LibraryCall &call) {
  if (call.kind == abi::LibraryCall::Kind::Recur)
    return std::make_unique<Recurrence<Cell, RecurCall>>(call.recurrence);
  return std::make_unique<Recurrence<Cell, RecurGradCall>>(call.recurrence);
}

} // namespace

std::unique_ptr<Plan> planRecurrence(const abi::LibraryCall &call) {
  bool isLstm = call.recurrence.cell == abi::Recurrence::Cell::Lstm;
  return isLstm ? planCell<Lstm>(call) : planCell<Gru>(call);
}

MLC_SIMD_END
