// What the ops mean, in plain loops that follow their descriptions in TableGen and share no code
// with the passes. A new family of ops is one more `evaluate` function.
#pragma once

#include "test/unit/compiler/reference/array.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <array>
#include <map>

namespace mlc::reference {

using Variables = std::map<std::string, Array>;

enum class Precision : uint8_t {
  Double,
  Single, ///< Rounds each op's f32 results, to show how far rounding can move the outcome.
};

class Interpreter {
public:
  /// `rows` is the length of a `?` axis.
  Interpreter(int64_t rows, Variables variables, Precision precision = Precision::Double)
      : rows(rows), before(variables), after(std::move(variables)), precision(precision) {}

  /// Returns the operands of the block's terminator. Throws at an op that it does not know.
  Arrays run(mlir::Block &block, Arrays arguments);

  const Array &operator()(mlir::Value value) const { return values.at(value.getImpl()); }
  nn::Shape shapeOf(mlir::Value value) const { return withRows(nn::shapeOf(value), rows); }

  const int64_t rows;
  const Variables before;
  Variables after;

private:
  Arrays evaluate(mlir::Operation *op);

  Precision precision;
  std::map<const void *, Array> values;
};

/// The results of an op, or nothing if it belongs to another family.
using Evaluation = std::optional<Arrays>;

inline Evaluation only(Array result) {
  Arrays results;
  results.push_back(std::move(result));
  return results;
}

Evaluation evaluateAttention(mlir::Operation *op, Interpreter &in);
Evaluation evaluatePointwise(mlir::Operation *op, Interpreter &in);
Evaluation evaluateShape(mlir::Operation *op, Interpreter &in);
Evaluation evaluateReduction(mlir::Operation *op, Interpreter &in);
Evaluation evaluateRecurrence(mlir::Operation *op, Interpreter &in);
Evaluation evaluateTable(mlir::Operation *op, Interpreter &in);
Evaluation evaluateWindow(mlir::Operation *op, Interpreter &in);

std::array<uint32_t, 4> philox(std::array<uint32_t, 4> counter, std::array<uint32_t, 2> key);

} // namespace mlc::reference
