// What `mlc doctor` looks at. No check throws: what it cannot find is a finding too.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace mlc::cli {

struct Finding {
  enum class State : uint8_t {
    Ok,
    Missing, ///< The machine lacks it, and mlc works without.
    Broken,  ///< It is part of mlc, and does not work.
  };

  State state;
  std::string subject;
  std::string text; ///< What was found, or else the cause and its remedy.
  std::string cost; ///< What does not work because of it, if anything.
};

std::vector<Finding> checkInstallation();
Finding checkCpu();
Finding checkUcc();
/// Also NVIDIA's driver, libraries and assembler.
std::vector<Finding> checkGpus();

} // namespace mlc::cli
