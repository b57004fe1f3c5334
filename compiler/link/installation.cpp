#include "compiler/link/installation.h"

namespace fs = std::filesystem;

namespace mlc {

fs::path supportFolder() {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib" / "mlc";
}

fs::path libraryFolder() { return fs::canonical(supportFolder() / "libraries"); }

} // namespace mlc
