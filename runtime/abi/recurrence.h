// What the routines for recurrent layers are asked to do.
#pragma once

#include <stdint.h>

namespace mlc::abi {

/// A call of `nn.recur` or `nn.recur_grad`, whose buffers are that op's operands and results. The
/// first result may share its memory with the first operand.
struct Recurrence {
  enum class Cell : uint8_t { Lstm, Gru };

  Cell cell = Cell::Lstm;
  int64_t rows = 0, steps = 0, units = 0;
  bool reverse = false;
  bool saves = false; ///< Whether a forward call has the results `gates` and `memory`.
};

} // namespace mlc::abi
