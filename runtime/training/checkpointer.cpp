#include "runtime/training/checkpointer.h"

#include "runtime/data/stored_schema.h"
#include "runtime/support/text.h"

#include <algorithm>
#include <format>

namespace mlc {

static constexpr double kDefaultSeconds = 600;
static constexpr int64_t kDefaultKept = 5;

Checkpointer::Checkpointer(Runner &runner, const FitPlan &plan, const FitOptions &options,
                           Position &position)
    : runner(runner), session(runner.session()), plan(plan), options(options), position(position),
      store(*options.modelDir, session.model(), options.keepCheckpointMax.value_or(kDefaultKept),
            [&runner](const std::string &text) { runner.note(text); }) {}

void Checkpointer::resume(const std::function<void(const data::Schema &)> &replan) {
  std::optional<checkpoint::Restored> restored = store.restore();
  if (!restored) {
    settings = describeJob(session, plan, options);
    return;
  }
  checkpoint::Run &run = restored->run;
  data::renameOnlyOutput(run.preprocessing.schema, session.model());
  if (run.preprocessing.schema != session.preprocessing().schema)
    replan(run.preprocessing.schema);
  float givenRate = session.learningRate();
  restoreSession(*restored);
  position = positionOf(run);
  if (!restored->hasMetrics)
    position.validatedStep = 0;
  if (run.rowInPass >= plan.training.size()) // The data has shrunk.
    position.nextRow = {run.pass + 1, 0};

  // A hook's decision to stop holds only as long as the hooks are the same.
  savedRewind = Rewind::takeFrom(run.hooks);
  bool staysStopped = Rewind::wasStopped(savedRewind, run.stoppedByHook) &&
                      !hasChanged(kHooksSetting, run.settings, settings);
  bool goesOn = !staysStopped && plan.totalsFrom(position).steps > position.step;
  if (goesOn && !savedRewind.empty()) {
    Rewind::apply(std::exchange(savedRewind, {}), runner, run.hooks);
    position.validatedStep = 0;
  }
  // This comes last, so that a new rate also wins over the one that was rewound.
  if (hasChanged(kRateSetting, run.settings, settings))
    session.restoreLearningRate(givenRate);
  if (!goesOn)
    keepPreprocessing(run);

  runner.restoreHooks(run.hooks);
  runner.stopped = run.stoppedByHook && !goesOn;
  runner.resumed = isUnchanged = true;
  noteResumption(restored->path, goesOn, staysStopped);
  if (std::string changes = listChanges(run.settings, settings); !changes.empty())
    runner.note("changed since that checkpoint:" + changes);
}

void Checkpointer::restoreSession(const checkpoint::Restored &restored) {
  const checkpoint::Run &run = restored.run;
  if (!options.replacesSeed)
    session.restoreSeed(run.seed);
  session.restoreUnchosenPreprocessing(run.preprocessing);
  settings = describeJob(session, plan, options);
  // To give no rate is not to give a new one, unless the model was compiled with one.
  if (!session.hasChosenLearningRate() && settings.contains(kRateSetting) &&
      run.settings.contains(kRateSetting) &&
      !hasChanged(kCompiledRateSetting, run.settings, settings))
    settings[kRateSetting] = run.settings.at(kRateSetting);

  session.restore(restored.state);
  session.restoreLearningRate(static_cast<float>(run.learningRate));
  if (!restored.hasMetrics) {
    session.resetMetrics(Phase::Train);
    session.resetMetrics(Phase::Eval);
    runner.note("the checkpoint has other metrics, so this epoch's count from here");
  }
}

void Checkpointer::keepPreprocessing(const checkpoint::Run &run) {
  session.restorePreprocessing(run.preprocessing);
  Settings kept = describeJob(session, plan, options);
  for (const char *name : {kScaleSetting, kPreprocessSetting}) {
    if (!hasChanged(name, kept, settings))
      continue;
    settings.erase(name);
    if (kept.contains(name))
      settings[name] = kept[name];
    runner.note(
        std::format("no step trains with the new {}, so the weights keep the checkpoint's, {}",
                    name, kept.contains(name) ? kept[name] : "none"));
  }
}

void Checkpointer::noteResumption(const std::filesystem::path &path, bool goesOn,
                                  bool staysStopped) {
  std::string steps = formatCount(position.step, "step");
  if (goesOn || position.isEpochOpen())
    runner.note(std::format("resuming from {}, after {}", path.string(), steps));
  else if (staysStopped)
    runner.note(std::format("no step is left: a callback or hook stopped the job after {}, as {} "
                            "records; it goes on only with other callbacks or hooks",
                            steps, path.string()));
  else
    runner.note(std::format("no step is left: {} has {}; to go on, raise --epochs or --steps, "
                            "which are totals",
                            path.string(), steps));
}

void Checkpointer::begin(Job &) {
  markRewind();
  if (rewind)
    rewind->overlay(savedRewind);
  if (!isOver() && std::ranges::any_of(runner.hooks, &Hook::needsFirstCheckpoint)) {
    startSave(runner.saveHooks());
    store.finish();
  }
}

void Checkpointer::beforeStep(Job &) {
  if (runner.state.activity != Activity::Validating || runner.state.batchesDone > 0)
    return;
  const std::vector<abi::Variable> &variables = session.model().variables;
  for (size_t i = 0; i < variables.size(); ++i)
    if (variables[i].role == abi::Role::RowState) {
      std::span<const float> values = session.state()[i].as<float>();
      statesBeforeValidation[i].assign(values.begin(), values.end());
    }
}

void Checkpointer::afterStep(Job &) {
  consider(runner.state.activity == Activity::Training && !runner.state.endsEpoch &&
           plan.stepsToValidation(position) > 0);
}

void Checkpointer::afterValidation(Job &) {
  statesBeforeValidation.clear();
  consider(!runner.state.endsEpoch);
}

void Checkpointer::endEpoch(Job &) { consider(true); }

void Checkpointer::consider(bool isAtRest) {
  isUnchanged = false;
  store.poll();
  markRewind();
  // A regular save waits for the step's validation and report, so that none is done twice.
  if (runner.interrupted || (isAtRest && !isOver() && isDue()))
    startSave(runner.saveHooks());
  if (runner.interrupted) {
    store.finish();
    runner.note("saved " + store.pathOf(position.step).string());
  }
}

bool Checkpointer::isOver() const { return runner.stopped || position.step >= runner.state.steps; }

bool Checkpointer::isDue() const {
  if (options.checkpointSteps && position.step % *options.checkpointSteps == 0)
    return true;
  return (options.checkpointSeconds || !options.checkpointSteps) &&
         secondsBetween(lastSave, runner.state.time) >=
             options.checkpointSeconds.value_or(kDefaultSeconds);
}

void Checkpointer::markRewind() {
  // With no step left in its epoch, a longer job would still end that epoch just as this one does.
  if (!rewind && isOver() && plan.stepsLeftInEpoch(position) > 0)
    rewind.emplace(session, runner.saveHooks(), runner.stopped);
}

void Checkpointer::end(Job &) {
  session.forgetChoiceOfLearningRate();
  NamedBytes hookStates = runner.saveHooks();
  if (isUnchanged && rewind &&
      rewind->differences(session, hookStates, runner.stopped) == savedRewind)
    return;
  session.checkReplicasAgree();
  startSave(std::move(hookStates));
  store.finish();
  runner.note("saved " + store.pathOf(position.step).string());
}

void Checkpointer::abandon(Job &) {
  session.forgetChoiceOfLearningRate();
  store.finish();
}

void Checkpointer::startSave(NamedBytes hookStates) {
  runner.checkNotDiverged();
  if (rewind)
    hookStates.merge(rewind->differences(session, hookStates, runner.stopped));
  store.save({.step = position.step,
              .epochsDone = position.epochsDone,
              .stepsInEpoch = position.stepsInEpoch,
              .pass = position.nextRow.pass,
              .rowInPass = position.nextRow.row,
              .validatedStep = position.validatedStep,
              .reportedStep = position.reportedStep,
              .stoppedByHook = runner.stopped,
              .seed = session.seed(),
              .learningRate = session.learningRate(),
              .preprocessing = session.preprocessing(),
              .settings = settings,
              .hooks = std::move(hookStates)},
             [&](State &snapshot) {
               session.copyState(snapshot);
               for (const auto &[variable, values] : statesBeforeValidation)
                 std::ranges::copy(values, snapshot[variable].as<float>().begin());
             });
  lastSave = Progress::Clock::now();
}

} // namespace mlc
