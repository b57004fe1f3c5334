// The C API: data files, and whole jobs over them.
#include "runtime/api/handles.h"
#include "runtime/api/host_libraries.h"
#include "runtime/api/job_options.h"

using namespace mlc;
using api::copyTexts;
using api::guarded;
using api::outsideLoop;
using api::required;

namespace {

data::DataOptions toDataOptions(const mlc_data_options &all) {
  return {.sources = copyTexts(all.sources, "sources"),
          .threads = api::checkedThreads(all.threads),
          .features = copyTexts(all.feature, "feature"),
          .labels = copyTexts(all.label, "label"),
          .drop = copyTexts(all.drop, "drop"),
          .oneHot = copyTexts(all.one_hot, "one_hot"),
          .keep = copyTexts(all.keep, "keep"),
          .fillMissing = all.fill_missing ? all.fill_missing : "",
          .encoding = all.encoding ? all.encoding : "",
          .standardize = all.standardize};
}

/// Counts a job's steps and epochs for its model.
class TallyKeeper final : public Hook {
public:
  explicit TallyKeeper(api::Tally &tally) : tally(tally) {}

  void begin(Job &job) override {
    if (!job.isResumed())
      return;
    const Progress &now = job.progress();
    bool isEpochOpen = now.step < now.steps || now.batchesDone > 0;
    tally = {now.step, now.epoch - isEpochOpen, now.batchesDone};
  }

  void afterStep(Job &job) override {
    if (job.progress().activity == Activity::Training)
      tally.countStep();
  }

  void endEpoch(Job &) override { tally.countEpoch(); }

private:
  api::Tally &tally;
};

} // namespace

mlc_status mlc_data_open(const mlc_data_options *options, mlc_data **data) {
  return guarded([&] {
    *required(data, "data") = nullptr;
    api::checkHostLibraries();
    *data = new mlc_data{
        data::openDataset(toDataOptions(api::withDefaults(options, MLC_DATA_OPTIONS_INIT)))};
  });
}

void mlc_data_destroy(mlc_data *data) { delete data; }

mlc_status mlc_fit(mlc_model *model, mlc_data *data, const mlc_fit_options *options,
                   const mlc_callbacks *callbacks) {
  return outsideLoop(model, [&] {
    mlc_fit_options allOptions = api::withDefaults(options, MLC_FIT_OPTIONS_INIT);
    mlc_callbacks all = api::withDefaults(callbacks, MLC_CALLBACKS_INIT);
    ByProducts byProducts;
    Hooks hooks = api::makeHooks(model->session, all, byProducts, &allOptions);
    hooks.insert(hooks.begin(), std::make_unique<TallyKeeper>(model->tally));
    FitOptions fitOptions = api::toFitOptions(allOptions);
    fitOptions.hookNames = api::describeHooks(all, allOptions);
    fit(model->session, *required(data, "data")->dataset, fitOptions, std::move(hooks),
        model->note);
    byProducts.checkComplete();
  });
}

mlc_status mlc_evaluate(mlc_model *model, mlc_data *data, const mlc_callbacks *callbacks) {
  return outsideLoop(model, [&] {
    mlc_callbacks all = api::withDefaults(callbacks, MLC_CALLBACKS_INIT);
    ByProducts byProducts;
    evaluate(model->session, *required(data, "data")->dataset,
             api::makeHooks(model->session, all, byProducts), model->note);
    byProducts.checkComplete();
  });
}

mlc_status mlc_predict(mlc_model *model, mlc_data *data, const char *path,
                       const mlc_callbacks *callbacks) {
  return outsideLoop(model, [&] {
    mlc_callbacks all = api::withDefaults(callbacks, MLC_CALLBACKS_INIT);
    ByProducts byProducts;
    predict(model->session, *required(data, "data")->dataset, required(path, "path"),
            api::makeHooks(model->session, all, byProducts), model->note);
    byProducts.checkComplete();
  });
}
