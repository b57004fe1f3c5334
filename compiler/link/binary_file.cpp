#include "compiler/link/binary_file.h"

#include "compiler/link/llvm_errors.h"

#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/ObjCopy/ConfigManager.h"
#include "llvm/ObjCopy/ObjCopy.h"
#include "llvm/Object/Archive.h"
#include "llvm/Object/ELFObjectFile.h"

namespace fs = std::filesystem;

namespace mlc {

std::unique_ptr<llvm::MemoryBuffer> mapFile(const fs::path &file) {
  return take(llvm::errorOrToExpected(llvm::MemoryBuffer::getFile(file.string())), file);
}

std::vector<std::string> neededBy(const fs::path &file) {
  auto bytes = mapFile(file);
  auto elf = take(llvm::object::ELF64LEFile::create(bytes->getBuffer()), file);
  auto entries = take(elf.dynamicEntries(), file);
  const uint8_t *strings = nullptr;
  for (const auto &entry : entries)
    if (entry.getTag() == llvm::ELF::DT_STRTAB)
      strings = take(elf.toMappedAddr(entry.getPtr()), file);
  std::vector<std::string> names;
  for (const auto &entry : entries)
    if (strings && entry.getTag() == llvm::ELF::DT_NEEDED)
      names.emplace_back(reinterpret_cast<const char *>(strings + entry.getVal()));
  return names;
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

void checkWhole(const fs::path &file) {
  auto bytes = mapFile(file);
  if (llvm::identify_magic(bytes->getBuffer()) == llvm::file_magic::bitcode) {
    take(llvm::getBitcodeModuleList(*bytes), file);
    return;
  }
  // An ELF file ends with its table of sections, which this reads.
  auto binary = take(llvm::object::createBinary(*bytes), file);
  if (auto *archive = llvm::dyn_cast<llvm::object::Archive>(binary.get())) {
    llvm::Error cut = llvm::Error::success();
    for (const auto &member : archive->children(cut))
      take(member.getAsBinary(), file);
    check(std::move(cut), file);
  }
}

} // namespace mlc
