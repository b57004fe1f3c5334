// What one step of a recurrent layer computes. Sequences here are [time, batch, ...], and images
// have their channels last.
#pragma once

#include "compiler/frontend/import/layer_call.h"
#include "dialects/nn/recurrence.h"

namespace mlc::frontend {

struct Cell {
  /// The part of all steps that needs no state, which is one large product before the loop.
  Tensor projected;
  /// The next states, of which the first is also the output, from a slice of `projected`.
  std::function<Tensors(const Tensors &states, Tensor projected)> step;
  size_t stateCount = 1;
  nn::Shape stateShape;
  /// If one op can run all steps, this stands for `projected` and `step`. Its mask, which may be
  /// null, and its outputs have the batch first.
  std::function<nn::RecurrentResults(const Tensors &states, Tensor mask, bool reverse)> runAll;
};

/// Where a cell finds its settings and weights, and what it runs over.
struct CellCall {
  LayerCall &call;
  llvm::StringRef sublayer; ///< As `WeightSpec` has it.
  Tensor sequence;
};

using CellFunction = Cell (*)(const CellCall &);

Cell simpleCell(const CellCall &cell);
Cell lstmCell(const CellCall &cell);
Cell gruCell(const CellCall &cell);
/// With as many spatial axes as the sequence has.
Cell convLstmCell(const CellCall &cell);

} // namespace mlc::frontend
