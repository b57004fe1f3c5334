// A step is a small product with the recurrent kernel, and then the cells. Rows never meet, so each
// thread takes a group of them through all steps. Only a kernel too large for a thread's cache,
// with too few rows to repay fetching it, is divided among the threads, which then meet at every
// step.
#include "kernels/cpu/recurrence.h"

#include "kernels/cpu/simd_math.h"
#include "kernels/cpu/step_product.h"
#include "kernels/cpu/team.h"
#include "kernels/recurrence.h"

MLC_SIMD_BEGIN
namespace {

using Number = Floats;

struct Lanes {
  MLC_INLINE Floats read(const float *from) const { return load(from, count); }
  MLC_INLINE void write(float *to, Floats value) const { store(to, value, count); }
  int64_t count = kLanes;
};

#include "kernels/cells.inc"

constexpr int64_t kCachedKernelFloats = 128 << 10;
/// The least that repay fetching a kernel from the shared cache, and the most that a group has.
constexpr int64_t kEnoughRows = 12, kMostRows = 24;

MLC_INLINE void forEachVector(int64_t units, auto &&work) {
  int64_t first = 0;
  for (; first + kLanes <= units; first += kLanes) [[clang::always_inline]]
    work(Units{first, units});
  if (first < units) [[clang::always_inline]]
    work(Units{first, units, {units - first}});
}

/// Each row is a stream of its own in each sequence, and those are more than a processor follows.
template <int Parts>
MLC_INLINE void prefetch(const float *sequences, int64_t position, Units units) {
  for (int part = 0; part < Parts; ++part)
    __builtin_prefetch(sequences + (position * Parts + part) * units.units + units.first, 0, 2);
}

/// One row's scratch memory. Each part has room for whole vectors.
struct Row {
  MLC_INLINE Floats state(int index, Units units) const {
    return load(states + index * stateStride + units.first);
  }
  MLC_INLINE void setState(int index, Units units, Floats value) const {
    store(states + index * stateStride + units.first, value);
  }

  int64_t index;
  float *states; ///< Or their gradients.
  int64_t stateStride;
  float *product, *sumsGrad;
};

template <typename Cell>
void runCells(const RecurCall call, const Row row, int64_t step) {
  int64_t position = call.position(row.index, step);
  int64_t next = call.position(row.index, std::min(step + 1, call.steps - 1));
  forEachVector(call.units, [&](Units units) {
    prefetch<Cell::kGates>(call.projected, next, units);
    prefetch<1>(call.outputs, next, units);
    if (call.saves)
      prefetch<Cell::kMemory>(call.memory, next, units);
    Floats sums[Cell::kGates], bias[Cell::kGates], states[Cell::kStates];
    units.load(sums, row.product, 0);
    units.load(bias, call.bias, 0);
    for (int gate = 0; gate < Cell::kGates; ++gate)
      sums[gate] += bias[gate];
    for (int state = 0; state < Cell::kStates; ++state)
      states[state] = row.state(state, units);
    ForwardStep<Cell>(call, position, units).run(call, position, units, sums, states);
    for (int state = 0; state < Cell::kStates; ++state)
      row.setState(state, units, states[state]);
  });
}

template <typename Cell>
void runCells(const RecurGradCall call, const Row row, int64_t step) {
  int64_t position = call.position(row.index, call.steps - 1 - step);
  int64_t next = call.position(row.index, std::max<int64_t>(call.steps - 2 - step, 0));
  forEachVector(call.units, [&](Units units) {
    prefetch<Cell::kGates>(call.gates, next, units);
    prefetch<Cell::kMemory>(call.memory, next, units);
    prefetch<1>(call.outputsGrad, next, units);
    if (Cell::kHasSumsGrad)
      prefetch<Cell::kGates>(call.sumsGrad, next, units);
    Floats sumsGrad[Cell::kGates], biasGrads[Cell::kGates], grads[Cell::kStates];
    units.load(biasGrads, call.biasGrads, row.index);
    for (int state = 0; state < Cell::kStates; ++state)
      grads[state] = row.state(state, units);
    BackwardStep<Cell>(call, position, units)
        .run(call, position, units, units.load(row.product, 0), grads, sumsGrad, biasGrads);
    for (int state = 0; state < Cell::kStates; ++state)
      row.setState(state, units, grads[state]);
    units.store(sumsGrad, row.sumsGrad, 0);
    units.store(biasGrads, call.biasGrads, row.index);
  });
}

template <typename Cell, typename Call>
class Recurrence : public Plan {
public:
  explicit Recurrence(const abi::Recurrence &sizes)
      : sizes(sizes), width(Cell::kGates * sizes.units), groups(countGroups()),
        product(divideUp(sizes.rows, groups), kIsGrad ? width : sizes.units,
                kIsGrad ? sizes.units : width),
        stateStride(roundUp(sizes.units, kLineFloats)), productAt(Cell::kStates * stateStride),
        sumsGradAt(productAt + roundUp(product.resultColumns(), kLineFloats)),
        // An odd number of lines spreads a tile's rows over the cache's sets.
        rowStride(roundUp(sumsGradAt + (kIsGrad ? width : 0), kLineFloats) | kLineFloats),
        packedAt(sizes.rows * rowStride) {}

  int64_t scratchBytes() const override {
    return (packedAt + product.packedFloats()) * int64_t{sizeof(float)};
  }

  void run(void *const *buffers, std::byte *scratch) override {
    Call call(sizes, buffers);
    auto *memory = reinterpret_cast<float *>(scratch);
    forEachTask(product.panels(), [&](int64_t panel, int64_t) {
      product.pack(call.kernel, kIsGrad, panel, memory + packedAt);
    });
    if (dividesKernel())
      return runRows(call, memory, 0, sizes.rows, [](int64_t count, auto &&work) {
        forEachTask(count, [&](int64_t index, int64_t) { work(index); });
      });
    forEachTask(groups, [&](int64_t group, int64_t) {
      int64_t first = sizes.rows * group / groups, end = sizes.rows * (group + 1) / groups;
      runRows(call, memory, first, end - first, [](int64_t count, auto &&work) {
        for (int64_t index = 0; index < count; ++index)
          work(index);
      });
    });
  }

private:
  static constexpr bool kIsGrad = std::is_same_v<Call, RecurGradCall>;

  bool dividesKernel() const {
    return sizes.units * width > kCachedKernelFloats && sizes.rows < kEnoughRows * threads;
  }

  int64_t countGroups() const {
    if (dividesKernel())
      return 1;
    return std::min(sizes.rows, roundUp(divideUp(sizes.rows, kMostRows), threads));
  }

  /// `forEach(count, work)` says which threads take the panels of a product, and the rows.
  void runRows(const Call &call, float *memory, int64_t first, int64_t count,
               auto &&forEach) const {
    auto rowAt = [&](int64_t index) {
      float *start = memory + (first + index) * rowStride;
      return Row{first + index, start, stateStride, start + productAt, start + sumsGradAt};
    };
    auto multiply = [&, top = rowAt(0)] {
      forEach(product.panels(), [&](int64_t panel) {
        product.run(count, {kIsGrad ? top.sumsGrad : top.states, rowStride}, memory + packedAt,
                    panel, top.product, rowStride);
      });
    };
    forEach(count, [&](int64_t index) { begin(call, rowAt(index)); });
    for (int64_t step = 0; step < sizes.steps; ++step) {
      if (!kIsGrad)
        multiply();
      forEach(count, [&](int64_t index) { runCells<Cell>(call, rowAt(index), step); });
      if (kIsGrad)
        multiply();
    }
    forEach(count, [&](int64_t index) { end(call, rowAt(index)); });
  }

  void begin(const Call &call, Row row) const {
    forEachVector(sizes.units, [&](Units units) {
      for (int state = 0; state < Cell::kStates; ++state)
        row.setState(state, units, units.load(call.statesIn[state], row.index));
    });
    if constexpr (kIsGrad) {
      std::fill_n(row.product, sizes.units, 0);
      std::fill_n(call.biasGrads + row.index * width, width, 0);
    }
  }

  void end(const Call &call, Row row) const {
    forEachVector(sizes.units, [&](Units units) {
      if (kIsGrad)
        row.setState(0, units, row.state(0, units) + units.load(row.product, 0));
      for (int state = 0; state < Cell::kStates; ++state)
        units.store(row.state(state, units), call.statesOut[state], row.index);
    });
  }

  abi::Recurrence sizes;
  int64_t threads = teamSize(), width, groups;
  StepProduct product;
  int64_t stateStride, productAt, sumsGradAt, rowStride, packedAt; ///< In floats.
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
