#include "runtime/training/runner.h"

#include "runtime/cluster/cluster.h"
#include "runtime/support/error.h"
#include "runtime/training/jobs.h"

#include <algorithm>
#include <cmath>
#include <format>

namespace mlc {

static constexpr const char *kValidationPrefix = "val_";

void Runner::run(const std::function<void()> &loop) try {
  timesInput = std::ranges::any_of(hooks, &Hook::timesInput);
  try {
    beginHooks();
    loop();
    endHooks();
  } catch (...) {
    abandonHooks();
    throw;
  }
} catch (const data::DamagedRow &) {
  throw;
} catch (const InputError &error) {
  if (hasStepped)
    throw std::runtime_error(error.what());
  throw;
}

void Runner::beginHooks() {
  for (begun = ended = 0; begun < hooks.size(); ++begun)
    hooks[begun]->begin(*this);
}

void Runner::endHooks() {
  while (ended < begun)
    hooks[ended++]->end(*this);
}

void Runner::abandonHooks() {
  while (ended < begun) {
    try {
      hooks[ended++]->abandon(*this);
    } catch (const std::exception &error) {
      note(error.what()); // The first failure stays the job's.
    }
  }
}

void Runner::enter(Activity activity, int64_t batchesDone, int64_t batches,
                   Progress::Clock::time_point since) {
  state.activity = activity;
  state.batchesDone = batchesDone;
  state.batches = batches;
  start = since;
  state.time = Progress::Clock::now();
  state.seconds = secondsBetween(start, state.time);
  isSummingUp = false;
  knownLogs.reset();
}

void Runner::announce(void (Hook::*event)(Job &)) {
  state.time = Progress::Clock::now();
  state.seconds = secondsBetween(start, state.time);
  knownLogs.reset();
  if (std::optional<int> rank =
          model.cluster() ? model.cluster()->takeStopRequest() : std::nullopt) {
    note(model.cluster()->nameOf(*rank) + " was told to stop");
    interrupted = true;
  }
  call(event);
  if (interrupted)
    throw Interrupted(state.epoch == 0 ? "interrupted"
                                       : std::format("interrupted after step {}", state.step));
}

std::map<std::string, Hook *> Runner::hooksWithState() const {
  std::map<std::string, Hook *> named;
  std::map<std::string, int> uses;
  for (const auto &hook : hooks)
    if (std::string name = hook->stateName(); !name.empty()) {
      int use = ++uses[name];
      named[use == 1 ? name : std::format("{}#{}", name, use)] = hook.get();
    }
  return named;
}

NamedBytes Runner::saveHooks() {
  NamedBytes states;
  for (const auto &[name, hook] : hooksWithState())
    states[name] = hook->save(*this);
  return states;
}

void Runner::restoreHooks(const NamedBytes &states) {
  for (const auto &[name, hook] : hooksWithState())
    if (auto saved = states.find(name); saved != states.end())
      hook->restore(saved->second);
}

void Runner::checkNotDiverged() {
  for (const Metric &metric : model.metrics(Phase::Train))
    if (metric.name == "loss" && !std::isfinite(metric.value))
      throw std::runtime_error(std::format(
          "training diverged: the loss became {} in epoch {}; try a learning rate below {}, or "
          "scale the inputs down",
          std::isnan(metric.value) ? "NaN" : "infinite", state.epoch, model.learningRate()));
}

Logs &Runner::readLogs() {
  if (knownLogs)
    return *knownLogs;
  Logs logs;
  auto add = [&](Phase phase, const char *prefix) {
    for (const Metric &metric : model.metrics(phase))
      logs.emplace_back(prefix + std::string(metric.name), metric.value);
  };
  if (state.activity != Activity::Predicting)
    add(isSummingUp || state.activity == Activity::Training ? Phase::Train : Phase::Eval, "");
  if (isSummingUp && validates)
    add(Phase::Eval, kValidationPrefix);
  return knownLogs.emplace(std::move(logs));
}

void Runner::addLog(const std::string &name, double value) {
  Logs &logs = readLogs();
  auto known = std::ranges::find(logs, name, &Logs::value_type::first);
  if (known == logs.end())
    logs.emplace_back(name, value);
  else
    known->second = value;
}

std::vector<std::string> Runner::logNames() const {
  if (state.activity == Activity::Predicting)
    return {};
  std::vector<std::string> names = model.model().metrics;
  if (validates)
    for (const std::string &name : model.model().metrics)
      names.push_back(kValidationPrefix + name);
  return names;
}

} // namespace mlc
