#include "compiler/link/bundle.h"

#include "compiler/link/libraries.h"
#include "runtime/support/error.h"
#include "runtime/support/output_file.h"

#include <cstdlib>
#include <format>
#include <fstream>
#include <set>

namespace fs = std::filesystem;

namespace mlc {
namespace {

constexpr const char *kLibraries = "lib";
/// Lists what mlc wrote, each path ended by a zero byte, which tells it from what a user added.
constexpr const char *kManifest = "lib/.mlc-bundle";

std::set<std::string> listFolder(const fs::path &folder) {
  std::set<std::string> paths;
  for (const fs::path &path : fs::recursive_directory_iterator(folder))
    paths.insert(path.lexically_relative(folder));
  return paths;
}

std::set<std::string> readManifest(const fs::path &folder) {
  std::set<std::string> paths{kManifest};
  std::ifstream file(folder / kManifest);
  for (std::string path; std::getline(file, path, '\0');)
    paths.insert(path);
  return paths;
}

void writeManifest(const fs::path &folder) {
  std::string text;
  for (const std::string &path : listFolder(folder))
    text += path + '\0';
  writeFile(folder / kManifest, text);
}

/// A hidden folder beside `target`, and so on its file system. It is removed with all that it
/// holds.
class Workplace {
public:
  explicit Workplace(const fs::path &target) : name(target.parent_path() / ".mlc-XXXXXX") {
    if (!mkdtemp(name.data()))
      throw std::system_error(errno, std::generic_category());
  }
  Workplace(const Workplace &) = delete;
  Workplace &operator=(const Workplace &) = delete;
  ~Workplace() {
    std::error_code ignored;
    fs::remove_all(name, ignored);
  }

  fs::path operator/(const char *entry) const { return fs::path(name) / entry; }

private:
  std::string name;
};

void replaceFolder(const fs::path &target, const fs::path &replacement, const fs::path &aside) {
  bool existed = fs::exists(target);
  if (existed) {
    fs::permissions(replacement, fs::status(target).permissions());
    fs::rename(target, aside);
  }
  std::error_code error;
  fs::rename(replacement, target, error);
  if (!error)
    return;
  if (existed)
    fs::rename(aside, target);
  throw std::system_error(error);
}

} // namespace

Bundle::Bundle(fs::path path, std::string name)
    : destination(std::move(path)), linkedName(std::move(name)) {
  if (destination.empty())
    throw InputError("cannot write to an empty folder name");
  if (linkedName == kLibraries)
    throw InputError("--bundle names the program after the model, but 'lib' is the name of its "
                     "folder of libraries; rename the model's file");
  try {
    target = fs::weakly_canonical(fs::absolute(destination));
    if (!target.has_filename())
      target = target.parent_path();
    checkReplaceable();
    Workplace probe(target);
  } catch (const std::system_error &error) {
    throw InputError(
        std::format("cannot write '{}': {}", destination.string(), error.code().message()));
  }
}

void Bundle::checkReplaceable() const {
  if (!fs::exists(target))
    return;
  auto refuse = [&](const std::string &reason) {
    throw InputError(std::format("--bundle would replace '{}', but {}; choose another name with -o",
                                 destination.string(), reason));
  };
  if (!fs::is_directory(target))
    refuse("that is not a folder");
  std::set<std::string> ours = readManifest(target);
  for (const fs::path &path : fs::recursive_directory_iterator(target))
    if (std::string entry = path.lexically_relative(target); !ours.contains(entry))
      refuse(std::format("it holds '{}', which is no part of a bundle", entry));
  if (std::error_code unreachable; fs::equivalent(target, ".", unreachable))
    refuse("that is the current folder");
}

void Bundle::write(const Link &link, bool withUcc) const {
  try {
    Workplace workplace(target);
    fs::path folder = workplace / "new";
    fs::create_directories(folder / kLibraries);
    link(folder, fs::path("$ORIGIN") / kLibraries);
    copyLibraries(folder / linkedName, folder / kLibraries, withUcc);
    writeManifest(folder);
    checkReplaceable(); // Compiling may have taken minutes.
    replaceFolder(target, folder, workplace / "old");
  } catch (const std::system_error &error) {
    throw std::runtime_error(
        std::format("cannot write '{}': {}", destination.string(), error.code().message()));
  }
}

} // namespace mlc
