#pragma once

#include "dialects/exec/ops.h"
#include "test/unit/compiler/reference/interpreter.h"

namespace mlc::reference {

inline Array applyEpilogue(exec::LibraryOp op, Array product, Interpreter &in) {
  if (op.getEpilogue() == exec::Epilogue::None)
    return product;
  const Array &bias = in(op.getOperand(2));
  for (auto [position, number] : llvm::enumerate(product.values)) {
    number += bias.values[position % bias.values.size()];
    if (op.getEpilogue() == exec::Epilogue::BiasRelu && number < 0)
      number = 0;
  }
  return product;
}

} // namespace mlc::reference
