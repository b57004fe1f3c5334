#pragma once

#include <algorithm>
#include <chrono>

namespace mlc::cluster {

/// Measures a wait that looks at it often. A gap of more than `longestGap` seconds counts as that,
/// so that a job which was suspended as a whole does not wake up to find its time spent.
class AwakeClock {
public:
  double seconds(double longestGap = 0.5) {
    Clock::time_point now = Clock::now();
    total += std::min(std::chrono::duration<double>(now - last).count(), longestGap);
    last = now;
    return total;
  }

private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point last = Clock::now();
  double total = 0;
};

} // namespace mlc::cluster
