#include "kernels/cpu/builds.h"

#include "runtime/support/text.h"

#include <algorithm>
#include <cstdlib>

namespace mlc::cpu {

static Vectors vectorsOfProcessor() {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
    return Vectors::Sse2;
  return __builtin_cpu_supports("avx512vl") ? Vectors::Avx512 : Vectors::Avx2;
}

static Vectors vectorsOfEnvironment() {
  const char *setting = std::getenv("ONEDNN_MAX_CPU_ISA");
  std::string limit = toLower(setting ? setting : "");
  if (limit == "sse41" || limit == "avx")
    return Vectors::Sse2;
  return limit.starts_with("avx2") ? Vectors::Avx2 : Vectors::Avx512;
}

Vectors usableVectors(const abi::LibraryCall &call) {
  return std::min({call.vectors, vectorsOfProcessor(), vectorsOfEnvironment()});
}

} // namespace mlc::cpu
