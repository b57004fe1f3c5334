#include "runtime/api/job_options.h"

#include "runtime/api/handles.h"
#include "runtime/api/observer.h"
#include "runtime/api/user_hook.h"
#include "runtime/hooks/callbacks/callbacks.h"
#include "runtime/hooks/profile/profiler.h"
#include "runtime/hooks/summaries/summaries.h"
#include "runtime/support/error.h"
#include "runtime/support/text.h"

namespace mlc::api {

FitOptions toFitOptions(const mlc_fit_options &all) {
  auto ifSet = [](int64_t count) {
    return count == MLC_UNSET ? std::nullopt : std::optional(count);
  };
  FitOptions options{.epochs = ifSet(all.epochs),
                     .steps = ifSet(all.steps),
                     .stepsPerEpoch = ifSet(all.steps_per_epoch),
                     .shuffle = all.shuffle,
                     .validationSteps = ifSet(all.validation_steps),
                     .validateEverySteps = ifSet(all.validate_every_steps),
                     .checkpointSteps = ifSet(all.checkpoint_steps),
                     .keepCheckpointMax = ifSet(all.keep_checkpoint_max)};
  if (all.model_dir)
    options.modelDir = all.model_dir;
  options.replacesSeed = all.replaces_seed;
  if (all.checkpoint_seconds != MLC_UNSET)
    options.checkpointSeconds = all.checkpoint_seconds;
  if (all.validation_data)
    options.validationData = all.validation_data->dataset.get();
  if (all.validation_split != 0)
    options.validationSplit = all.validation_split;
  for (size_t i = 0; i < all.class_weight_count; ++i) {
    auto [label, weight] = required(all.class_weights, "class_weights")[i];
    if (!options.classWeights.emplace(label, weight).second)
      throw InputError(std::format("class {} is given two weights", label));
  }
  return options;
}

static void addSummaries(Hooks &hooks, const mlc_fit_options &fit, ByProducts &byProducts) {
  constexpr int64_t kDefaultSteps = 100;
  if (fit.summary_steps < MLC_UNSET)
    throw InputError(std::format("summary_steps must be 0 or more, but is {}", fit.summary_steps));
  if (!fit.model_dir) {
    if (fit.summary_steps > 0)
      throw InputError("--save-summary-steps needs --model-dir, the folder for the summaries");
    return;
  }
  hooks.push_back(summaries::createTensorBoardHook(
      fit.model_dir, fit.summary_steps == MLC_UNSET ? kDefaultSteps : fit.summary_steps,
      byProducts));
  hooks.push_back(summaries::createCurvesHook(fit.model_dir, byProducts));
}

// Hooks that steer the job or add to its logs come first, and then those that only report. `fit`
// itself puts the checkpoints after all of them.
Hooks makeHooks(Session &session, const mlc_callbacks &callbacks, ByProducts &byProducts,
                const mlc_fit_options *fit) {
  Hooks hooks;
  if (fit)
    hooks = mlc::callbacks::create(copyTexts(fit->callback_specs, "callback_specs"));
  for (size_t i = 0; i < callbacks.hook_count; ++i)
    hooks.push_back(
        adoptHook(*required(required(callbacks.hooks, "hooks")[i], "a hook"), session.model()));
  for (const std::string &file : copyTexts(callbacks.hook_files, "hook_files"))
    hooks.push_back(loadHook(file, session.model()));
  if (callbacks.on_event)
    hooks.push_back(makeObserver(callbacks));
  if (fit)
    addSummaries(hooks, *fit, byProducts);
  if (callbacks.profile_path)
    hooks.push_back(profile::createHook(callbacks.profile_path, byProducts));
  return hooks;
}

std::string describeHooks(const mlc_callbacks &callbacks, const mlc_fit_options &fit) {
  std::vector<std::string> names = copyTexts(fit.callback_specs, "callback_specs");
  for (const mlc_hook *hook : std::span(callbacks.hooks, callbacks.hook_count))
    names.emplace_back(hook->name ? hook->name : kUnnamedHook);
  for (const std::string &file : copyTexts(callbacks.hook_files, "hook_files"))
    names.push_back(std::filesystem::path(file).filename());
  return listNames(names);
}

} // namespace mlc::api
