// mlc-ship: the steps of an installation that CMake cannot do. CMakeLists.txt here runs it.
#include "compiler/link/binary_file.h"
#include "compiler/link/installation.h"
#include "compiler/link/libraries.h"
#include "compiler/link/licenses.h"
#include "runtime/support/output_file.h"

#include "llvm/Support/MemoryBuffer.h"

#include <iostream>

namespace fs = std::filesystem;
using namespace mlc;

namespace {

/// What mlc and its programs are linked against, or open by name.
std::set<std::string> directLibraries() {
  std::set<std::string> libraries(std::begin(kUccLibraries), std::end(kUccLibraries));
  for (const std::string &name : neededBy(installationPrefix() / "bin" / "mlc"))
    if (fs::exists(libraryFolder() / name))
      libraries.insert(name);
  for (const fs::path &file : supportFiles())
    if (file.parent_path() == "libraries")
      libraries.insert(file.filename());
  return libraries;
}

/// Conda writes its environment's path into some libraries, and OpenSSL, HDF5 and UCX then load
/// settings and code from there. On another machine, anyone might own that path.
void forgetEnvironment(const fs::path &file) {
  std::string path = libraryFolder().parent_path(), nowhere = "/nonexistent";
  nowhere.resize(path.size(), '/');
  auto original = mapFile(file);
  if (!original->getBuffer().contains(path))
    return;
  std::string bytes = original->getBuffer().str();
  for (size_t at = 0; (at = bytes.find(path, at)) != std::string::npos; at += path.size())
    bytes.replace(at, path.size(), nowhere);
  fs::perms permissions = fs::status(file).permissions();
  writeFile(file, bytes);
  fs::permissions(file, permissions);
}

/// Libraries of an older installation stay, since programs that it compiled may need them.
void installLibraries(const fs::path &folder) {
  if (fs::is_symlink(folder))
    throw std::runtime_error(folder.string() + " is a link into a conda environment");
  std::set<std::string> libraries = withDependencies(directLibraries());
  copyStripped(libraries, folder);
  for (const std::string &name : libraries)
    forgetEnvironment(folder / name);
  writeFile(folder / kLicensesFile, licensesOfLibraries(libraries));
}

void writeLicenses(const fs::path &ownLicense, std::set<std::string> packages) {
  writeFile(supportFolder() / kLicensesFile, "==== mlc " MLC_VERSION "\nLicense: Apache-2.0\n\n" +
                                                 mapFile(ownLicense)->getBuffer().str() + "\n\n" +
                                                 licensesOfPackages(std::move(packages)));
}

void run(std::string_view step, const std::vector<std::string> &arguments) {
  if (step == "list-libraries" && arguments.empty()) {
    for (const std::string &name : directLibraries())
      std::cout << name << "\n";
  } else if (step == "install-libraries" && arguments.size() == 1) {
    installLibraries(arguments[0]);
  } else if (step == "forget-environment") {
    for (const std::string &file : arguments)
      forgetEnvironment(file);
  } else if (step == "write-licenses" && !arguments.empty()) {
    writeLicenses(arguments[0], {arguments.begin() + 1, arguments.end()});
  } else {
    throw std::runtime_error("usage: mlc-ship list-libraries | install-libraries FOLDER | "
                             "forget-environment FILE... | write-licenses LICENSE PACKAGE...");
  }
}

} // namespace

int main(int argc, char **argv) {
  try {
    run(argc > 1 ? argv[1] : "", {argv + std::min(argc, 2), argv + argc});
    return 0;
  } catch (const std::exception &error) {
    std::cerr << "error: " << error.what() << "\n";
    return 1;
  }
}
