// What an op's location says of where in the model it came from.
#pragma once

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Location.h"

namespace mlc {

/// Marks on a location. An op with neither belongs to the forward pass.
inline constexpr llvm::StringLiteral kBackward = "backward", kUpdate = "update";
/// Marks the location of a launch that `launchLocation` made.
inline constexpr llvm::StringLiteral kOps = "ops";

/// The layer, or other part of the step, that errors and profiles name. Empty if there is none.
inline llvm::StringRef layerAt(mlir::Location location) {
  auto name = location->findInstanceOf<mlir::NameLoc>();
  return name ? name.getName().getValue() : "";
}

/// `layerAt` finds the first of `locations`.
inline mlir::Location marked(llvm::StringRef mark, llvm::ArrayRef<mlir::Location> locations) {
  mlir::MLIRContext *context = locations.front().getContext();
  return mlir::FusedLoc::get(context, locations, mlir::StringAttr::get(context, mark));
}

inline bool hasMark(mlir::Location location, llvm::StringRef mark) {
  auto fused = llvm::dyn_cast<mlir::FusedLocWith<mlir::StringAttr>>(location);
  return fused && fused.getMetadata() == mark;
}

/// Layers share equal kernels, so it is the launch that says where each of the kernel's `ops` came
/// from, in the order of a walk. It counts towards the layer at `main`. A library call likewise
/// lists its epilogue, and a collective its tensors.
inline mlir::Location launchLocation(mlir::Location main, llvm::SmallVector<mlir::Location> ops) {
  ops.insert(ops.begin(), main);
  return marked(kOps, ops);
}

/// Where op number `index` of a launch's kernel came from; `launch` itself if it does not say.
inline mlir::Location locationOfOp(mlir::Location launch, size_t index) {
  if (!hasMark(launch, kOps))
    return launch;
  llvm::ArrayRef<mlir::Location> ops = llvm::cast<mlir::FusedLoc>(launch).getLocations();
  return index + 1 < ops.size() ? ops[index + 1] : ops.front();
}

} // namespace mlc
