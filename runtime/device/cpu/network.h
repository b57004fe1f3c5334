#pragma once

#include "runtime/device/backend.h"

namespace mlc::cpu {

/// Collectives among the tasks of a cluster, whose replicas are `tasks`. A start takes the buffers
/// of one replica, which stands for its task: a reduction's holds what the task's replicas come to,
/// and a gather's targets hold the task's own part already. Any thread may start or wait.
///
/// Every task calls this at once. Throws if a sum of known values comes back wrong.
std::unique_ptr<Collectives> joinTasks(cluster::Cluster &cluster, const abi::Schedule &schedule,
                                       std::vector<ReplicaRange> tasks);

} // namespace mlc::cpu
