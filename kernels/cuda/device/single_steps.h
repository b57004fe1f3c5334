// What the kernels for single steps of a recurrent layer share with the code that launches them.
#pragma once

#include "kernels/recurrence.h"

namespace mlc::cuda {

/// What one block covers.
inline constexpr int kStepRows = 16, kStepUnits = 8;

/// A step multiplies what the step before it left, and runs the cells on the result. Between steps
/// the states, or their gradients, are in `statesOut`.
struct SingleStep {
  /// Counts in the order of execution. The backward pass ends with a step that only multiplies.
  int64_t index;
  int64_t pitch; ///< At least the units. Zeros fill the rest.
  /// The output, [rows, pitch], or the gradient of the sums, [rows, gates, pitch].
  float *factors, *nextFactors;
  /// The kernel as [gates, units of the result, pitch], or null if cuBLASLt makes the product.
  float *matrix;
  float *product; ///< cuBLASLt's.
};

} // namespace mlc::cuda
