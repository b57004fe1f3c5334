/* A hook: your own code, run between the steps of training, evaluation or prediction.
 *
 * This header is all that a hook needs. Define mlc_hook_entry, and build with
 *
 *     cc -shared -fPIC -I FOLDER_OF_THIS_HEADER hook.c -o hook.so
 *
 * for a program's --hook flag. Or hand an mlc_hook to the C API, in mlc_callbacks.
 *
 * Calls.      Each comes once for the job, on the job's own thread, however many replicas and
 *             devices there are. Values are those of the whole batch and the whole model.
 * Versions.   A later version only adds fields at the end of structs, and enumerators. A program
 *             runs hooks of its own version and of every earlier one, and refuses later ones.
 * Ownership.  What the job hands out is valid until the hook's function returns. What the hook
 *             hands in is copied.
 */
#ifndef MLC_HOOK_H
#define MLC_HOOK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MLC_HOOK_VERSION 1

typedef enum mlc_hook_activity {
  MLC_HOOK_TRAINING = 0,
  MLC_HOOK_VALIDATING = 1, /* Within a job of training. */
  MLC_HOOK_EVALUATING = 2,
  MLC_HOOK_PREDICTING = 3
} mlc_hook_activity;

/* In a host's own loop the totals are not known: `epochs`, `steps` and `batches` are 0. */
typedef struct mlc_hook_progress {
  mlc_hook_activity activity;
  int64_t epoch, epochs;         /* From 1. Both are 0 in evaluation and prediction. */
  int64_t step, steps;           /* Training steps: done, also before a resume, and in all. */
  int64_t batches_done, batches; /* Of this activity, in this epoch. */
  double seconds;                /* Since the activity began. At an epoch's end, its wall time. */
  bool is_resumed;               /* Whether the job goes on from a checkpoint. */
} mlc_hook_progress;

/* By Keras's log names, such as "loss" and "val_accuracy". */
typedef struct mlc_hook_metrics {
  size_t count;
  const char *const *names;
  const double *values;
} mlc_hook_metrics;

/* Dense and row-major, in Keras's layout. */
typedef struct mlc_hook_weight {
  /* "layer/kernel" or, where two would share that, its path in a .weights.h5 file. */
  const char *name;
  size_t rank;
  const int64_t *shape;
  size_t count;    /* Of floats. */
  bool is_trained; /* False if it is frozen, or a moving statistic. */
} mlc_hook_weight;

/* The running job. Call as job->stop(job). Where a function returns false, the job will fail with
 * the reason as soon as the hook's function returns. */
typedef struct mlc_hook_job mlc_hook_job;
struct mlc_hook_job {
  size_t struct_size;

  const mlc_hook_progress *(*progress)(mlc_hook_job *job);

  /* Those of the activity, over its batches so far. At the end of an epoch or of a validation,
   * training's and then validation's. The first call after a step makes a GPU pause. */
  const mlc_hook_metrics *(*metrics)(mlc_hook_job *job);
  /* One of them. NaN if there is none of that name. */
  double (*metric)(mlc_hook_job *job, const char *name);

  /* NULL past the last one. */
  const mlc_hook_weight *(*weight)(mlc_hook_job *job, size_t index);
  /* `count` must be the weight's own. A write reaches every replica. */
  bool (*read_weight)(mlc_hook_job *job, const char *name, float *values, size_t count);
  bool (*write_weight)(mlc_hook_job *job, const char *name, const float *values, size_t count);

  /* That of the next step. It cannot be set if the optimizer has a schedule. */
  double (*learning_rate)(mlc_hook_job *job);
  bool (*set_learning_rate)(mlc_hook_job *job, double rate);

  /* Checkpoints keep the bytes that were last set, and a resumed job starts with them. NULL, and a
   * size of 0, if there are none. They have no particular alignment. */
  const void *(*state)(mlc_hook_job *job, size_t *size);
  bool (*set_state)(mlc_hook_job *job, const void *bytes, size_t size);

  /* Shows the user a remark. */
  void (*note)(mlc_hook_job *job, const char *text);
  /* Ends the job in good order after this step, as Keras's stop_training does. */
  void (*stop)(mlc_hook_job *job);
  /* Fails the job once the hook's function returns. In `begin`, that counts as bad input. */
  void (*fail)(mlc_hook_job *job, const char *message);
};

typedef void mlc_hook_function(void *context, mlc_hook_job *job);

/* Start from MLC_HOOK_INIT. All but the first two fields may stay NULL. */
typedef struct mlc_hook {
  size_t struct_size;
  uint32_t version;
  /* For messages, and to find the hook's state in a checkpoint. Default: its file's name. */
  const char *name;
  void *context; /* Passed to each function. */

  mlc_hook_function *begin;
  /* Around each batch of every activity, validation included. */
  mlc_hook_function *before_step;
  mlc_hook_function *after_step;
  mlc_hook_function *after_validation;
  mlc_hook_function *end_epoch; /* After the epoch's validation. */
  /* The last chance to set the state, and to flush files, for the checkpoint that follows. */
  mlc_hook_function *before_checkpoint;
  mlc_hook_function *end;     /* The job is finished, or was stopped by a hook. */
  mlc_hook_function *abandon; /* In place of `end`, if the job is interrupted or fails. */
} mlc_hook;
#define MLC_HOOK_INIT                                                                              \
  {sizeof(mlc_hook), MLC_HOOK_VERSION, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL}

/* The one function that a hook's file defines. It is called once for each job. */
__attribute__((visibility("default"))) const mlc_hook *mlc_hook_entry(void);

#ifdef __cplusplus
}
#endif

#endif /* MLC_HOOK_H */
