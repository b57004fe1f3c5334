/* It takes five seconds after each epoch. */
#include "mlc_hook.h"

#include <unistd.h>

static void nap(void *context, mlc_hook_job *job) { sleep(5); }

const mlc_hook *mlc_hook_entry(void) {
  static mlc_hook hook = MLC_HOOK_INIT;
  hook.end_epoch = nap;
  return &hook;
}
