// The C API: data files, and whole jobs over them.
#include "runtime/training/jobs.h"
#include "runtime/api/boundary.h"
#include "runtime/api/fit_options.h"
#include "runtime/api/handles.h"
#include "runtime/api/hooks.h"
#include "runtime/checkpoint/folder.h"

#include <format>

using namespace mlc;
using api::guarded;
using api::notesTo;
using api::required;

namespace {

data::DataOptions toDataOptions(const mlc_data_options &all) {
  auto copy = [](mlc_texts texts, const char *name) {
    return api::copyTexts(texts.items, texts.count, name);
  };
  return {.sources = api::copyTexts(all.sources, all.source_count, "sources"),
          .threads = all.threads,
          .features = copy(all.feature, "feature"),
          .labels = copy(all.label, "label"),
          .drop = copy(all.drop, "drop"),
          .oneHot = copy(all.one_hot, "one_hot"),
          .keep = copy(all.keep, "keep"),
          .fillMissing = all.fill_missing ? all.fill_missing : "",
          .encoding = all.encoding ? all.encoding : "",
          .standardize = all.standardize};
}

} // namespace

FitOptions api::toFitOptions(const mlc_fit_options &all) {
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

mlc_status mlc_data_open(const mlc_data_options *options, mlc_data **data) {
  return guarded([&] {
    *required(data, "data") = nullptr;
    *data = new mlc_data{
        data::openDataset(toDataOptions(api::withDefaults(options, MLC_DATA_OPTIONS_INIT)))};
  });
}

void mlc_data_destroy(mlc_data *data) { delete data; }

mlc_status mlc_fit(mlc_model *model, mlc_data *data, const mlc_fit_options *options,
                   const mlc_callbacks *callbacks) {
  return guarded([&] {
    mlc_fit_options allOptions = api::withDefaults(options, MLC_FIT_OPTIONS_INIT);
    mlc_callbacks all = api::withDefaults(callbacks, MLC_CALLBACKS_INIT);
    Session &session = required(model, "model")->session;
    ByProducts byProducts;
    Hooks hooks = api::makeHooks(session, all, byProducts, &allOptions);
    FitOptions fitOptions = api::toFitOptions(allOptions);
    fitOptions.hookNames = api::describeHooks(all, allOptions);
    fit(session, *required(data, "data")->dataset, fitOptions, std::move(hooks), notesTo(all));
    byProducts.checkComplete();
  });
}

mlc_status mlc_newest_checkpoint(const char *model_dir, int64_t *step) {
  return guarded([&] {
    std::vector<int64_t> steps = checkpoint::listSteps(required(model_dir, "model_dir"));
    *required(step, "step") = steps.empty() ? MLC_UNSET : steps.front();
  });
}

mlc_status mlc_evaluate(mlc_model *model, mlc_data *data, const mlc_callbacks *callbacks) {
  return guarded([&] {
    mlc_callbacks all = api::withDefaults(callbacks, MLC_CALLBACKS_INIT);
    Session &session = required(model, "model")->session;
    ByProducts byProducts;
    evaluate(session, *required(data, "data")->dataset, api::makeHooks(session, all, byProducts),
             notesTo(all));
    byProducts.checkComplete();
  });
}

mlc_status mlc_predict(mlc_model *model, mlc_data *data, const char *path,
                       const mlc_callbacks *callbacks) {
  return guarded([&] {
    mlc_callbacks all = api::withDefaults(callbacks, MLC_CALLBACKS_INIT);
    Session &session = required(model, "model")->session;
    ByProducts byProducts;
    predict(session, *required(data, "data")->dataset, required(path, "path"),
            api::makeHooks(session, all, byProducts), notesTo(all));
    byProducts.checkComplete();
  });
}
