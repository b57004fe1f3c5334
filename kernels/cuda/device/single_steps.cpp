// Recurrent layers whose kernel is too large for one block: a launch for each step.
#include "kernels/cuda/device/single_steps.h"

#include "kernels/cuda/device/cells.h"

namespace mlc::cuda {
namespace {

constexpr int kWarpThreads = 32, kMostGates = 4, kBlockCells = kStepRows * kStepUnits;
/// A warp multiplies these rows for one gate.
constexpr int kWarpRows = kStepRows * kMostGates * kWarpThreads / kBlockThreads;
constexpr int kWarpSums = kWarpRows * kStepUnits;

[[clang::loader_uninitialized]] __gpu_local float gateSums[kMostGates][kBlockCells];

uint32_t min(uint32_t a, uint32_t b) { return a < b ? a : b; }

/// Adds up the warp's `sums`. Each round halves what a lane keeps, and lane i ends with part i.
template <int Count, int Distance = kWarpThreads / 2>
MLC_INLINE void sumOverLanes(float *sums) {
  bool isUpper = (threadInBlock() & Distance) != 0;
#pragma unroll
  for (int index = 0; index < Count / 2; ++index) {
    float lower = sums[index], upper = sums[index + Count / 2];
    sums[index] = (isUpper ? upper : lower) +
                  __nvvm_shfl_sync_bfly_f32(~0U, isUpper ? lower : upper, Distance, 31);
  }
  if constexpr (Distance > 1)
    sumOverLanes<Count / 2, Distance / 2>(sums);
}

/// The rows and units of this block, and of this thread's cell. A thread that has none gets one of
/// its block's to read.
struct Place {
  MLC_INLINE explicit Place(const RecurrentCall &call)
      : lastRow(call.rows - 1), lastUnit(call.units - 1) {
    uint32_t block = blockIndex(), across = lastUnit / kStepUnits + 1;
    firstRow = block / across * kStepRows;
    firstUnit = block % across * kStepUnits;
    uint32_t down = firstRow + threadInBlock() % kBlockCells / kStepUnits;
    uint32_t unit = firstUnit + threadInBlock() % kStepUnits;
    hasCell = threadInBlock() < kBlockCells && down <= lastRow && unit <= lastUnit;
    row = min(down, lastRow);
    units = {min(unit, lastUnit), call.units};
  }

  uint32_t lastRow, lastUnit, firstRow, firstUnit;
  int64_t row;
  Units units;
  bool hasCell;
};

/// Fills `gateSums`. The factors have one part that all gates take, or a part for each. The lanes
/// of a warp divide the depth. Layers that are small enough for it have 32-bit offsets.
template <int Gates, int Parts>
MLC_INLINE void multiply(const SingleStep &step, const Place &place) {
  uint32_t warp = threadInBlock() / kWarpThreads, lane = threadInBlock() % kWarpThreads;
  uint32_t gate = warp % kMostGates, rowsAbove = warp / kMostGates * kWarpRows;
  if (gate < Gates) {
    uint32_t pitch = step.pitch, gateStart = gate * (place.lastUnit + 1);
    auto vectorAt = [&](const float *matrix, uint32_t row, uint32_t term) {
      return *reinterpret_cast<const Float4 *>(matrix + (row * pitch + term));
    };
    float sums[kWarpSums] = {};
#pragma nounroll
    for (uint32_t term = 4 * lane; term < pitch; term += 4 * kWarpThreads) {
      Float4 weights[kStepUnits];
#pragma unroll
      for (int unit = 0; unit < kStepUnits; ++unit)
        weights[unit] =
            vectorAt(step.matrix, gateStart + min(place.firstUnit + unit, place.lastUnit), term);
#pragma unroll
      for (int down = 0; down < kWarpRows; ++down) {
        uint32_t row = min(place.firstRow + rowsAbove + down, place.lastRow);
        Float4 factors = vectorAt(step.factors, row * Parts + gate % Parts, term);
#pragma unroll
        for (int index = 0; index < 4 * kStepUnits; ++index) {
          int unit = index % kStepUnits, next = index / kStepUnits;
          float &sum = sums[down * kStepUnits + unit];
          sum = multiplyAdd(factors[next], weights[unit][next], sum);
        }
      }
    }
    sumOverLanes<kWarpSums>(sums);
    constexpr int kKept = kWarpSums / kWarpThreads;
    for (int index = 0; index < kKept; ++index)
      gateSums[gate][rowsAbove * kStepUnits + lane * kKept + index] = sums[index];
  }
  __gpu_sync_threads();
}

template <typename Cell, bool Multiplies>
MLC_INLINE void runStep(const RecurCall &call, const SingleStep &step) {
  Place place(call);
  if (!Multiplies && !place.hasCell)
    return;
  Units units = place.units;
  int64_t position = call.position(place.row, step.index);
  ForwardStep<Cell> cell(call, position, units);
  float sums[Cell::kGates], states[Cell::kStates];
  units.load(sums, call.bias, 0);
  for (int state = 0; state < Cell::kStates; ++state)
    states[state] = units.load(call.statesOut[state], place.row);
  if (Multiplies)
    multiply<Cell::kGates, 1>(step, place);
  if (!place.hasCell)
    return;

  for (int gate = 0; gate < Cell::kGates; ++gate)
    sums[gate] += Multiplies ? gateSums[gate][threadInBlock()]
                             : units.load(step.product, place.row * Cell::kGates + gate);
  cell.run(sums, states);
  cell.write(call, position, units);
  for (int state = 0; state < Cell::kStates; ++state)
    units.store(states[state], call.statesOut[state], place.row);
  Units{units.first, step.pitch}.store(states[0], step.nextFactors, place.row);
}

template <typename Cell, bool Multiplies>
MLC_INLINE void runStep(const RecurGradCall &call, const SingleStep &step) {
  Place place(call);
  if (!Multiplies && !place.hasCell)
    return;
  Units units = place.units;
  bool isLast = step.index == call.steps;
  int64_t position = call.position(place.row, isLast ? 0 : call.steps - 1 - step.index);
  BackwardStep<Cell> cell(call, position, units);
  float grads[Cell::kStates], biasGrads[Cell::kGates];
  units.load(biasGrads, call.biasGrads, place.row);
  for (int state = 0; state < Cell::kStates; ++state)
    grads[state] = units.load(call.statesOut[state], place.row);
  if (Multiplies)
    multiply<Cell::kGates, Cell::kGates>(step, place);
  if (!place.hasCell)
    return;

  float product = Multiplies ? 0 : units.load(step.product, place.row);
  for (int gate = 0; Multiplies && gate < Cell::kGates; ++gate)
    product += gateSums[gate][threadInBlock()];
  if (isLast)
    return units.store(grads[0] + product, call.statesOut[0], place.row);
  cell.run(product, grads, biasGrads);
  cell.write(call, position, units);
  for (int state = 0; state < Cell::kStates; ++state)
    units.store(grads[state], call.statesOut[state], place.row);
  units.store(biasGrads, call.biasGrads, place.row);
  Units{units.first, step.pitch}.store(cell.sumsGrad, step.nextFactors, place.row);
}

} // namespace

/// Sets up all that `step` points to, and the states. Only the backward pass has `biasGrads`. Needs
/// a thread for each element of the largest of them.
extern "C" __gpu_kernel void beginSteps(RecurrentCall call, SingleStep step, float *biasGrads) {
  int64_t index = threadInGrid(), line = index / step.pitch, term = index % step.pitch;
  if (index < call.rows * call.units) {
    call.statesOut[0][index] = call.statesIn[0][index];
    if (call.isLstm())
      call.statesOut[1][index] = call.statesIn[1][index];
  }
  if (biasGrads && index < call.rows * call.width())
    biasGrads[index] = 0;
  if (line < call.rows * (biasGrads ? call.gateCount() : 1)) {
    step.factors[index] =
        biasGrads || term >= call.units ? 0 : call.statesIn[0][line * call.units + term];
    step.nextFactors[index] = 0;
  }
  if (step.matrix && line < call.width()) {
    int64_t unit = line % call.units;
    int64_t from =
        biasGrads ? unit * call.width() + line - unit + term : term * call.width() + line;
    step.matrix[index] = term < call.units ? call.kernel[from] : 0;
  }
}

#define MLC_STEP_KERNELS(Cell, suffix, multiplies)                                                 \
  extern "C" __gpu_kernel void run##Cell##suffix(RecurCall call, SingleStep step) {                \
    runStep<Cell, multiplies>(call, step);                                                         \
  }                                                                                                \
  extern "C" __gpu_kernel void undo##Cell##suffix(RecurGradCall call, SingleStep step) {           \
    runStep<Cell, multiplies>(call, step);                                                         \
  }

MLC_STEP_KERNELS(Lstm, Step, true)
MLC_STEP_KERNELS(Lstm, Cells, false)
MLC_STEP_KERNELS(Gru, Step, true)
MLC_STEP_KERNELS(Gru, Cells, false)

} // namespace mlc::cuda
