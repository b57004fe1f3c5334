#pragma once

#include "tools/mlc/page/attribution.h"

namespace mlc::page {

/// Adds the commands and buffers of the training step to a plan that has its variables.
void addStep(Plan &plan, const mlir::SymbolTable &symbols, const Attribution &attribution);

} // namespace mlc::page
