/* Preloaded into a task, it brings about the fault that FAULT names:
 *   flip  a bit is wrong in every long piece that comes over TCP;
 *   drift floats are rounded upwards;
 *   hang  the main thread stops for good after some steps, while the other threads live on. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <xmmintrin.h>

static bool isFault(const char *name) { return strcmp(getenv("FAULT"), name) == 0; }

ssize_t recv(int socket, void *buffer, size_t bytes, int flags) {
  ssize_t count = syscall(SYS_recvfrom, socket, buffer, bytes, flags, NULL, NULL);
  /* Far enough into UCX's segment to miss its headers. */
  if (count > 8000 && isFault("flip"))
    ((char *)buffer)[4000] ^= 1;
  return count;
}

/* The runtime calls this on entering and on leaving each compiled function. */
void omp_set_num_threads(int threads) {
  static int calls;
  while (syscall(SYS_gettid) == getpid() && ++calls >= 101 && isFault("hang"))
    pause();
  if (isFault("drift"))
    _MM_SET_ROUNDING_MODE(_MM_ROUND_UP);
  ((void (*)(int))dlsym(RTLD_NEXT, "omp_set_num_threads"))(threads);
}
