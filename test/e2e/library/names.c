/* Writes the names in the header, each ended by a zero byte, and a trace of a loop of its own. */
#include "odd.h"

#include <stdio.h>
#include <string.h>

#define REQUIRE(condition)                                                                         \
  if (!(condition))                                                                                \
  return fprintf(stderr, "not %s: %s\n", #condition, mlc_error_message())

int main(void) {
  const char *names[] = {ODD_NAME,          ODD_INPUT_0_NAME,  ODD_OUTPUT_0_NAME,
                         ODD_TARGET_0_NAME, ODD_WEIGHT_0_NAME, ODD_METRIC_1_NAME};
  for (size_t i = 0; i < sizeof names / sizeof *names; ++i)
    fwrite(names[i], strlen(names[i]) + 1, 1, stdout);

  float x[ODD_INPUT_0_SIZE] = {0}, y[ODD_TARGET_0_SIZE] = {0}, kernel[ODD_WEIGHT_0_SIZE];
  const void *inputs[] = {x}, *targets[] = {y};
  mlc_batch batch = {sizeof batch, 1, inputs, targets, NULL};
  mlc_callbacks callbacks = MLC_CALLBACKS_INIT;
  callbacks.profile_path = "trace.json";
  mlc_model *model = NULL;
  REQUIRE(mlc_model_create(odd_image(), NULL, &model) == MLC_OK);
  REQUIRE(strcmp(mlc_model_tensor(model, MLC_INPUT, 0)->name, ODD_INPUT_0_NAME) == 0);
  REQUIRE(mlc_model_read_weight(model, ODD_WEIGHT_0_NAME, kernel, sizeof kernel) == MLC_OK);
  REQUIRE(mlc_model_begin_loop(model, &callbacks) == MLC_OK);
  for (int step = 0; step < 6; ++step) {
    REQUIRE(mlc_model_train_step(model, &batch) == MLC_OK);
    REQUIRE(mlc_model_eval_step(model, &batch) == MLC_OK);
  }
  REQUIRE(mlc_model_end_loop(model) == MLC_OK);
  mlc_model_destroy(model);
  return 0;
}
