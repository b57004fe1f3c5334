#pragma once

#include "llvm/ADT/StringMap.h"

#include <string>

namespace mlc::frontend {

/// Hands out "dense", "dense_1", "dense_2".
class UniqueNames {
public:
  std::string take(const std::string &base) {
    std::string name = base;
    while (!repeats.try_emplace(name, 0).second)
      name = base + "_" + std::to_string(++repeats[base]);
    return name;
  }

  bool isTaken(llvm::StringRef name) const { return repeats.contains(name); }
  auto taken() const { return repeats.keys(); }

private:
  llvm::StringMap<int64_t> repeats;
};

} // namespace mlc::frontend
