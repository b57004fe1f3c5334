#pragma once

#include "runtime/hooks/callbacks/arguments.h"
#include "runtime/training/hook.h"

namespace mlc::callbacks {

/// The value in the logs that a callback watches, and which way is better.
class Monitor {
public:
  /// The best value so far, as a callback's state holds it.
  struct Best {
    int64_t isSet = 0;
    double value = 0;
  };

  /// Takes `monitor` and `mode`.
  explicit Monitor(Arguments &arguments, double minDelta = 0);

  const std::string &name() const { return logName; }
  /// Such as "min val_loss". A best value means nothing under another goal.
  std::string goal() const;

  /// Refuses a name that is not among `logNames`, or that does not tell which way is better.
  void check(const std::vector<std::string> &logNames) const;

  bool improves(double value, double reference) const;
  /// Makes `value` the best, if it is. Returns whether it was.
  bool update(Best &best, double value) const;

private:
  enum class Mode : uint8_t { Unknown, Min, Max };
  static Mode modeOf(std::string_view name);

  std::string className, logName;
  Mode mode;
  double minDelta;
};

} // namespace mlc::callbacks
