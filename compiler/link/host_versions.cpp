#include "compiler/link/host_versions.h"

#include "compiler/link/llvm_errors.h"

#include "llvm/Object/ELF.h"

#include <span>

using namespace llvm::ELF;

namespace mlc {
namespace {

using Elf = llvm::object::ELF64LEFile;

constexpr llvm::StringLiteral kOptional[] = {
    "__cxa_call_terminate",   // oneDNN's, on its way to ending the process.
    "EVP_MD_CTX_get_size_ex", // s2n's, for TLS, when HDF5 reads from S3.
};

template <typename T>
T *recordAt(void *from, size_t offset) {
  return reinterpret_cast<T *>(static_cast<char *>(from) + offset);
}

/// The loader checks every version that is listed, used or not. So the entry for `version` comes to
/// repeat another of the same file.
void dropNeed(Elf::Elf_Verneed *file, size_t files, unsigned version) {
  for (; files > 0; --files, file = recordAt<Elf::Elf_Verneed>(file, file->vn_next)) {
    Elf::Elf_Vernaux *dropped = nullptr, *other = nullptr;
    auto *need = recordAt<Elf::Elf_Vernaux>(file, file->vn_aux);
    for (int i = 0; i < file->vn_cnt; ++i, need = recordAt<Elf::Elf_Vernaux>(need, need->vna_next))
      (need->vna_other == version ? dropped : other) = need;
    if (dropped && other) {
      dropped->vna_name = other->vna_name;
      dropped->vna_hash = other->vna_hash;
    }
  }
}

} // namespace

void relaxVersionNeeds(std::string &library, const std::filesystem::path &source) {
  Elf elf = take(Elf::create(library), source);
  auto sectionOf = [sections = take(elf.sections(), source)](unsigned type) {
    auto found = llvm::find_if(sections, [&](auto &section) { return section.sh_type == type; });
    return found == sections.end() ? nullptr : found;
  };
  const Elf::Elf_Shdr *table = sectionOf(SHT_DYNSYM), *versionTable = sectionOf(SHT_GNU_versym),
                      *needs = sectionOf(SHT_GNU_verneed);
  if (!table || !versionTable || !needs)
    return;

  llvm::StringRef names = take(elf.getStringTableForSymtab(*table), source);
  size_t count = table->getEntityCount();
  std::span symbols(recordAt<Elf::Elf_Sym>(library.data(), table->sh_offset), count);
  std::span versions(recordAt<uint16_t>(library.data(), versionTable->sh_offset), count);
  for (size_t i = 0; i < count; ++i) {
    if (symbols[i].isDefined() ||
        !llvm::is_contained(kOptional, take(symbols[i].getName(names), source)))
      continue;
    symbols[i].setBinding(STB_WEAK);
    uint16_t version = std::exchange(versions[i], VER_NDX_GLOBAL);
    if (!llvm::is_contained(versions, version))
      dropNeed(recordAt<Elf::Elf_Verneed>(library.data(), needs->sh_offset), needs->sh_info,
               version);
  }
}

} // namespace mlc
