#pragma once

#include "runtime/cluster/awake_clock.h"
#include "runtime/cluster/handshake.h"
#include "runtime/cluster/verdict.h"

namespace mlc::cluster {

/// How an evaluator learns that the job has ended. The job neither waits for it nor misses it.
class Onlooker {
public:
  Onlooker(Place place, double timeoutSeconds)
      : place(std::move(place)), timeoutSeconds(timeoutSeconds) {}

  /// Tries to reach the chief, or reads what that has sent. It is a failure to hear nothing for
  /// the timeout. Throws `InputError` if the task is turned away.
  const std::optional<Verdict> &look();
  bool hasReachedChief() const { return link.has_value(); }
  /// For other signs that the job is alive, such as a new checkpoint.
  void renewPatience() { silence = {}; }

private:
  const Place place;
  const double timeoutSeconds;
  std::optional<Link> link;
  std::optional<Verdict> verdict;
  AwakeClock silence;
};

} // namespace mlc::cluster
