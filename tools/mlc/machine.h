#pragma once

#include "runtime/cluster/place.h"
#include "tools/mlc/request.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlc::cli {

/// Picks the target and the replicas that the user left open, by the GPUs of this machine, and says
/// what it picked. Throws if the user asked for GPUs and `model` cannot run on any.
///
/// The chief and the workers of a cluster meet for this, and go by the GPUs of them all.
void fitToMachine(Request &request, mlir::ModuleOp model,
                  const std::optional<cluster::Place> &place);

} // namespace mlc::cli
