#pragma once

#include <filesystem>
#include <string>

namespace mlc {

/// A process has one libstdc++ and one libcrypto, so a model's library must make do with its
/// host's. Two of the libraries under it ask for newer ones, each for a single function that mlc
/// does not need. This makes those functions optional in the bytes of a shared `library`, which
/// came from `source`.
void relaxVersionNeeds(std::string &library, const std::filesystem::path &source);

} // namespace mlc
