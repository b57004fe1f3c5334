// Decides where each tensor of a fused function lies.
#pragma once

#include "compiler/memory/arena.h"
#include "compiler/memory/fixed_offsets.h"
#include "compiler/memory/lifetimes.h"
#include "dialects/exec/ops.h"
#include "dialects/nn/ops.h"

namespace mlc {

struct Place {
  bool operator==(const Place &) const = default;

  exec::Space space = exec::Space::Arena;
  int64_t index = 0; ///< Of the external buffer or, in the arena, of the allocation.
  int64_t offset = 0;
  llvm::SmallVector<int64_t, 2> loopStrides;
};

struct Copy {
  mlir::Type type;
  Place from, to;
};

class Places {
public:
  /// `slack` is as for `--plan-memory`.
  Places(mlir::func::FuncOp function, const FixedOffsets &fixed, const mlir::SymbolTable &symbols,
         int64_t slack = 0);

  Place placeOf(mlir::Value value) const { return places.at(lifetimes.ownerOf(value)); }
  /// The bytes from the start of its space, or of its external buffer.
  int64_t offsetOf(const Place &place) const;
  /// The copies that bring values to where `op` needs them.
  llvm::SmallVector<Copy> copiesBefore(mlir::Operation *op) const { return copies.lookup(op); }
  /// The one buffer that holds all the tensors of a reduction. It begins with the first of them.
  mlir::RankedTensorType bucketType(dist::StartOp start) const;
  int64_t arenaBytes() const { return arenaSize; }

private:
  /// A value that must be in a given place when its block ends.
  struct Delivery {
    mlir::Value value;
    Place place;
    mlir::Value occupant; ///< What lies there until then, if anything.
  };

  void planBlock(mlir::Block &block, llvm::ArrayRef<Delivery> deliveries, size_t depth);
  void planScan(nn::ScanOp scan, size_t depth);
  void planBucket(dist::StartOp start);
  void planStart(dist::StartOp start);
  void planWork(mlir::Operation *op);
  void planResult(mlir::OpResult result);
  void planCopies(mlir::Operation *terminator, llvm::ArrayRef<Delivery> deliveries);
  bool canOverwrite(mlir::OpResult result, mlir::Value occupant) const;
  int64_t slackOf(int64_t bytes) const;
  Place allocate(mlir::Type type, int64_t first, int64_t last);

  const FixedOffsets &fixed;
  const mlir::SymbolTable &symbols;
  int64_t slack;
  Lifetimes lifetimes;
  llvm::DenseMap<mlir::Value, Place> places;
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<Copy>> copies;
  std::vector<Allocation> allocations;
  int64_t arenaSize = 0;
};

} // namespace mlc
