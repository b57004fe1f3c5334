#include "runtime/training/settings.h"

#include "runtime/support/differences.h"

#include <algorithm>
#include <format>

namespace mlc {

Settings describeJob(const Session &session, const FitPlan &plan, const FitOptions &options) {
  Settings settings = session.model().settings;
  auto add = [&](const char *name, const auto &value) {
    settings[name] = std::format("{}", value);
  };
  add("--seed", session.seed());
  add(kScaleSetting, session.preprocessing().scale);
  if (session.preprocessing().imageMode != data::ImageMode::None)
    add(kPreprocessSetting, nameOf(session.preprocessing().imageMode));
  add("training rows", plan.training.size());
  if (plan.validation)
    add("validation rows", plan.validation->size());
  if (!session.model().hasSchedule)
    add(kRateSetting, session.learningRate());
  if (!options.shuffle)
    add("--no-shuffle", "set");
  if (options.stepsPerEpoch)
    add("--steps-per-epoch", *options.stepsPerEpoch);
  if (options.validationSteps)
    add("--validation-steps", *options.validationSteps);
  if (options.validateEverySteps)
    add("--validate-every-steps", *options.validateEverySteps);
  if (!options.hookNames.empty())
    add(kHooksSetting, options.hookNames);
  for (auto [label, weight] : options.classWeights) {
    std::string &list = settings["--class-weight"];
    list += std::format("{}{}={}", list.empty() ? "" : ",", label, weight);
  }
  return settings;
}

bool hasChanged(const std::string &name, const Settings &before, const Settings &now) {
  return std::ranges::count(differencesBetween(before, now), name, &Difference::name) > 0;
}

std::string listChanges(const Settings &before, const Settings &now) {
  std::string list;
  for (const auto &[name, was, is] : differencesBetween(before, now))
    list += std::format("\n  {}: was {}, is {}", name, was, is);
  return list;
}

} // namespace mlc
