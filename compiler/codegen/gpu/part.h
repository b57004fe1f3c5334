// threads.h chooses what each thread does, lanes.h writes that, and team.h ends the reductions.
#pragma once

#include "compiler/codegen/gpu/team.h"
#include "compiler/codegen/stages.h"

namespace mlc {

/// One `linalg.generic`, as the code of a range of blocks.
class Part {
public:
  Part(const Nest &nest, ThreadLayout threads, nn::Builder &builder);

  int64_t sharedWords() const { return reducer().sharedWords(); }
  /// `block` counts from the part's first. `shared` has at least `sharedWords`.
  void emit(mlir::Value block, mlir::Value thread, mlir::Value shared);

  const ThreadLayout layout;

private:
  TeamReducer reducer() const { return {kernel.op, kernel.reduced, layout}; }
  mlir::Value index(int64_t value);
  mlir::Value divide(mlir::Value x, int64_t by);
  mlir::Value remainder(mlir::Value x, int64_t by);
  mlir::Value multiplyAdd(mlir::Value x, int64_t factor, mlir::Value term);
  mlir::Value isBelow(mlir::Value x, int64_t limit);
  void onlyIf(mlir::Value condition, llvm::function_ref<void()> emitBody);
  void advanceLoops(const Counter &counter, mlir::Value number);
  LaneEmitter lanes();
  /// Runs this thread's next terms from `first` on, or its item if there are none. Returns the new
  /// running vector of each reduced result.
  llvm::SmallVector<mlir::Value> emitTerms(llvm::SmallVector<mlir::Value> running,
                                           mlir::Value first);
  /// Reduces this member's share of the terms.
  mlir::ValueRange emitShare(mlir::Value isBusy, mlir::Value member);

  nn::Builder &builder;
  VectorKernel kernel;
  llvm::SmallVector<mlir::Value> starts; ///< This thread's index in each loop.
};

} // namespace mlc
