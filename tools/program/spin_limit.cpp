// OpenMP's threads spin for milliseconds at each barrier, so a step takes ten times as long as it
// should once another job wants the same cores. Only the environment can change that, and libgomp
// reads it before `main`. So the program has its own `getenv`, which the libraries then call.
#include <unistd.h>

#include <cstdlib>
#include <string_view>

static char *lookUp(std::string_view name) {
  for (char **entry = environ; entry && *entry; ++entry)
    if (std::string_view(*entry).starts_with(name) && (*entry)[name.size()] == '=')
      return *entry + name.size() + 1;
  return nullptr;
}

extern "C" [[gnu::visibility("default")]] char *getenv(const char *name) noexcept {
  // About 100 microseconds, which outlasts the gaps between a step's kernels.
  static char shortSpin[] = "4000";
  char *value = lookUp(name);
  if (!value && std::string_view(name) == "GOMP_SPINCOUNT" && !lookUp("OMP_WAIT_POLICY"))
    return shortSpin;
  return value;
}
