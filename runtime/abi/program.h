// The contract between the compiler and the runtime: all that a compiled program tells the
// runtime about itself.
#pragma once

#include "runtime/abi/model.h"
#include "runtime/abi/schedule.h"

#include <cstddef>
#include <span>

namespace mlc::abi {

/// Raised with every change to the meaning of this folder's headers. The runtime refuses any other
/// version.
inline constexpr uint32_t kVersion = 5;

struct Program {
  Model model;
  Schedule schedule;
};

std::vector<uint8_t> serialize(const Program &program);
Program deserialize(std::span<const uint8_t> bytes);

/// Runs tasks [begin, end). Tasks are independent, so any division gives the same bits.
using Kernel = void (*)(void *const *buffers, int64_t begin, int64_t end);

struct BackendFactory;
class Library;

/// The one symbol that a compiled model exports.
struct Image {
  uint32_t version;
  const uint8_t *program; ///< What `serialize` wrote.
  uint64_t programBytes;
  const Kernel *kernels; ///< Null in a program for GPUs.
  const std::byte *constants;
  /// Makes the library that serves one device's `LibraryCall`s. Null without any, so that none is
  /// linked. On a GPU, `queue` is the `CUstream` for its work, whose context is current.
  Library *(*createLibrary)(void *queue);
  const BackendFactory *backend; ///< Likewise, only this one is linked.
  /// The weights that came in the model's file: each variable whose role is `Weight`, in order and
  /// without gaps, and then their preprocessing (runtime/weights/initial.h). Null without any.
  const std::byte *initialWeights;
};

inline constexpr const char *kImageSymbol = "mlc_image";
inline constexpr const char *kCpuBackendSymbol = "mlc_cpu_backend";
inline constexpr const char *kCudaBackendSymbol = "mlc_cuda_backend";
inline constexpr const char *kCpuLibrarySymbol = "mlc_create_cpu_library";
inline constexpr const char *kCudaLibrarySymbol = "mlc_create_cuda_library";

} // namespace mlc::abi
