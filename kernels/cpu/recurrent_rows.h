// What a recurrent layer does to a group of rows, apart from its products.
#pragma once

#include "kernels/cpu/simd_math.h"
#include "kernels/recurrence.h"

#include <algorithm>

MLC_SIMD_BEGIN
namespace recurrent {

using Number = Floats;

struct Lanes {
  MLC_INLINE Floats read(const float *from) const { return load(from, count); }
  /// A step has many stores, and AVX2's masked ones take AMD's processors a dozen cycles each.
  MLC_INLINE void write(float *to, Floats value) const {
    if (kLanes != 8 || count == kLanes)
      return store(to, value, count);
    const auto *from = reinterpret_cast<const float *>(&value);
#pragma unroll
    for (int piece = 4; piece > 0; piece /= 2)
      if (int64_t done = count & -2 * piece; count & piece)
        std::memcpy(to + done, from + done, piece * sizeof(float));
  }
  MLC_INLINE static void prefetch(const float *from) { __builtin_prefetch(from, 0, 2); }
  int64_t count = kLanes;
};

#include "kernels/cells.inc"

/// Some consecutive rows, and the scratch memory of the first of them.
struct Rows {
  Rows part(int64_t from, int64_t length) const {
    int64_t skipped = from * stride;
    return {
        first + from,       length, stride, states + skipped, product + skipped, sumsGrad + skipped,
        biasGrads + skipped};
  }

  int64_t first, count;
  int64_t stride;   ///< From one row's scratch memory to the next.
  float *states;    ///< Or their gradients. Each is rounded up to whole vectors.
  float *product;   ///< Its last vector is whole.
  float *sumsGrad;  ///< As the product takes it.
  float *biasGrads; ///< Each gate's is rounded up to whole vectors.
};

/// One vector of units, as it lies in three kinds of memory.
struct Vector {
  Units exact;   ///< In operands and results.
  Units whole;   ///< Where it may be read past the end of its part.
  Units rounded; ///< Where each part is rounded up.
};

/// Calls `work(row, vector)`.
MLC_INLINE void forEachVector(Rows rows, int64_t units, auto &&work) {
  int64_t rounded = roundUp(units, kLanes);
  for (int64_t index = 0; index < rows.count; ++index) {
    Rows row = rows.part(index, 1);
    int64_t first = 0;
    for (; first + kLanes <= units; first += kLanes) [[clang::always_inline]]
      work(row, Vector{{first, units}, {first, units}, {first, rounded}});
    if (first < units) [[clang::always_inline]]
      work(row, Vector{{first, units, {units - first}}, {first, units}, {first, rounded}});
  }
}

template <typename Cell, typename Call>
void beginRows(const Call &call, Rows rows) {
  forEachVector(rows, call.units, [&](Rows row, Vector vector) {
    for (int state = 0; state < Cell::kStates; ++state)
      vector.rounded.store(vector.exact.load(call.statesIn[state], row.first), row.states, state);
    if constexpr (Call::kIsGrad) {
      Floats zeros[Cell::kGates] = {};
      vector.rounded.store(zeros, row.biasGrads, 0);
      vector.whole.store(zeros[0], row.product, 0);
    }
  });
}

/// A copy of the call tells the compiler that no store changes it.
template <typename Cell>
void runCells(const RecurCall call, Rows rows, int64_t step) {
  int64_t nextStep = std::min(step + 1, call.steps - 1);
  forEachVector(rows, call.units, [&](Rows row, Vector vector) {
    int64_t position = call.position(row.first, step), next = call.position(row.first, nextStep);
    Units units = vector.exact;
    // Each row is a stream of its own, and those are more than a processor follows.
    ForwardStep<Cell>::prefetch(call, next, units);
    units.prefetch(call.outputs, next);
    if (call.saves)
      units.prefetch<Cell::kMemory>(call.memory, next);

    Floats sums[Cell::kGates], bias[Cell::kGates], states[Cell::kStates];
    vector.whole.load(sums, row.product, 0);
    units.load(bias, call.bias, 0);
    for (int gate = 0; gate < Cell::kGates; ++gate)
      sums[gate] += bias[gate];
    vector.rounded.load(states, row.states, 0);
    ForwardStep<Cell> cell(call, position, units);
    cell.run(sums, states);
    cell.write(call, position, units);
    vector.rounded.store(states, row.states, 0);
  });
}

template <typename Cell>
void runCells(const RecurGradCall call, Rows rows, int64_t stepsDone) {
  int64_t step = call.steps - 1 - stepsDone, nextStep = std::max<int64_t>(step - 1, 0);
  forEachVector(rows, call.units, [&](Rows row, Vector vector) {
    int64_t position = call.position(row.first, step), next = call.position(row.first, nextStep);
    Units units = vector.exact;
    BackwardStep<Cell>::prefetch(call, next, units);
    if (Cell::kHasSumsGrad)
      units.prefetch<Cell::kGates>(call.sumsGrad, next);

    Floats biasGrads[Cell::kGates], grads[Cell::kStates];
    vector.rounded.load(biasGrads, row.biasGrads, 0);
    vector.rounded.load(grads, row.states, 0);
    BackwardStep<Cell> cell(call, position, units);
    cell.run(vector.whole.load(row.product, 0), grads, biasGrads);
    cell.write(call, position, units);
    vector.rounded.store(grads, row.states, 0);
    vector.rounded.store(biasGrads, row.biasGrads, 0);
    units.store(cell.sumsGrad, row.sumsGrad, 0);
  });
}

template <typename Cell, typename Call>
void endRows(const Call &call, Rows rows) {
  forEachVector(rows, call.units, [&](Rows row, Vector vector) {
    Floats states[Cell::kStates];
    vector.rounded.load(states, row.states, 0);
    if constexpr (Call::kIsGrad) {
      states[0] += vector.whole.load(row.product, 0);
      Floats biasGrads[Cell::kGates];
      vector.rounded.load(biasGrads, row.biasGrads, 0);
      vector.exact.store(biasGrads, call.biasGrads, row.first);
    }
    for (int state = 0; state < Cell::kStates; ++state)
      vector.exact.store(states[state], call.statesOut[state], row.first);
  });
}

} // namespace recurrent
MLC_SIMD_END
