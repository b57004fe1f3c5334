#pragma once

#include <algorithm>
#include <chrono>

namespace mlc::cluster {

/// Measures a wait that looks at it several times a second. A longer gap counts as less, so that a
/// job which was suspended as a whole does not wake up to find its time spent.
class AwakeClock {
public:
  double seconds() {
    constexpr double kLongestGap = 0.5;
    Clock::time_point now = Clock::now();
    total += std::min(std::chrono::duration<double>(now - last).count(), kLongestGap);
    last = now;
    return total;
  }

private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point last = Clock::now();
  double total = 0;
};

} // namespace mlc::cluster
