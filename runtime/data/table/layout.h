// Decides what each of a table's columns is for.
#pragma once

#include "runtime/data/dataset.h"
#include "runtime/data/input_kind.h"
#include "runtime/data/table/table.h"

namespace mlc::data {

/// Positions in a table.
using Columns = std::vector<size_t>;

struct InputLayout {
  Columns columns;
  /// What training learned of each. Empty if that is still to be learned.
  std::vector<InputColumn> learned;
};

struct Layout {
  std::vector<InputLayout> inputs; ///< One for each of `Model::inputs`.
  std::vector<Columns> targets;    ///< One for each of `Model::outputs`, or none for prediction.
  std::optional<size_t> sampleWeight;
  Columns keys;            ///< Those that `--keep` names.
  std::set<size_t> oneHot; ///< Those whose cells are categories or classes, even if numbers.
};

/// Goes by the flags, then by the schema, then by the columns' names.
Layout chooseLayout(const Table &table, const DataOptions &options, const RowRequest &request);

/// The names, folded, that a header may be expected to have.
std::set<std::string> expectedNames(const DataOptions &options, const RowRequest &request);

} // namespace mlc::data
