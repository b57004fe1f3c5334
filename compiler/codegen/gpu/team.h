// Combines what the threads of a team have each reduced, in a fixed order.
#pragma once

#include "compiler/codegen/gpu/threads.h"
#include "dialects/nn/tensor.h"

namespace mlc {

/// One scalar for each reduced result of a kernel.
using Totals = llvm::SmallVector<mlir::Value, 2>;
/// The totals of each element that a team computes.
using Elements = llvm::SmallVector<Totals, 4>;

class TeamReducer {
public:
  /// `results` are the op's reduced ones.
  TeamReducer(mlir::linalg::GenericOp op, llvm::ArrayRef<unsigned> results,
              const ThreadLayout &layout);

  /// The i32 words of shared memory that `reduce` needs.
  int64_t sharedWords() const;

  /// Takes this thread's vector for each result, and returns the team's: as scalars if the lanes
  /// are terms too. Only the team's first member gets them right. All of a block must call it.
  llvm::SmallVector<mlir::Value> reduce(nn::Builder &builder, mlir::ValueRange vectors,
                                        mlir::Value thread, mlir::Value shared) const;

private:
  Totals combine(nn::Builder &builder, const Totals &mine, const Totals &other) const;
  /// `otherWords` is what `toWords` gave for another thread's elements.
  void combineWith(nn::Builder &builder, Elements &elements, mlir::ValueRange otherWords) const;
  /// In each warp, the first `columns` threads hold its totals.
  void reduceAcrossWarps(nn::Builder &builder, Elements &elements, int64_t columns,
                         mlir::Value thread, mlir::Value shared) const;
  bool lanesAreTerms() const { return layout.loops[layout.vectorLoop].reduces; }
  int64_t warpsInTeam() const { return layout.team * layout.columns / kWarpThreads; }

  mlir::linalg::GenericOp op;
  llvm::ArrayRef<unsigned> results;
  const ThreadLayout &layout;
};

} // namespace mlc
