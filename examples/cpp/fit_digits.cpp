// Trains on a file until a hook finds the model good enough, and saves the weights for Keras.
//
//     fit_digits digits.npz
#include "digits.h"

#include <cstdlib>
#include <iostream>
#include <memory>
#include <stdexcept>

namespace {

using Model = std::unique_ptr<mlc_model, decltype(&mlc_model_destroy)>;
using Data = std::unique_ptr<mlc_data, decltype(&mlc_data_destroy)>;

void check(mlc_status status) {
  if (status != MLC_OK)
    throw std::runtime_error(mlc_error_message());
}

Model createModel() {
  mlc_model_options options = MLC_MODEL_OPTIONS_INIT;
  options.on_note = [](void *, const char *text) { std::cerr << "note: " << text << '\n'; };
  mlc_model *model = nullptr;
  check(mlc_model_create(digits_image(), &options, &model));
  return {model, mlc_model_destroy};
}

Data openData(const char *path) {
  mlc_data_options options = MLC_DATA_OPTIONS_INIT;
  options.sources = {&path, 1};
  mlc_data *data = nullptr;
  check(mlc_data_open(&options, &data));
  return {data, mlc_data_destroy};
}

void fit(mlc_model *model, mlc_data *data, double goal) {
  mlc_hook hook = MLC_HOOK_INIT;
  hook.context = &goal;
  hook.end_epoch = [](void *context, mlc_hook_job *job) {
    double accuracy = job->metric(job, "val_accuracy");
    std::cout << "epoch " << job->progress(job)->epoch << "  val_accuracy: " << accuracy << '\n';
    if (accuracy >= *static_cast<double *>(context))
      job->stop(job);
  };
  const mlc_hook *hooks[] = {&hook};
  mlc_callbacks callbacks = MLC_CALLBACKS_INIT;
  callbacks.hooks = hooks;
  callbacks.hook_count = 1;

  mlc_fit_options options = MLC_FIT_OPTIONS_INIT;
  options.epochs = 30;
  check(mlc_fit(model, data, &options, &callbacks));
}

} // namespace

int main(int argc, char **argv) try {
  if (argc != 2)
    throw std::runtime_error("usage: fit_digits digits.npz");
  Model model = createModel();
  Data data = openData(argv[1]);
  fit(model.get(), data.get(), /*goal=*/0.95);
  check(mlc_model_save_weights(model.get(), "digits.weights.h5"));
  return EXIT_SUCCESS;
} catch (const std::exception &error) {
  std::cerr << "error: " << error.what() << '\n';
  return EXIT_FAILURE;
}
