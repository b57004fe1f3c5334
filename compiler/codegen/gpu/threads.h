// Chooses which thread of a GPU runs which iterations of one `linalg.generic`.
//
// An *item* is one vector of the parallel iterations, and a *term* one vector of the reducing ones.
// Each item has a team of threads, which take its terms in turn. A thread's number in its block is
//
//     (group * team + member) * columns + column
//
// so that neighbouring threads walk along whichever of the two lies next to each other in memory.
#pragma once

#include "compiler/codegen/loops.h"

namespace mlc {

inline constexpr int64_t kWarpThreads = 32;

/// One place of a mixed-radix number. Each unit of it advances `loop` by `step`.
struct Digit {
  size_t loop;
  int64_t count, step;
};

/// A number that counts through some of the loops.
struct Counter {
  int64_t total() const;

  llvm::SmallVector<Digit> digits; ///< The lowest first.
};

struct ThreadLayout : VectorLoops {
  int64_t itemsInBlock() const;
  int64_t blocks() const { return llvm::divideCeilSigned(items.total(), itemsInBlock()); }

  Counter items, terms;
  int64_t team = 1, columns = 1; ///< Powers of two.
  int64_t termsAtOnce = 1;       ///< How many a thread loads before it stores.
};

/// Teams grow until there are `enoughThreads`. The default keeps the largest GPUs busy.
ThreadLayout chooseThreads(mlir::linalg::GenericOp op, int64_t enoughThreads = 1 << 18);

} // namespace mlc
