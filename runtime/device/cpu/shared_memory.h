#pragma once

#include "runtime/device/backend.h"

namespace mlc::cpu {

/// Collectives for devices that can all address each other's memory, one for each of `devices`.
/// Values are combined in the order of the replicas, so the bits do not depend on the binding.
/// In a cluster that holds for the replicas of this task, and `network` does the rest.
std::vector<std::unique_ptr<Collectives>>
shareMemory(const abi::Schedule &schedule, std::span<const ReplicaRange> devices, int teamSize,
            std::unique_ptr<Collectives> network = nullptr);

} // namespace mlc::cpu
