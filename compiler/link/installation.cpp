#include "compiler/link/installation.h"

#include "runtime/support/error.h"

#include "llvm/Support/Program.h"

#include <cstdlib>
#include <format>
#include <fstream>

namespace fs = std::filesystem;

namespace mlc {

fs::path installationPrefix() {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path();
}

fs::path supportFolder() { return installationPrefix() / "lib" / "mlc"; }

std::vector<fs::path> apiHeaders() {
  fs::path folder = installationPrefix() / "include";
  return {folder / "mlc.h", folder / "mlc_hook.h"};
}

fs::path libraryFolder() { return fs::canonical(supportFolder() / "libraries"); }

fs::path runPathOfLibraries() {
  std::string folder = libraryFolder();
  // The loader splits a run path at colons and expands names such as $LIB. Neither can be escaped.
  if (size_t bad = folder.find_first_of(":$"); bad != std::string::npos)
    throw InputError(std::format("programs could not find mlc's libraries in '{}', because of the "
                                 "'{}' in that path; move mlc, or compile with --bundle",
                                 folder, folder[bad]));
  return folder;
}

std::vector<fs::path> supportFiles() {
  fs::path list = supportFolder() / "files.txt";
  std::ifstream stream(list);
  std::vector<fs::path> files;
  for (std::string line; std::getline(stream, line);)
    files.emplace_back(line);
  if (files.empty())
    throw std::runtime_error(std::format("'{}' is missing or empty", list.string()));
  return files;
}

std::optional<fs::path> findPtxas() {
  // In a build folder, the first is a link to the toolkit that mlc was built with.
  std::vector<std::string> candidates = {supportFolder() / "ptxas"};
  for (const char *variable : {"CUDA_HOME", "CUDA_PATH"})
    if (const char *toolkit = std::getenv(variable); toolkit && *toolkit)
      candidates.push_back(fs::path(toolkit) / "bin" / "ptxas");
  if (llvm::ErrorOr<std::string> onPath = llvm::sys::findProgramByName("ptxas"))
    candidates.push_back(*onPath);
  candidates.emplace_back("/usr/local/cuda/bin/ptxas");
  for (const std::string &candidate : candidates)
    if (llvm::sys::fs::can_execute(candidate))
      return candidate;
  return std::nullopt;
}

} // namespace mlc
