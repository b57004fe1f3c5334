// The buffers of a recurrent layer's routines, by name. `nn.recur` and `nn.recur_grad` give their
// shapes. Freestanding, since a GPU's kernels take these as their arguments.
#pragma once

#include "runtime/abi/recurrence.h"

namespace mlc {

/// What both directions have.
struct RecurrentCall : abi::Recurrence {
  constexpr bool isLstm() const { return cell == Cell::Lstm; }
  constexpr int stateCount() const { return isLstm() ? 2 : 1; }
  constexpr int gateCount() const { return isLstm() ? 4 : 3; }
  constexpr int64_t width() const { return gateCount() * units; }
  /// Where among [rows, steps] a row is at that step of the forward pass.
  constexpr int64_t position(int64_t row, int64_t step) const {
    return row * steps + (reverse ? steps - 1 - step : step);
  }

  const float *kernel = nullptr;
  const uint8_t *mask = nullptr;
  /// The states, or their gradients, as the routine takes them and as it gives them.
  const float *statesIn[2] = {};
  float *statesOut[2] = {};
};

struct RecurCall : RecurrentCall {
  static constexpr bool kIsGrad = false;

  RecurCall(const abi::Recurrence &sizes, void *const *buffers) : RecurrentCall{sizes} {
    auto next = [&] { return static_cast<float *>(*buffers++); };
    projected = next();
    kernel = next();
    bias = next();
    mask = static_cast<const uint8_t *>(*buffers++);
    for (int state = 0; state < stateCount(); ++state)
      statesIn[state] = next();
    gates = saves ? next() : nullptr;
    memory = saves ? next() : nullptr;
    outputs = next();
    for (int state = 0; state < stateCount(); ++state)
      statesOut[state] = next();
  }

  const float *projected, *bias;
  float *gates, *memory, *outputs;
};

struct RecurGradCall : RecurrentCall {
  static constexpr bool kIsGrad = true;

  RecurGradCall(const abi::Recurrence &sizes, void *const *buffers) : RecurrentCall{sizes} {
    auto next = [&] { return static_cast<float *>(*buffers++); };
    gates = next();
    kernel = next();
    memory = next();
    mask = static_cast<const uint8_t *>(*buffers++);
    outputsGrad = next();
    for (int state = 0; state < stateCount(); ++state)
      statesIn[state] = next();
    projectedGrad = next();
    biasGrads = next();
    for (int state = 0; state < stateCount(); ++state)
      statesOut[state] = next();
    sumsGrad = isLstm() ? nullptr : next();
  }

  const float *gates, *memory, *outputsGrad;
  float *projectedGrad, *biasGrads, *sumsGrad;
};

} // namespace mlc
