/* Learns which points lie inside a circle, from the program's own buffers. It trains on one
 * replica, saves a checkpoint, goes on from that on four replicas, and predicts. */
#include "circle.h"
#include "circle_x4.h"

#include <stdio.h>
#include <stdlib.h>

static void check(mlc_status status) {
  if (status != MLC_OK) {
    fprintf(stderr, "error: %s\n", mlc_error_message());
    exit(EXIT_FAILURE);
  }
}

static float random_coordinate(void) { return 2 * (float)rand() / (float)RAND_MAX - 1; }

static void train(mlc_model *model, int steps) {
  float points[CIRCLE_BATCH_SIZE][2], is_inside[CIRCLE_BATCH_SIZE];
  const void *inputs[] = {points}, *targets[] = {is_inside};
  mlc_batch batch = MLC_BATCH_INIT;
  batch.rows = CIRCLE_BATCH_SIZE;
  batch.inputs = inputs;
  batch.targets = targets;

  check(mlc_model_reset_metrics(model, MLC_TRAIN));
  for (int step = 0; step < steps; ++step) {
    for (int row = 0; row < batch.rows; ++row) {
      float x = points[row][0] = random_coordinate(), y = points[row][1] = random_coordinate();
      is_inside[row] = x * x + y * y < 0.5F;
    }
    check(mlc_model_train_step(model, &batch));
  }

  double metrics[CIRCLE_METRIC_COUNT];
  check(mlc_model_read_metrics(model, MLC_TRAIN, metrics, CIRCLE_METRIC_COUNT));
  printf("step %lld", (long long)mlc_model_steps_done(model));
  for (size_t i = 0; i < CIRCLE_METRIC_COUNT; ++i)
    printf("  %s: %.4f", mlc_model_metric_name(model, i), metrics[i]);
  printf("\n");
}

static void predict(mlc_model *model) {
  float points[2][2] = {{0.1F, -0.2F}, {0.9F, 0.8F}}, chances[2];
  const void *inputs[] = {points};
  float *outputs[] = {chances};
  mlc_batch batch = MLC_BATCH_INIT;
  batch.rows = 2; /* Any number up to the batch size. */
  batch.inputs = inputs;

  check(mlc_model_predict_step(model, &batch, outputs));
  for (int row = 0; row < batch.rows; ++row)
    printf("(%g, %g) is inside: %.2f\n", points[row][0], points[row][1], chances[row]);
}

int main(void) {
  mlc_model_options options = MLC_MODEL_OPTIONS_INIT;
  options.threads = 2;
  mlc_model *model = NULL;

  check(mlc_model_create(circle_image(), &options, &model));
  check(mlc_model_init(model, /*seed=*/7));
  train(model, 200);
  check(mlc_model_save_checkpoint(model, "circle_run", /*keep=*/1));
  mlc_model_destroy(model);

  check(mlc_model_create(circle_x4_image(), &options, &model));
  check(mlc_model_restore_checkpoint(model, "circle_run"));
  train(model, 200);
  predict(model);
  mlc_model_destroy(model);
  return EXIT_SUCCESS;
}
