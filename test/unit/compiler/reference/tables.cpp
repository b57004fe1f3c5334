#include "dialects/exec/ops.h"
#include "dialects/nn/ops.h"
#include "test/unit/compiler/reference/interpreter.h"

using namespace mlir;

namespace mlc::reference {

/// Visits each element of `rows` with its element of `table`, unless its id is out of range.
static void zipRows(auto &rows, const Array &ids, auto &table, auto visit) {
  forEachPoint(rows.shape, [&](const Point &at) {
    Point entry = {static_cast<int64_t>(ids[Point(at.begin(), at.end() - 1)]), at.back()};
    if (table.contains(entry))
      visit(rows.values[rows.position(at)], table.values[table.position(entry)]);
  });
}

static Array gather(const Array &table, const Array &ids, nn::ShapeRef shape) {
  Array rows(shape);
  zipRows(rows, ids, table, [](Number &row, Number entry) { row = entry; });
  return rows;
}

static Array scatterAdd(const Array &ids, const Array &rows, nn::ShapeRef shape) {
  Array table(shape);
  zipRows(rows, ids, table, [](Number row, Number &entry) { entry += row; });
  return table;
}

static Array take(const Array &input, const Array &indices, nn::ShapeRef shape) {
  size_t rank = indices.shape.size();
  return tabulate(shape, [&](Point at) {
    at[rank - 1] = static_cast<int64_t>(indices[Point(at.begin(), at.begin() + rank)]);
    return input.contains(at) ? input[at] : 0;
  });
}

static Arrays mergeRows(const Array &ids, const Array &rows, int64_t entries) {
  Array unique(ids.shape, -1);
  for (auto [position, id] : llvm::enumerate(ids.values))
    if (id >= 0 && id < entries && !llvm::is_contained(unique.values, id))
      unique.values[position] = id;
  return {unique, gather(scatterAdd(ids, rows, {entries, rows.shape.back()}), unique, rows.shape)};
}

static Array putRows(Array table, const Array &ids, const Array &rows) {
  zipRows(rows, ids, table, [](Number row, Number &entry) { entry = row; });
  return table;
}

Evaluation evaluateTable(Operation *op, Interpreter &in) {
  auto operand = [&](unsigned index) -> const Array & { return in(op->getOperand(index)); };
  auto library = dyn_cast<exec::LibraryOp>(op);
  Attribute routine = library ? library.getRoutine() : Attribute();
  if (isa<nn::GatherOp>(op))
    return only(gather(operand(0), operand(1), in.shapeOf(op->getResult(0))));
  if (isa<nn::TakeOp>(op))
    return only(take(operand(0), operand(1), in.shapeOf(op->getResult(0))));
  if (isa<nn::ScatterAddOp>(op))
    return only(scatterAdd(operand(0), operand(1), in.shapeOf(op->getResult(0))));
  if (auto merge = dyn_cast<nn::MergeRowsOp>(op))
    return mergeRows(operand(0), operand(1), static_cast<int64_t>(merge.getEntries()));
  if (auto merge = dyn_cast_if_present<exec::MergeRowsAttr>(routine))
    return mergeRows(operand(0), operand(1), merge.getEntries());
  if (isa<nn::PutRowsOp>(op) || isa_and_nonnull<exec::PutRowsAttr>(routine))
    return only(putRows(operand(0), operand(1), operand(2)));
  return std::nullopt;
}

} // namespace mlc::reference
