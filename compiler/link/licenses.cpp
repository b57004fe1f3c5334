#include "compiler/link/licenses.h"

#include "compiler/link/binary_file.h"
#include "compiler/link/installation.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"

#include <format>
#include <map>

namespace fs = std::filesystem;

namespace mlc {
namespace {

constexpr llvm::StringLiteral kHeading = "==== ", kLicense = "License: ", kLibraries = "Libraries:";

fs::path environment() { return libraryFolder().parent_path(); }

/// Conda's records of its packages, by the packages' names.
std::map<std::string, fs::path> findRecords() {
  std::map<std::string, fs::path> records;
  for (const fs::path &file : fs::directory_iterator(environment() / "conda-meta")) {
    std::string stem = file.stem(); // NAME-VERSION-BUILD
    if (file.extension() == ".json")
      records[llvm::StringRef(stem).rsplit('-').first.rsplit('-').first.str()] = file;
  }
  return records;
}

/// Most packages leave them in conda's cache, until that is cleaned. GCC's install theirs.
std::set<fs::path> findTexts(const llvm::json::Object &package) {
  std::set<fs::path> texts;
  std::error_code missing;
  if (std::optional<llvm::StringRef> cached = package.getString("extracted_package_dir"))
    for (const fs::path &file :
         fs::recursive_directory_iterator(fs::path(cached->str()) / "info" / "licenses", missing))
      texts.insert(file);
  if (const llvm::json::Array *files = package.getArray("files"); files && texts.empty())
    for (const llvm::json::Value &file : *files)
      if (llvm::StringRef name = file.getAsString().value_or("");
          name.starts_with("share/licenses/"))
        texts.insert(environment() / name.str());
  std::erase_if(texts, [](const fs::path &file) { return !fs::is_regular_file(file); });
  return texts;
}

std::string describe(const fs::path &record, const std::vector<std::string> &libraries) {
  llvm::Expected<llvm::json::Value> parsed = llvm::json::parse(mapFile(record)->getBuffer());
  const llvm::json::Object *package = parsed ? parsed->getAsObject() : nullptr;
  if (!package) {
    consumeError(parsed.takeError());
    throw std::runtime_error(std::format("'{}' is no record of a package", record.string()));
  }
  auto field = [&](const char *key) { return package->getString(key).value_or("unknown").str(); };
  std::string text = std::format("{}{} {}\n{}{}\nFrom: {}\n", kHeading.data(), field("name"),
                                 field("version"), kLicense.data(), field("license"), field("url"));
  if (!libraries.empty())
    text += std::format("{} {}\n", kLibraries.data(), llvm::join(libraries, " "));
  for (const fs::path &file : findTexts(*package))
    text += "\n" + mapFile(file)->getBuffer().str();
  return text + "\n\n";
}

std::string fromRecords(const std::set<std::string> &libraries) {
  fs::path folder = libraryFolder();
  std::map<std::string, std::string> quotedPaths;
  for (const std::string &name : libraries)
    quotedPaths[name] = std::format("\"lib/{}\"", fs::relative(folder / name, folder).string());

  std::string text;
  for (const auto &[package, record] : findRecords()) {
    // Some records are megabytes long, so only those that list one of the files are parsed.
    auto bytes = mapFile(record);
    std::vector<std::string> owned;
    for (const auto &[name, path] : quotedPaths)
      if (bytes->getBuffer().contains(path))
        owned.push_back(name);
    if (!owned.empty())
      text += describe(record, owned);
  }
  return text;
}

std::string selectSections(llvm::StringRef text, const std::set<std::string> &libraries) {
  llvm::SmallVector<llvm::StringRef> lines;
  text.split(lines, '\n');
  std::string selected;
  bool isWanted = false;
  for (size_t i = 0; i < lines.size(); ++i) {
    if (i + 3 < lines.size() && lines[i].starts_with(kHeading) &&
        lines[i + 1].starts_with(kLicense) && lines[i + 3].starts_with(kLibraries))
      isWanted = llvm::any_of(llvm::split(lines[i + 3], ' '),
                              [&](llvm::StringRef name) { return libraries.contains(name.str()); });
    if (isWanted)
      selected += lines[i].str() + "\n";
  }
  return selected;
}

} // namespace

std::string licensesOfLibraries(const std::set<std::string> &libraries) {
  // A conda environment may have other versions than mlc was built with, so it is asked itself.
  if (fs::is_symlink(supportFolder() / "libraries"))
    return fromRecords(libraries);
  return selectSections(mapFile(libraryFolder() / kLicensesFile)->getBuffer(), libraries);
}

std::string licensesOfPackages(std::set<std::string> packages) {
  std::string text;
  for (const auto &[package, record] : findRecords())
    if (packages.erase(package))
      text += describe(record, {});
  if (!packages.empty())
    throw std::runtime_error(std::format("'{}' lacks these packages: {}", environment().string(),
                                         llvm::join(packages, ", ")));
  return text;
}

} // namespace mlc
