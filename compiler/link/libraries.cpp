#include "compiler/link/libraries.h"

#include "compiler/link/linker.h"
#include "runtime/support/output_file.h"

#include "llvm/ObjCopy/ConfigManager.h"
#include "llvm/ObjCopy/ObjCopy.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/JSON.h"

#include <format>
#include <set>
#include <span>

namespace fs = std::filesystem;

namespace mlc {
namespace {

/// UCC and UCX look for their parts in these folders beside them.
constexpr const char *kUccLibraries[] = {"libucc.so.1",          "ucc/libucc_cl_basic.so",
                                         "ucc/libucc_ec_cpu.so", "ucc/libucc_mc_cpu.so",
                                         "ucc/libucc_tl_ucp.so", "ucx/libuct_cma.so.0"};

void check(llvm::Error error, const fs::path &file) {
  if (error)
    throw std::runtime_error(
        std::format("cannot bundle '{}': {}", file.string(), toString(std::move(error))));
}

template <typename T>
T take(llvm::Expected<T> value, const fs::path &file) {
  check(value.takeError(), file);
  return std::move(*value);
}

std::unique_ptr<llvm::MemoryBuffer> read(const fs::path &file) {
  return take(llvm::errorOrToExpected(llvm::MemoryBuffer::getFile(file.string())), file);
}

std::vector<std::string> neededBy(const fs::path &file) {
  auto bytes = read(file);
  auto elf = take(llvm::object::ELF64LEFile::create(bytes->getBuffer()), file);
  auto entries = take(elf.dynamicEntries(), file);
  const uint8_t *strings = nullptr;
  for (const auto &entry : entries)
    if (entry.getTag() == llvm::ELF::DT_STRTAB)
      strings = take(elf.toMappedAddr(entry.getPtr()), file);
  std::vector<std::string> names;
  for (const auto &entry : entries)
    if (entry.getTag() == llvm::ELF::DT_NEEDED)
      names.emplace_back(reinterpret_cast<const char *>(strings + entry.getVal()));
  return names;
}

/// What `source` lacks is part of glibc.
void addClosure(const fs::path &file, const fs::path &source, std::set<std::string> &names) {
  for (const std::string &name : neededBy(file))
    if (fs::exists(source / name) && names.insert(name).second)
      addClosure(source / name, source, names);
}

std::string stripped(const fs::path &library) {
  llvm::objcopy::ConfigManager config;
  config.Common.StripAllGNU = true;
  auto binary = take(llvm::object::createBinary(library.string()), library);
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  check(executeObjcopyOnBinary(config, *binary.getBinary(), stream), library);
  return bytes;
}

/// From conda's record of a package. The full texts are there until its cache is cleaned.
std::string describeLicense(const llvm::json::Object &package) {
  auto field = [&](const char *key) { return package.getString(key).value_or("unknown").str(); };
  std::string text = std::format("==== {} {}\nLicense: {}\nFrom: {}\n\n", field("name"),
                                 field("version"), field("license"), field("url"));
  std::error_code missing;
  fs::path texts = fs::path(field("extracted_package_dir")) / "info" / "licenses";
  for (const fs::directory_entry &entry : fs::recursive_directory_iterator(texts, missing))
    if (entry.is_regular_file())
      text += read(entry)->getBuffer().str() + "\n";
  return text;
}

std::string describeLicenses(const fs::path &source, const std::set<std::string> &names) {
  std::vector<std::string> quotedPaths;
  for (const std::string &name : names)
    quotedPaths.push_back(std::format("\"lib/{}\"", fs::relative(source / name, source).string()));

  std::set<std::string> licenses;
  std::error_code missing;
  for (const fs::path &record :
       fs::directory_iterator(source.parent_path() / "conda-meta", missing)) {
    if (record.extension() != ".json")
      continue;
    auto bytes = read(record);
    // Some records are megabytes long, so only those that list one of the files are parsed.
    if (llvm::none_of(quotedPaths, [&](auto &path) { return bytes->getBuffer().contains(path); }))
      continue;
    llvm::json::Value package = take(llvm::json::parse(bytes->getBuffer()), record);
    if (const llvm::json::Object *fields = package.getAsObject())
      licenses.insert(describeLicense(*fields));
  }
  return "The libraries in this folder come from these packages.\n\n" + llvm::join(licenses, "");
}

} // namespace

void copyLibraries(const fs::path &program, const fs::path &folder, bool withUcc) {
  fs::path source = libraryFolder();
  std::set<std::string> names;
  addClosure(program, source, names);
  for (const char *name : std::span(kUccLibraries).first(withUcc ? std::size(kUccLibraries) : 0)) {
    names.insert(name);
    addClosure(source / name, source, names);
  }
  for (const std::string &name : names) {
    fs::create_directories((folder / name).parent_path());
    writeFile(folder / name, stripped(source / name));
  }
  writeFile(folder / "LICENSES.txt", describeLicenses(source, names));
}

} // namespace mlc
