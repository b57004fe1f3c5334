#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

namespace mlc {

namespace abi {
struct Command;
struct Schedule;
} // namespace abi

using Instant = std::chrono::steady_clock::time_point;

/// Replicas [first, first + count) of a schedule.
struct ReplicaRange {
  int64_t first = 0, count = 0;
};

/// What the devices did and when, by the host's clock. It points into the program's schedule.
struct Timeline {
  struct Span {
    const abi::Command *command;
    ReplicaRange replicas; ///< One, or for a start or a wait all of the device's.
    Instant begin, end;
  };

  struct Track {
    ReplicaRange replicas;
    std::vector<Span> spans; ///< In order, and never overlapping.
  };

  const abi::Schedule *schedule = nullptr;
  std::vector<Track> devices;
};

} // namespace mlc
