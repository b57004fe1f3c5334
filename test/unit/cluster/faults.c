/* Preloaded into a task, it brings about the fault that FAULT names:
 *   flip  a bit is wrong in every long piece that comes over TCP;
 *   drift powf, which Adam's rate comes from, is a little off, as another C library's might be;
 *   hang  the main thread stops for good after some steps, while the other threads live on. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool isFault(const char *name) { return strcmp(getenv("FAULT"), name) == 0; }

ssize_t recv(int socket, void *buffer, size_t bytes, int flags) {
  ssize_t count = syscall(SYS_recvfrom, socket, buffer, bytes, flags, NULL, NULL);
  /* Far enough into UCX's segment to miss its headers. */
  if (count > 8000 && isFault("flip"))
    ((char *)buffer)[4000] ^= 1;
  return count;
}

float powf(float base, float exponent) {
  float power = ((float (*)(float, float))dlsym(RTLD_NEXT, "powf"))(base, exponent);
  return isFault("drift") ? power * 0.99999F : power;
}

/* The runtime calls this on entering and on leaving each compiled function. */
void omp_set_num_threads(int threads) {
  static int calls;
  while (syscall(SYS_gettid) == getpid() && ++calls >= 101 && isFault("hang"))
    pause();
  ((void (*)(int))dlsym(RTLD_NEXT, "omp_set_num_threads"))(threads);
}
