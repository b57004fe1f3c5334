/* After each epoch it overwrites a bias and lowers the learning rate. */
#include "mlc_hook.h"

static void meddle(void *context, mlc_hook_job *job) {
  const float bias[] = {0.5f, -0.25f, 0};
  job->write_weight(job, "kind/bias", bias, 3);
  job->set_learning_rate(job, 0.9 * job->learning_rate(job));
  job->note(job, "meddled");
}

const mlc_hook *mlc_hook_entry(void) {
  static mlc_hook hook = MLC_HOOK_INIT;
  hook.end_epoch = meddle;
  return &hook;
}
