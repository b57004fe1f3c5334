// Trains the models of two libraries one after the other, and then twice each, all at once. The
// arguments are the devices for the two runs of the second.
#include "first.h"
#include "second.h"

#include <cstdio>
#include <future>
#include <stdexcept>
#include <string>
#include <vector>

static void check(mlc_status status) {
  if (status != MLC_OK)
    throw std::runtime_error(mlc_error_message());
}

/// Returns the loss. Half-way, it passes through files into a new model.
static double train(const mlc_model_image *image, const char *devices, const std::string &name) {
  mlc_model_options options = MLC_MODEL_OPTIONS_INIT;
  options.threads = 2;
  options.devices = "gpu:7";
  options.timeout_seconds = 60;
  mlc_model *model = nullptr;
  // This error starts in the back end, which is the model's own library's.
  if (mlc_model_create(image, &options, &model) != MLC_BAD_INPUT)
    throw std::runtime_error(mlc_error_message());
  options.devices = devices;
  check(mlc_model_create(image, &options, &model));

  std::vector<float> x(FIRST_BATCH_SIZE * FIRST_INPUT_0_SIZE), y(FIRST_BATCH_SIZE, 1);
  for (size_t i = 0; i < x.size(); ++i)
    x[i] = static_cast<float>(i % 7) / 7;
  const void *inputs[] = {x.data()}, *targets[] = {y.data()};
  for (int rows = 1; rows <= FIRST_BATCH_SIZE; ++rows) {
    mlc_batch batch{sizeof batch, rows, inputs, targets, nullptr};
    check(mlc_model_train_step(model, &batch));
    if (rows != FIRST_BATCH_SIZE / 2)
      continue;
    check(mlc_model_save_weights(model, (name + ".weights.h5").c_str()));
    check(mlc_model_save_checkpoint(model, name.c_str(), 1));
    mlc_model_destroy(model);
    check(mlc_model_create(image, &options, &model));
    check(mlc_model_restore_checkpoint(model, name.c_str()));
    check(mlc_model_load_weights(model, (name + ".weights.h5").c_str(), nullptr));
  }
  double loss = 0;
  check(mlc_model_read_metrics(model, MLC_TRAIN, &loss, 1));
  mlc_model_destroy(model);
  return loss;
}

int main(int, char **argv) try {
  const char *devices[] = {"cpu", argv[1], "cpu", argv[2]};
  const mlc_model_image *images[] = {first_image(), second_image()};
  for (int i = 0; i < 2; ++i)
    std::printf("%.9g\n", train(images[i], devices[i], "alone" + std::to_string(i)));
  std::future<double> losses[4];
  for (int i = 0; i < 4; ++i)
    losses[i] =
        std::async(std::launch::async, train, images[i % 2], devices[i], "run" + std::to_string(i));
  for (std::future<double> &loss : losses)
    std::printf("%.9g\n", loss.get());
} catch (const std::runtime_error &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
