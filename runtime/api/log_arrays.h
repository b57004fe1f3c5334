#pragma once

#include "runtime/training/hook.h"

namespace mlc::api {

/// Logs as C code takes them. The names point into `logs`.
struct LogArrays {
  explicit LogArrays(const Logs &logs) {
    for (const auto &[name, value] : logs) {
      names.push_back(name.c_str());
      values.push_back(value);
    }
  }

  std::vector<const char *> names;
  std::vector<double> values;
};

} // namespace mlc::api
