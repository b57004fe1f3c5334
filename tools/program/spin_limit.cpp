// OpenMP's threads spin for milliseconds at each barrier, so a step takes ten times as long as it
// should once another job wants the same cores. Only the environment can change that, and libgomp
// reads it before `main`. So the program has its own `getenv`, which the libraries then call.
#include <cstdlib>
#include <string_view>

extern "C" [[gnu::visibility("default")]] char *getenv(const char *name) noexcept {
  // About 100 microseconds, which outlasts the gaps between a step's kernels.
  static char shortSpin[] = "4000";
  char *value = secure_getenv(name);
  if (!value && std::string_view(name) == "GOMP_SPINCOUNT" && !secure_getenv("OMP_WAIT_POLICY"))
    return shortSpin;
  return value;
}
