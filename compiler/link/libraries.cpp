#include "compiler/link/libraries.h"

#include "compiler/link/binary_file.h"
#include "compiler/link/host_versions.h"
#include "compiler/link/installation.h"
#include "compiler/link/licenses.h"
#include "runtime/support/output_file.h"

#include "llvm/Support/MemoryBuffer.h"

namespace fs = std::filesystem;

namespace mlc {
namespace {

/// What `source` lacks is part of glibc.
void addClosure(const fs::path &file, const fs::path &source, std::set<std::string> &names) {
  for (const std::string &name : neededBy(file))
    if (fs::exists(source / name) && names.insert(name).second)
      addClosure(source / name, source, names);
}

} // namespace

std::set<std::string> librariesOf(const fs::path &binary) {
  std::set<std::string> names;
  addClosure(binary, libraryFolder(), names);
  return names;
}

std::set<std::string> withDependencies(std::set<std::string> libraries) {
  fs::path source = libraryFolder();
  for (const std::string &name : std::set(libraries))
    addClosure(source / name, source, libraries);
  return libraries;
}

void copyStripped(const std::set<std::string> &libraries, const fs::path &folder) {
  fs::path source = libraryFolder();
  for (const std::string &name : libraries) {
    fs::create_directories((folder / name).parent_path());
    std::string bytes = stripped(source / name);
    relaxVersionNeeds(bytes, source / name);
    writeFile(folder / name, bytes);
  }
}

void copyLibraries(const fs::path &program, const fs::path &folder, bool withUcc) {
  std::set<std::string> libraries = librariesOf(program);
  if (withUcc)
    libraries.merge(withDependencies({std::begin(kUccLibraries), std::end(kUccLibraries)}));
  copyStripped(libraries, folder);
  writeFile(folder / kLicensesFile, mapFile(supportFolder() / kLicensesFile)->getBuffer().str() +
                                        licensesOfLibraries(libraries));
}

} // namespace mlc
