#pragma once

#include "runtime/support/note.h"
#include "runtime/training/hook.h"

#include <functional>
#include <map>

namespace mlc {

using NamedBytes = std::map<std::string, std::string>;

/// What all jobs share: it calls the hooks, and is the `Job` that they see. Its loop tells it where
/// the job stands, through `state`.
class Runner final : public Job {
public:
  Runner(Session &session, Hooks hooks, NoteSink note)
      : hooks(std::move(hooks)), model(session), noteSink(std::move(note)) {}

  /// Runs `loop` between the hooks' `begin` and their `end` or `abandon`. An `InputError` promises
  /// that no step has run, so a later one leaves as an ordinary failure, unless it is a
  /// `DamagedRow`.
  void run(const std::function<void()> &loop);

  /// The parts of `run`, for a loop that is not a function.
  void beginHooks();
  void endHooks();
  /// Those that have begun and not ended. Their failures become notes.
  void abandonHooks();

  /// Starts an activity, or returns to one that began `since`.
  void enter(Activity activity, int64_t batchesDone, int64_t batches,
             Progress::Clock::time_point since = Progress::Clock::now());

  /// Gives the batch that `load` returns to `step`, between the hooks' calls.
  template <typename Load, typename Step>
  void runStep(Load load, Step step) {
    call(&Hook::beforeStep);
    Progress::Clock::time_point asked = timesInput ? Progress::Clock::now() : start;
    Batch &batch = load();
    if (timesInput)
      state.secondsWaitingForInput += secondsBetween(asked, Progress::Clock::now());
    step(batch);
    hasStepped = true;
    ++state.batchesDone;
    announce(&Hook::afterStep);
  }

  /// Lets the hooks interrupt a pass that comes before the first step.
  void announceAdapting() { announce(&Hook::whileAdapting); }

  /// For the end of a validation or of an epoch, whose logs are those of both phases.
  void sumUp(void (Hook::*event)(Job &)) {
    isSummingUp = true;
    announce(event);
  }

  /// By their states' names. A second hook of one name has "#2" after it.
  std::map<std::string, Hook *> hooksWithState() const;
  NamedBytes saveHooks();
  /// A hook that has no state there starts afresh.
  void restoreHooks(const NamedBytes &states);

  /// Throws if the training loss is not finite. No later step can repair such weights, and they
  /// must not be saved over good ones.
  void checkNotDiverged();

  Session &session() override { return model; }
  const Progress &progress() const override { return state; }
  const Logs &logs() override { return readLogs(); }
  void addLog(const std::string &name, double value) override;
  std::vector<std::string> logNames() const override;
  bool isResumed() const override { return resumed; }
  void stop() override { stopped = true; }
  void interrupt() override { interrupted = true; }
  void note(const std::string &text) override { noteSink(text); }

  Hooks hooks;
  Progress state;
  bool validates = false, resumed = false, stopped = false, interrupted = false;

private:
  void call(void (Hook::*event)(Job &)) {
    for (const auto &hook : hooks)
      (*hook.*event)(*this);
  }

  /// Calls each hook, with a fresh time and fresh logs. Throws if one has interrupted the job.
  void announce(void (Hook::*event)(Job &));
  Logs &readLogs();

  Session &model;
  NoteSink noteSink;
  Progress::Clock::time_point start;
  size_t begun = 0, ended = 0; ///< Among the hooks.
  bool timesInput = false, isSummingUp = false, hasStepped = false;
  std::optional<Logs> knownLogs;
};

} // namespace mlc
