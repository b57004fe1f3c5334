// Reads libraries and object files. Each function throws, with the file's name, if it cannot.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace llvm {
class MemoryBuffer;
} // namespace llvm

namespace mlc {

std::unique_ptr<llvm::MemoryBuffer> mapFile(const std::filesystem::path &file);

/// The names of the shared libraries that it is linked against.
std::vector<std::string> neededBy(const std::filesystem::path &file);

/// Its bytes, without debugging information.
std::string stripped(const std::filesystem::path &library);

/// Throws if an ELF file, an archive or LLVM bitcode has been cut short, or is none of these.
void checkWhole(const std::filesystem::path &file);

} // namespace mlc
