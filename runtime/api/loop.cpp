#include "runtime/api/loop.h"

#include "runtime/api/job_options.h"
#include "runtime/training/jobs.h"

#include <utility>

namespace mlc::api {

Loop::Loop(Session &session, Tally &tally, const mlc_callbacks &callbacks, NoteSink note)
    : tally(tally), runner(session, makeHooks(session, callbacks, byProducts), std::move(note)) {}

Loop::~Loop() { runner.abandonHooks(); }

void Loop::enterTraining() {
  runner.state.step = tally.steps;
  runner.state.epoch = tally.epochs + 1;
  runner.enter(Activity::Training, tally.stepsInEpoch, 0, epochStart);
}

/// An interruption cannot leave the host's loop, so it becomes a request to stop.
template <typename Calls>
void Loop::announce(Calls calls) {
  try {
    calls();
  } catch (const Interrupted &) {
    runner.interrupted = false;
    runner.stop();
  }
}

void Loop::begin() {
  runner.resumed = tally.steps > 0;
  runner.restoreHooks(tally.hookStates);
  enterTraining();
  runner.beginHooks();
}

void Loop::trainStep(Batch &batch) {
  endValidation();
  enterTraining();
  auto step = [&](Batch &) {
    runner.session().trainStep(batch);
    tally.countStep();
    runner.state.step = tally.steps;
  };
  announce([&] { runner.runStep([&]() -> Batch & { return batch; }, step); });
}

void Loop::evalStep(Batch &batch) {
  if (validationSteps == 0)
    validationStart = Progress::Clock::now();
  runner.validates = true;
  runner.state.epoch = tally.epochs + 1;
  runner.enter(Activity::Validating, validationSteps++, 0, validationStart);
  auto step = [&](Batch &) { runner.session().evalStep(batch); };
  announce([&] { runner.runStep([&]() -> Batch & { return batch; }, step); });
}

void Loop::endValidation() {
  if (validationSteps == 0)
    return;
  runner.enter(Activity::Validating, std::exchange(validationSteps, 0), 0, validationStart);
  announce([&] { runner.sumUp(&Hook::afterValidation); });
}

void Loop::endEpoch() {
  runner.state.endsEpoch = true;
  endValidation();
  enterTraining();
  tally.countEpoch();
  announce([&] { runner.sumUp(&Hook::endEpoch); });
  runner.state.endsEpoch = runner.validates = false;
  epochStart = Progress::Clock::now();
}

void Loop::end() {
  endValidation();
  runner.session().finishTraining();
  runner.endHooks();
  tally.hookStates = runner.saveHooks();
  byProducts.checkComplete();
}

NamedBytes Loop::saveHooks() { return runner.saveHooks(); }

bool Loop::takeStopRequest() { return std::exchange(runner.stopped, false); }

} // namespace mlc::api
