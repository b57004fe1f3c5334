/* The C API of a compiled model.
 *
 * Versions.   A minor version only adds: functions, enumerators, and fields at the end of structs.
 *             A struct that the caller fills in starts with its own size; set it up with its _INIT
 *             macro, and a newer library gives the added fields their defaults. A struct that the
 *             library fills in is only ever handed out by pointer.
 * Errors.     A function that can fail returns an mlc_status; the others need a valid handle. The
 *             library never exits, prints or installs a signal handler.
 * Ownership.  A handle belongs to the caller until its _destroy function, which accepts NULL.
 *             Arguments are only borrowed for the call, unless their comment says otherwise.
 * Threads.    One thread at a time, any thread, may use a handle. Different handles are
 *             independent, but two models that use several GPUs each must not use the same one
 *             from two threads at once. Callbacks come on the calling thread, and must return: no
 *             exception or longjmp may leave them.
 */
#ifndef MLC_H
#define MLC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MLC_API_VERSION_MAJOR 1
#define MLC_API_VERSION_MINOR 0

/* The version that the library implements, as major * 1000 + minor. */
int mlc_api_version(void);

/* A list of texts. */
typedef struct mlc_texts {
  const char *const *items;
  size_t count;
} mlc_texts;

/* A count that was not given. */
#define MLC_UNSET (-1)

/*--- Errors -------------------------------------------------------------------------------------*/

typedef enum mlc_status {
  MLC_OK = 0,
  MLC_FAILED = 1,    /* The run failed: no memory, a full disk, a loss that became NaN. */
  MLC_BAD_INPUT = 2, /* An argument or a file is wrong. The model is unchanged. */
  MLC_STOPPED = 3,   /* A callback asked to stop. The steps done so far have taken effect. */
  MLC_INCOMPLETE = 4 /* The job finished, but its summaries, plot or trace could not be written. */
} mlc_status;

/* Why this thread's last unsuccessful call failed. Valid until its next one. */
const char *mlc_error_message(void);

/*--- Images -------------------------------------------------------------------------------------*/

/* The code that the compiler generated. It is constant, and lasts as long as the process. */
typedef struct mlc_model_image mlc_model_image;

/* That of the library in which dlsym finds this function. A program that is linked with several
 * libraries tells them apart by NAME_image(), which each library's own header declares. */
const mlc_model_image *mlc_library_image(void);

/*--- Clusters -----------------------------------------------------------------------------------*/

/* Processes that run one model together. The chief uses its model as it would alone, and the
 * workers lend it their devices, in mlc_serve. */
typedef struct mlc_cluster mlc_cluster;

typedef enum mlc_role {
  MLC_CHIEF = 0,
  MLC_WORKER = 1,
  MLC_EVALUATOR = 2,       /* Runs alone, in mlc_evaluate_checkpoints. */
  MLC_PARAMETER_SERVER = 3 /* Has nothing to do. */
} mlc_role;

typedef struct mlc_cluster_options {
  size_t struct_size;
  double timeout_seconds; /* How long a task may wait for another. 0: the default, 300. */
  mlc_texts settings;     /* Each "NAME=VALUE". Tasks that differ in any are refused. */
  void *context;
  /* Says who is still missing, before mlc_cluster_join returns. May be NULL. */
  void (*on_note)(void *context, const char *text);
} mlc_cluster_options;
#define MLC_CLUSTER_OPTIONS_INIT {sizeof(mlc_cluster_options), 0, {NULL, 0}, NULL, NULL}

/* Finds this process's place in TF_CONFIG, or in the variables of torchrun, mpirun or Slurm, which
 * no other function reads. Returns once the chief and all workers have met, or at once with a NULL
 * cluster if the process is alone. `options` may be NULL. */
mlc_status mlc_cluster_join(const mlc_model_image *image, const mlc_cluster_options *options,
                            mlc_cluster **cluster);
mlc_role mlc_cluster_role(const mlc_cluster *cluster);

/* Ends this task's part with its own status and message, and returns those of the whole job: the
 * first failure of any task, or else the chief's. Call it before destroying the model. */
mlc_status mlc_cluster_finish(mlc_cluster *cluster, mlc_status status, const char *message);
/* Comes after its model's. Without mlc_cluster_finish, it fails the job. */
void mlc_cluster_destroy(mlc_cluster *cluster);

/*--- Models -------------------------------------------------------------------------------------*/

/* An image with its own weights, optimizer state and metrics. */
typedef struct mlc_model mlc_model;

typedef struct mlc_model_options {
  size_t struct_size;
  int32_t threads;        /* The most that a step may use, to 1024. 0: all that the process may. */
  uint64_t seed;          /* As for mlc_model_init. */
  const char *devices;    /* Such as "gpu:0,1". NULL: all that the image can use. */
  double timeout_seconds; /* How long GPUs may wait for each other. 0: the default, 300. */
  void *context;          /* For on_note. Borrowed for as long as the model lives. */
  /* Gets the remarks for the user that any call on the model makes, such as which GPUs were chosen
   * or which checkpoint was damaged. It must not use the model. May be NULL. */
  void (*on_note)(void *context, const char *text);
  /* Each of its tasks makes one model with it. That sets some variables of UCX, UCC or NCCL in the
   * environment, which no other thread may be using. NULL: the process is alone. */
  mlc_cluster *cluster;
} mlc_model_options;
#define MLC_MODEL_OPTIONS_INIT {sizeof(mlc_model_options), 0, 0, NULL, 0, NULL, NULL, NULL}

/* Makes a model with initial weights. `options` may be NULL. */
mlc_status mlc_model_create(const mlc_model_image *image, const mlc_model_options *options,
                            mlc_model **model);
void mlc_model_destroy(mlc_model *model);

/* Starts weights, optimizer, metrics and the counts of steps and epochs afresh. The seed also
 * decides shuffling and dropout. The learning rate and the preprocessing stay as they are. */
mlc_status mlc_model_init(mlc_model *model, uint64_t seed);

/* Whether the initial weights came in the model's file, and so are not random. */
bool mlc_model_has_initial_weights(const mlc_model *model);

/* The most rows that one step takes. */
int64_t mlc_model_batch_size(const mlc_model *model);

/* The training steps done, and the epochs ended, by steps and by jobs. Checkpoints keep both. */
int64_t mlc_model_steps_done(const mlc_model *model);
int64_t mlc_model_epochs_done(const mlc_model *model);

/* That of the next step. Under a schedule it cannot be set, and is NaN if a GPU has failed. */
double mlc_model_learning_rate(const mlc_model *model);
mlc_status mlc_model_set_learning_rate(mlc_model *model, double rate);

/* Multiplies the float inputs in every step and job. It starts at 1, and is saved and loaded with
 * the weights. */
double mlc_model_input_scale(const mlc_model *model);
mlc_status mlc_model_set_input_scale(mlc_model *model, double scale);

/* The mode of Keras's preprocess_input that follows the scale, and is kept like it:
 * "caffe", "tf", "torch" or, at first, "none". */
const char *mlc_model_preprocess(const mlc_model *model);
mlc_status mlc_model_set_preprocess(mlc_model *model, const char *mode);

/*--- Tensors ------------------------------------------------------------------------------------*/

typedef enum mlc_dtype { MLC_FLOAT32 = 0, MLC_INT32 = 1, MLC_INT64 = 2 } mlc_dtype;

typedef enum mlc_tensor_kind {
  MLC_INPUT = 0,
  MLC_OUTPUT = 1,
  MLC_TARGET = 2,        /* One for each output. Class numbers under a sparse loss, else floats. */
  MLC_SAMPLE_WEIGHT = 3, /* One for each output. That of a sequence has one for each step. */
  MLC_WEIGHT = 4
} mlc_tensor_kind;

/* Dense and row-major, in Keras's layout. Except for a weight, it describes one row of a batch. */
typedef struct mlc_tensor_info {
  /* The layer's name. For a weight "layer/kernel" or, where two would share that, its path in a
   * .weights.h5 file. */
  const char *name;
  mlc_dtype dtype;
  size_t rank;
  const int64_t *shape;
  size_t bytes;
} mlc_tensor_info;

size_t mlc_model_tensor_count(const mlc_model *model, mlc_tensor_kind kind);

/* Valid as long as the model. NULL if there is no such tensor. */
const mlc_tensor_info *mlc_model_tensor(const mlc_model *model, mlc_tensor_kind kind, size_t index);

/*--- Weights ------------------------------------------------------------------------------------*/

/* `bytes` must be the weight's own size. */
mlc_status mlc_model_read_weight(mlc_model *model, const char *name, void *values, size_t bytes);
mlc_status mlc_model_write_weight(mlc_model *model, const char *name, const void *values,
                                  size_t bytes);

typedef struct mlc_load_options {
  size_t struct_size;
  /* Takes the weights that fit, and the input scale if the file has one. Fails if none fits. */
  bool warm_start;
  /* Only for a warm start. */
  const char *match; /* A regular expression for the layers to load. NULL: all. */
  mlc_texts renames; /* Each "OLD=NEW": a name in the file, and one in the model. */
} mlc_load_options;
#define MLC_LOAD_OPTIONS_INIT {sizeof(mlc_load_options), false, NULL, {NULL, 0}}

/* Reads a file that has exactly the model's weights, and sets the input scale to the file's. The
 * optimizer's state stays as it is. `path` is a .weights.h5, .h5 or .keras file, a checkpoint of
 * mlc or of TensorFlow, or a folder of those checkpoints. `options` may be NULL. */
mlc_status mlc_model_load_weights(mlc_model *model, const char *path,
                                  const mlc_load_options *options);

/* Writes a .weights.h5, .h5 or .keras file, and for any other name a TensorFlow checkpoint, whole
 * or not at all. Fails if a weight is NaN or infinite. */
mlc_status mlc_model_save_weights(mlc_model *model, const char *path);

/* Fails if mlc_model_save_weights would refuse `path`. Call it before a long job. */
mlc_status mlc_model_check_save_weights(const mlc_model *model, const char *path);

/*--- Checkpoints --------------------------------------------------------------------------------*/

/* Saves all that training goes on from: weights, optimizer, metrics, seed, learning rate,
 * preprocessing, the counts of steps and epochs, and the hooks' states. It returns once the file is
 * whole on the disk, and then only the newest `keep` are left; 0 keeps all. Makes the folder if
 * need be. Fails if that holds a later step, or a job is training there, or a weight is not finite.
 */
mlc_status mlc_model_save_checkpoint(mlc_model *model, const char *model_dir, int64_t keep);

/* Brings all of that back, from a checkpoint's file or from the newest whole one in a folder. It
 * may have been saved at any batch size or replica count, on any target, and by mlc_fit. */
mlc_status mlc_model_restore_checkpoint(mlc_model *model, const char *path);

/* The step of the newest checkpoint in a folder, or MLC_UNSET. It only looks at names. */
mlc_status mlc_newest_checkpoint(const char *model_dir, int64_t *step);

/*--- Steps --------------------------------------------------------------------------------------*/

/* Each array has a buffer of `rows` rows for each tensor of its kind, with the type and shape that
 * mlc_model_tensor gives: nothing is converted. The library only reads. */
typedef struct mlc_batch {
  size_t struct_size;
  int64_t rows; /* From 1 to the batch size. A stateful model takes only whole batches. */
  const void *const *inputs;
  const void *const *targets;         /* Prediction needs none. */
  const float *const *sample_weights; /* NULL, for all or for one output, means 1. */
} mlc_batch;
#define MLC_BATCH_INIT {sizeof(mlc_batch), 0, NULL, NULL, NULL}

/* On a GPU these return once the step is queued, and a later call reports its failure. The buffers
 * are free again at once. */
mlc_status mlc_model_train_step(mlc_model *model, const mlc_batch *batch);
mlc_status mlc_model_eval_step(mlc_model *model, const mlc_batch *batch);

/* Writes `batch->rows` rows to one buffer for each output. */
mlc_status mlc_model_predict_step(mlc_model *model, const mlc_batch *batch, float *const *outputs);

/*--- Metrics ------------------------------------------------------------------------------------*/

/* Training and evaluation count their metrics apart. */
typedef enum mlc_phase { MLC_TRAIN = 0, MLC_EVAL = 1 } mlc_phase;

size_t mlc_model_metric_count(const mlc_model *model);

/* Keras's log name, such as "loss". Valid as long as the model. NULL if there is no such metric. */
const char *mlc_model_metric_name(const mlc_model *model, size_t index);

/* Writes each metric's value over the steps since the last reset. */
mlc_status mlc_model_read_metrics(mlc_model *model, mlc_phase phase, double *values, size_t count);
mlc_status mlc_model_reset_metrics(mlc_model *model, mlc_phase phase);

/*--- Data ---------------------------------------------------------------------------------------*/

/* Open data files, which any number of jobs and models may use in turn. The files must not change
 * while they are open. */
typedef struct mlc_data mlc_data;

typedef struct mlc_data_options {
  size_t struct_size;
  mlc_texts sources; /* Each a file, a glob, a folder or "NAME=FILE". */
  int32_t threads;   /* The most that decode images, to 1024. 0: all that the process may. */
  /* Each is the flag of its name, and is refused for a format that has no use for it. */
  bool standardize;
  mlc_texts feature, label, drop, one_hot, keep;
  const char *fill_missing, *encoding;
} mlc_data_options;
/* clang-format off */
#define MLC_DATA_OPTIONS_INIT                                                                      \
  {sizeof(mlc_data_options), {NULL, 0}, 0, false, {NULL, 0}, {NULL, 0}, {NULL, 0}, {NULL, 0},      \
   {NULL, 0}, NULL, NULL}
/* clang-format on */

mlc_status mlc_data_open(const mlc_data_options *options, mlc_data **data);
void mlc_data_destroy(mlc_data *data);

/*--- Callbacks ----------------------------------------------------------------------------------*/

/* A callback must pass over kinds that it does not know. */
typedef enum mlc_event_kind {
  MLC_EVENT_PROGRESS = 0,   /* After a step or a batch of adapting, once in `progress_seconds`. */
  MLC_EVENT_EPOCH_END = 1,  /* After the epoch's validation. */
  MLC_EVENT_STEP_LOG = 2,   /* After each training step that is a multiple of `log_steps`. */
  MLC_EVENT_VALIDATION = 3, /* After a validation within an epoch. */
  MLC_EVENT_CHECKPOINT = 4  /* After an evaluator has evaluated the checkpoint of `step`. */
} mlc_event_kind;

typedef enum mlc_activity {
  MLC_TRAINING = 0,
  MLC_VALIDATING = 1,
  MLC_EVALUATING = 2,
  MLC_PREDICTING = 3
} mlc_activity;

/* Valid during the callback. */
typedef struct mlc_event {
  mlc_event_kind kind;
  mlc_activity activity;
  int64_t epoch, epochs;         /* From 1. Both are 0 in evaluation and prediction. */
  int64_t step;                  /* Training steps done, also before a resume. */
  int64_t batches_done, batches; /* Of this activity, in this epoch. */
  double seconds;                /* Since the activity began. At an epoch's end, its wall time. */
  size_t metric_count;
  const char *const *metric_names; /* Those of validation start with "val_". */
  const double *metric_values;
  /* Only a step log has the next step's rate, and the speed since the last log. */
  double learning_rate, steps_per_second;
  int64_t batches_resumed; /* Those of `batches_done` that came before `seconds` began. */
} mlc_event;

struct mlc_hook;

/* What runs between the steps of a job or a loop. It may read, write, load and save weights, read
 * metrics and change settings. Steps, jobs, checkpoints and mlc_model_init on its own model are
 * refused, and it must not destroy that. */
typedef struct mlc_callbacks {
  size_t struct_size;
  void *context;
  bool (*on_event)(void *context, const mlc_event *event); /* Whether to go on. May be NULL. */
  double progress_seconds;                                 /* 0: after every step. */
  /* Reading the metrics makes a GPU pause, so progress events repeat the last values until they
   * are this old. 0: never. INFINITY: progress events have no metrics. */
  double metrics_seconds;
  int64_t log_steps; /* 0: no step logs. */
  /* Gets a trace of some of the first steps, which a note sums up. May be NULL. */
  const char *profile_path;
  /* Hooks of your own, as mlc_hook.h describes them. They run in this order, after Keras's. */
  const struct mlc_hook *const *hooks;
  size_t hook_count;
  mlc_texts hook_files; /* Shared libraries. */
} mlc_callbacks;
#define MLC_CALLBACKS_INIT {sizeof(mlc_callbacks), NULL, NULL, 0.1, 0, 0, NULL, NULL, 0, {NULL, 0}}

/*--- A training loop of your own ----------------------------------------------------------------*/

/* From here to mlc_model_end_loop, `callbacks` run around each training and evaluation step, as
 * they would in mlc_fit. A run of evaluation steps counts as a validation. They see totals of 0,
 * and hooks start with their states of the last loop or restored checkpoint.
 *
 * If one asks to stop, that step or mlc_model_end_epoch returns MLC_STOPPED when it is done, and
 * you decide. MLC_FAILED from either abandons the loop, and so does destroying the model. The
 * contexts are borrowed until the loop is over. Meanwhile jobs, restoring a checkpoint and
 * mlc_model_init are refused. `callbacks` may be NULL. */
mlc_status mlc_model_begin_loop(mlc_model *model, const mlc_callbacks *callbacks);

/* Counts an epoch, and tells the loop's callbacks, if any. It resets no metrics. */
mlc_status mlc_model_end_epoch(mlc_model *model);

/* Replaces the weights by their averages, if the optimizer has use_ema, and ends the callbacks. */
mlc_status mlc_model_end_loop(mlc_model *model);

/*--- Jobs ---------------------------------------------------------------------------------------*/

typedef struct mlc_class_weight {
  int64_t label;
  double weight;
} mlc_class_weight;

typedef struct mlc_fit_options {
  size_t struct_size;
  int64_t epochs, steps;   /* Whichever comes first ends the job. With neither, one epoch. */
  int64_t steps_per_epoch; /* Unset: one pass over the rows. */
  bool shuffle;
  const mlc_class_weight *class_weights; /* For training only. Other classes have weight 1. */
  size_t class_weight_count;
  /* At most one of the next two. With neither, the data's x_test and y_test serve, if any. */
  mlc_data *validation_data;
  double validation_split;  /* The share that is held out: the last rows of arrays, or a sample. */
  int64_t validation_steps; /* Unset: all of the validation rows. */
  int64_t validate_every_steps; /* Unset: only after each epoch. */
  const char *model_dir; /* Holds the checkpoints, from which the job goes on. May be NULL. */
  bool replaces_seed;    /* A resumed job takes the model's seed, in place of the checkpoint's. */
  int64_t summary_steps; /* Between TensorBoard's summaries in `model_dir`. Unset: 100. 0: none. */
  /* These need `model_dir`. With neither of the first two, one is saved every 600 seconds. */
  int64_t checkpoint_steps;
  double checkpoint_seconds;
  int64_t keep_checkpoint_max; /* Unset: 5. 0 keeps all. */
  /* Keras's callbacks, each such as "EarlyStopping(patience=2)". They run in this order. */
  mlc_texts callback_specs;
} mlc_fit_options;
/* clang-format off */
#define MLC_FIT_OPTIONS_INIT                                                                       \
  {sizeof(mlc_fit_options), MLC_UNSET, MLC_UNSET, MLC_UNSET, true, NULL, 0, NULL, 0, MLC_UNSET,    \
   MLC_UNSET, NULL, false, MLC_UNSET, MLC_UNSET, MLC_UNSET, MLC_UNSET, {NULL, 0}}
/* clang-format on */

/* Each job checks its data before the first step, but for the inside of images: a damaged one gives
 * MLC_BAD_INPUT when its turn comes. `options` and `callbacks` may be NULL. */

/* Trains on from the current weights, or from the newest checkpoint in `model_dir`, in which case
 * the epochs and steps are totals. A checkpoint brings its own learning rate and input scale,
 * unless the caller has set a scale, or another rate than the job began with.
 * Fails after an epoch whose loss is not finite. MLC_STOPPED comes after a checkpoint is saved.
 * MLC_BAD_INPUT may come after a checkpoint is restored. */
mlc_status mlc_fit(mlc_model *model, mlc_data *data, const mlc_fit_options *options,
                   const mlc_callbacks *callbacks);

/* Leaves its results in the MLC_EVAL metrics. */
mlc_status mlc_evaluate(mlc_model *model, mlc_data *data, const mlc_callbacks *callbacks);

/* Writes an .npz, .npy or .csv file, whole or not at all. */
mlc_status mlc_predict(mlc_model *model, mlc_data *data, const char *path,
                       const mlc_callbacks *callbacks);

/* A worker's part in all that the chief does, until the chief's mlc_cluster_finish, whose status it
 * returns. The data must have the rows of the chief's, and is NULL where that has none. Of
 * `callbacks`, only on_event is used: it gets empty progress events, and may stop the job. */
mlc_status mlc_serve(mlc_model *model, mlc_data *data, mlc_data *validation_data,
                     const mlc_callbacks *callbacks);

/* An evaluator's part in the chief's mlc_fit, with the same data and options: evaluates each
 * checkpoint in `model_dir` on the validation rows, until the job has ended. Of `callbacks`, the
 * hooks and the profile are the chief's, and are not used. */
mlc_status mlc_evaluate_checkpoints(mlc_model *model, mlc_data *data,
                                    const mlc_fit_options *options, const mlc_callbacks *callbacks);

#ifdef __cplusplus
}
#endif

#endif /* MLC_H */
