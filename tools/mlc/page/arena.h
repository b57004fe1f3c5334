// A schedule names only offsets. This finds the tensors again, by who writes and reads them.
#pragma once

#include "dialects/exec/ops.h"
#include "tools/mlc/page/plan.h"

#include <map>

namespace mlc::page {

Tensor describeTensor(mlir::Type element, llvm::ArrayRef<int64_t> shape, int64_t offset);

/// Is told of each access in the order of the commands, and of a command's reads before its writes.
class ArenaTracker {
public:
  struct Loop {
    int first = 0, last = 0; ///< The loop's own command, and the last of its body.
    int64_t count = 0;
  };

  explicit ArenaTracker(std::vector<Buffer> &buffers) : buffers(buffers) {}

  void enter(Loop loop) { loops.push_back(loop); }
  void leave() { loops.pop_back(); }

  /// Returns the buffers that lie there: several in a bucket.
  llvm::SmallVector<int> read(exec::BufferOp place, int now);
  /// Returns a new buffer, unless a loop carries one there.
  int write(exec::BufferOp place, int now, Origin origin);

private:
  /// With all the slices that the loops step through.
  Buffer bufferAt(exec::BufferOp place, int now) const;
  llvm::SmallVector<int> overlapping(const Tensor &tensor) const;

  std::vector<Buffer> &buffers;
  std::map<int64_t, int> present; ///< By offset: those that nothing has overwritten yet.
  std::vector<Loop> loops;
};

} // namespace mlc::page
