// Traces the work of a planned step back to the layers, through the ops' locations.
#pragma once

#include "dialects/exec/ops.h"
#include "tools/mlc/page/plan.h"

#include <map>

namespace mlc::page {

/// Collects a command's ops by their origins, in the order in which those first appear.
class WorkList {
public:
  void add(Origin origin, llvm::StringRef op = "");
  std::vector<Work> take() { return std::move(work); }

private:
  std::vector<Work> work;
  std::map<Origin, size_t> indices;
};

class Attribution {
public:
  /// The last of `layers` stands for whatever names none of them.
  Attribution(llvm::ArrayRef<Layer> layers, const mlir::SymbolTable &symbols);

  Origin originAt(mlir::Location location) const;

  /// These add what the op does to `work`, and return the origins of its results.
  llvm::SmallVector<Origin> trace(exec::LaunchOp launch, WorkList &work) const;
  llvm::SmallVector<Origin> trace(exec::LibraryOp call, WorkList &work) const;
  llvm::SmallVector<Origin> trace(exec::StartOp start, WorkList &work) const;

private:
  llvm::SmallVector<Origin> traceKernel(llvm::StringRef name, mlir::Location launch,
                                        WorkList &work) const;

  llvm::StringMap<int> byLabel;
  int unknownLayer;
  const mlir::SymbolTable &symbols;
};

} // namespace mlc::page
