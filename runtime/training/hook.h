// What runs between the steps of a job. Hooks live on the host and are called once for the job, on
// its own thread, however many replicas there are.
#pragma once

#include "runtime/training/session.h"

#include <chrono>
#include <memory>
#include <optional>

namespace mlc {

enum class Activity : uint8_t { Training, Validating, Evaluating, Predicting };

struct Progress {
  using Clock = std::chrono::steady_clock;

  Activity activity = Activity::Training;
  int64_t epoch = 0, epochs = 0;        ///< From 1. Both 0 outside of training.
  int64_t step = 0, steps = 0;          ///< Training steps: done, also before a resume, and in all.
  int64_t batchesDone = 0, batches = 0; ///< Of this activity, in this epoch.
  double seconds = 0;                   ///< Since the activity began; at an epoch's end, the epoch.
  /// How long this run has waited for batches, in all. Only counted if a hook `timesInput`.
  double secondsWaitingForInput = 0;
  Clock::time_point time; ///< When `seconds` was taken, which spares each hook a look at the clock.
  bool endsEpoch = false; ///< Whether the epoch has had its last training step.
};

inline double secondsBetween(Progress::Clock::time_point from, Progress::Clock::time_point to) {
  return std::chrono::duration<double>(to - from).count();
}

/// The learning rate's name among logs.
inline constexpr const char *kRateLog = "learning_rate";

/// Values by Keras's log names, in Keras's order.
struct Logs : std::vector<std::pair<std::string, double>> {
  std::optional<double> find(std::string_view name) const {
    for (const auto &[key, value] : *this)
      if (key == name)
        return value;
    return std::nullopt;
  }
};

/// A running job, as its hooks see it.
class Job {
public:
  virtual ~Job() = default;

  /// For weights and the learning rate. A hook must not run steps on it.
  virtual Session &session() = 0;
  virtual const Progress &progress() const = 0;
  /// The activity's metrics over its batches so far, as in Keras's batch logs. At the end of an
  /// epoch or of a validation, those of training and then those with "val_". The first call after a
  /// step waits for the devices.
  virtual const Logs &logs() = 0;
  /// Later hooks find this among the same logs, as with "learning_rate" at an epoch's end.
  virtual void addLog(const std::string &name, double value) = 0;
  /// The names that an epoch's logs will have, before any hook adds to them.
  virtual std::vector<std::string> logNames() const = 0;
  /// Whether it goes on from a checkpoint.
  virtual bool isResumed() const = 0;

  /// Ends the job in good order, as Keras's `stop_training` does: after this step, or this epoch's
  /// hooks. The job then counts as finished.
  virtual void stop() = 0;
  /// Leaves the job unfinished, once all hooks have had the present call.
  virtual void interrupt() = 0;
  virtual void note(const std::string &text) = 0;
};

/// An exception from any of these fails the job.
class Hook {
public:
  virtual ~Hook() = default;

  /// Comes after `restore`, and before any step. The place to throw `InputError`.
  virtual void begin(Job &) {}
  /// After each batch of the passes, before the first step, that give layers their statistics.
  virtual void whileAdapting(Job &) {}
  /// Around each batch of every activity.
  virtual void beforeStep(Job &) {}
  virtual void afterStep(Job &) {}
  /// After each validation, whether at the end of an epoch or within one.
  virtual void afterValidation(Job &) {}
  /// In training only, after the epoch's validation.
  virtual void endEpoch(Job &) {}
  /// The job is finished, or was stopped by a hook.
  virtual void end(Job &) {}
  /// Comes in place of `end` if the job is interrupted or fails.
  virtual void abandon(Job &) {}

  /// Whether it reads `secondsWaitingForInput`, which costs each step two looks at the clock.
  virtual bool timesInput() const { return false; }
  /// A file of any name that it replaces, and which therefore must serve nothing else. Or empty.
  virtual std::string outputPath() const { return {}; }

  /// Tells this hook's state from the others' in a checkpoint. Empty for a hook without any.
  virtual std::string stateName() const { return {}; }
  /// Called for each checkpoint, if it has a name. What it has written must be in its files by
  /// then.
  virtual std::string save(Job &) { return {}; }
  virtual void restore(std::string_view state) {}
  /// Whether the state that it begins with must be in a checkpoint before any step.
  virtual bool needsFirstCheckpoint() const { return false; }
  /// Whether raised totals take its state back to before the job's last, short epoch.
  virtual bool isRewound() const { return true; }
};

/// They are called in this order.
using Hooks = std::vector<std::unique_ptr<Hook>>;

} // namespace mlc
