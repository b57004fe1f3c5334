#include "runtime/api/host_libraries.h"

#include "runtime/api/image.h"

#include <dlfcn.h>

#include <format>
#include <memory>
#include <stdexcept>
#include <string_view>

namespace mlc::api {
namespace {

struct Dependency {
  const char *name;
  const char *symbol; ///< One that all of its versions define.
};

/// Those that change between versions under the same names, and have no symbol versions.
constexpr Dependency kDependencies[] = {
    {"HDF5", "H5open"},
    {"protobuf", "_ZN6google8protobuf23ShutdownProtobufLibraryEv"},
    {"oneDNN", "dnnl_version"}};

const char *fileOf(const void *address) {
  Dl_info info{};
  return dladdr(address, &info) ? info.dli_fname : "";
}

/// ".so.320" for "lib/libhdf5.so.320".
std::string_view versionOf(std::string_view file) {
  size_t start = file.rfind(".so.");
  return start == std::string_view::npos ? file : file.substr(start);
}

} // namespace

void checkHostLibraries() {
  if (const char *isLibrary = mlc_runtime_id; !isLibrary)
    return;
  std::unique_ptr<void, int (*)(void *)> library(
      dlopen(fileOf(mlc_runtime_id), RTLD_LAZY | RTLD_NOLOAD), dlclose);
  for (auto [name, symbol] : kDependencies) {
    const void *own = dlsym(library.get(), symbol);
    if (!own)
      continue;
    const char *meant = fileOf(own), *bound = fileOf(dlsym(RTLD_DEFAULT, symbol));
    if (versionOf(bound) != versionOf(meant))
      throw std::runtime_error(std::format(
          "this process has another {}, in '{}', which would get the calls that are meant for "
          "'{}'; open the model's library with dlopen and RTLD_DEEPBIND, and do not link it",
          name, bound, meant));
  }
}

} // namespace mlc::api
