#pragma once

#include "runtime/abi/model.h"

#include <optional>

namespace mlc::checkpoint {

/// How the variables of a checkpoint fit those of a program. They are matched by path.
struct Comparison {
  /// Each way in which the weights and the optimizer differ. Any of them rules out resuming.
  std::vector<std::string> weights, optimizer;
  bool sameMetrics = true;
  /// For each of the program's variables, the checkpoint's that has its path, type and shape.
  /// Metrics have none unless all are the same.
  std::vector<std::optional<size_t>> sources;
};

Comparison compare(const abi::Model &saved, const abi::Model &program);

} // namespace mlc::checkpoint
