// How the tasks of a cluster come by their GPUs. It needs none of NVIDIA's headers.
#pragma once

#include "runtime/cluster/cluster.h"
#include "runtime/device/cuda/probe.h"

namespace mlc::cuda {

/// Every task calls it at once, with the GPUs that it sees. Tasks that see the same divide them, in
/// the order of their ranks, and the job takes no more than `most`. Leaves this task's own in
/// `gpus`, and returns how many each has. Throws `InputError` if some see fewer than they are.
std::vector<int64_t> shareGpus(cluster::Cluster &cluster, std::vector<GpuInfo> &gpus, int64_t most);

} // namespace mlc::cuda
