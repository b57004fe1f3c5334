#pragma once

#include "runtime/api/image.h"

#include <vector>

namespace mlc::testing {

/// y = w * x under mean squared error and SGD at 0.1, at batch 4, written without the compiler.
/// The weight is "line/kernel", and starts as the seed.
const mlc_model_image *lineModel();
/// The same, but x counts as an id for a layer "table" of 10 rows.
const mlc_model_image *lineModelOnIds();

/// Every x that a training step, and an evaluation step, has seen.
extern std::vector<float> trainedOn, evaluatedOn;

} // namespace mlc::testing
