// Recurrent layers of few units: a block takes one row through all its steps, with the kernel in
// its registers. All threads share a step's product, and then one for each unit runs the cell.
//
// The kernel is padded with zeros to `Capacity` units of four gates, with a unit's gates adjacent.
#include "kernels/cuda/device/cells.h"

namespace mlc::cuda {
namespace {

constexpr int kMostUnits = 128;
/// Of a thread's share of the kernel. It reads the rest at each step, from the L1 cache.
constexpr int kMostHeldVectors = 38;
/// A load has one step to arrive, which is enough only from the L2 cache.
constexpr int kStepsAhead = 6;

[[clang::loader_uninitialized]] __gpu_local Float4 factors[kMostUnits];
[[clang::loader_uninitialized]] __gpu_local Float4 partialSums[kBlockThreads];
[[clang::loader_uninitialized]] __gpu_local float
    stepSlots[2 * kMostUnits * sizeof(BackwardStep<Lstm>) / sizeof(float)];

/// `factors`, [Depth], times a matrix, [Depth, Columns]. A thread has four columns and a slice of
/// the depth.
template <int Depth, int Columns>
class Product {
public:
  MLC_INLINE explicit Product(const Float4 *matrix)
      : slice(threadInBlock() / kVectors),
        share(matrix + slice * kTerms * kVectors + threadInBlock() % kVectors) {
#pragma unroll
    for (int term = 0; term < kHeld; ++term)
      held[term] = share[term * kVectors];
  }

  /// Every thread must call it.
  MLC_INLINE void run() const {
    __gpu_sync_threads();
    Float4 sums = {};
#pragma unroll
    for (int term = 0; term < kTerms; term += 4) {
      Float4 four = factors[(slice * kTerms + term) / 4];
#pragma unroll
      for (int next = 0; next < 4; ++next)
        sums = __builtin_elementwise_fma(
            Float4(four[next]),
            term + next < kHeld ? held[term + next] : share[(term + next) * kVectors], sums);
    }
    partialSums[threadInBlock()] = sums;
    __gpu_sync_threads();
  }

  /// One column of the result or, as a `Float4`, four.
  template <typename Result, int Count = kBlockThreads * 4 / Columns>
  MLC_INLINE static Result result(uint32_t index) {
    constexpr uint32_t kSliceLength = Columns * sizeof(float) / sizeof(Result);
    if constexpr (Count == 1)
      return reinterpret_cast<__gpu_local Result *>(partialSums)[index];
    else
      return result<Result, Count / 2>(index) +
             result<Result, Count / 2>(index + Count / 2 * kSliceLength);
  }

private:
  static constexpr int kVectors = Columns / 4, kTerms = Depth * kVectors / kBlockThreads;
  static constexpr int kHeld = kTerms < kMostHeldVectors ? kTerms : kMostHeldVectors;

  uint32_t slice;
  const Float4 *share;
  Float4 held[kHeld];
};

/// Alternates the product with `runCell(step)`, which the threads with a unit call. Meanwhile
/// others, the movers, write the step before to global memory and fetch the coming ones, so that no
/// step waits for it. Steps pass between them in two slots of shared memory.
template <typename Step, int Capacity, typename Call>
MLC_INLINE void runSteps(const Call &call, const auto &product, auto runCell) {
  static_assert(2 * Capacity * sizeof(Step) <= sizeof stepSlots);
  uint32_t unit = threadInBlock() % Capacity, role = threadInBlock() / Capacity;
  Units units{unit, call.units};
  bool hasUnit = unit < call.units, moves = hasUnit && role == 1;
  bool prefetches = hasUnit && role + 1 == kBlockThreads / Capacity;
  int64_t position = call.position(blockIndex(), Call::kIsGrad ? call.steps - 1 : 0);
  int64_t stride = call.reverse == Call::kIsGrad ? 1 : -1;
  auto steps = static_cast<int32_t>(call.steps);
  Step *current = (Step *)stepSlots + unit, *other = current + Capacity;

  Step fetched;
  if (moves) {
    *current = Step(call, position, units);
    fetched = Step(call, steps > 1 ? position + stride : position, units);
  }
  product.run();
#pragma nounroll
  for (int32_t left = steps; left > 0; --left, position += stride) {
    if (hasUnit && role == 0) {
      runCell(*current);
    } else if (moves) {
      if (left < steps)
        other->write(call, position - stride, units);
      *other = fetched;
      if (left > 2)
        fetched = Step(call, position + 2 * stride, units);
    }
    if (prefetches && left > kStepsAhead)
      Step::prefetch(call, position + kStepsAhead * stride, units);
    product.run();
    Step *next = other;
    other = current;
    current = next;
  }
  if (moves)
    other->write(call, position - stride, units);
}

template <typename Cell, int Capacity>
MLC_INLINE void runForward(const RecurCall &call, const Float4 *matrix) {
  Product<Capacity, 4 * Capacity> product(matrix);
  uint32_t unit = threadInBlock();
  Units units{unit, call.units};
  bool hasUnit = unit < call.units;
  float states[Cell::kStates] = {}, bias[Cell::kGates] = {};
  if (hasUnit) {
    units.load(bias, call.bias, 0);
    for (int state = 0; state < Cell::kStates; ++state)
      states[state] = units.load(call.statesIn[state], blockIndex());
  }
  auto *outputs = reinterpret_cast<__gpu_local float *>(factors);
  if (unit < Capacity)
    outputs[unit] = states[0];

  runSteps<ForwardStep<Cell>, Capacity>(call, product, [&](ForwardStep<Cell> &step) {
    auto four = product.template result<Float4>(unit);
    float sums[Cell::kGates];
    for (int gate = 0; gate < Cell::kGates; ++gate)
      sums[gate] = four[gate] + bias[gate];
    step.run(sums, states);
    outputs[unit] = states[0];
  });
  for (int state = 0; hasUnit && state < Cell::kStates; ++state)
    units.store(states[state], call.statesOut[state], blockIndex());
}

template <typename Cell, int Capacity>
MLC_INLINE void runBackward(const RecurGradCall &call, const Float4 *matrix) {
  Product<4 * Capacity, Capacity> product(matrix);
  uint32_t unit = threadInBlock();
  Units units{unit, call.units};
  bool hasUnit = unit < call.units;
  float grads[Cell::kStates] = {}, biasGrads[Cell::kGates] = {};
  for (int state = 0; hasUnit && state < Cell::kStates; ++state)
    grads[state] = units.load(call.statesIn[state], blockIndex());
  if (unit < Capacity)
    factors[unit] = 0;

  runSteps<BackwardStep<Cell>, Capacity>(call, product, [&](BackwardStep<Cell> &step) {
    step.run(product.template result<float>(unit), grads, biasGrads);
    Float4 four = {};
    for (int gate = 0; gate < Cell::kGates; ++gate)
      four[gate] = step.sumsGrad[gate];
    factors[unit] = four;
  });
  if (!hasUnit)
    return;
  grads[0] += product.template result<float>(unit);
  for (int state = 0; state < Cell::kStates; ++state)
    units.store(grads[state], call.statesOut[state], blockIndex());
  units.store(biasGrads, call.biasGrads, blockIndex());
}

} // namespace

/// Writes the matrix of the product, with a thread for each of its elements.
extern "C" __gpu_kernel void padKernel(RecurrentCall call, uint32_t capacity, int32_t transposes,
                                       float *matrix) {
  auto index = static_cast<uint32_t>(threadInGrid());
  uint32_t term = index / (4 * capacity), column = index % (4 * capacity);
  int64_t unit = column / 4, from = column % 4 * call.units + unit;
  bool exists = term < call.units && unit < call.units && from < call.width();
  matrix[transposes ? column * capacity + term : index] =
      exists ? call.kernel[term * call.width() + from] : 0;
}

#define MLC_SEQUENCE_KERNELS(Cell, capacity)                                                       \
  extern "C" __gpu_kernel void run##Cell##capacity(RecurCall call, const Float4 *matrix) {         \
    runForward<Cell, capacity>(call, matrix);                                                      \
  }                                                                                                \
  extern "C" __gpu_kernel void undo##Cell##capacity(RecurGradCall call, const Float4 *matrix) {    \
    runBackward<Cell, capacity>(call, matrix);                                                     \
  }

MLC_SEQUENCE_KERNELS(Lstm, 64)
MLC_SEQUENCE_KERNELS(Lstm, 128)
MLC_SEQUENCE_KERNELS(Gru, 64)
MLC_SEQUENCE_KERNELS(Gru, 128)

} // namespace mlc::cuda
