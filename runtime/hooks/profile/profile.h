#pragma once

#include "runtime/abi/schedule.h"
#include "runtime/device/timeline.h"

#include <filesystem>

namespace mlc::profile {

/// Consecutive steps of a job, as the host and the devices saw them.
struct Profile {
  struct Step {
    int64_t number;
    Instant begin, gotInput, end;
  };

  std::vector<Step> steps;
  Timeline timeline;
  bool includesWarmUp = true;

  /// A collective's layer is only what it was placed beside, and may be empty.
  abi::Label labelOf(const abi::Command &command) const;
};

inline bool isCollective(const abi::Command &command) {
  return command.kind == abi::Command::Kind::Start || command.kind == abi::Command::Kind::Wait;
}

/// In the Trace Event format, which Perfetto and Chrome read. Whole or not at all.
void writeTrace(const Profile &profile, const std::filesystem::path &path);

/// A table of where the time went. The profile has at least one step.
std::string report(const Profile &profile);

} // namespace mlc::profile
