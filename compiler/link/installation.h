// Where mlc finds the files that come with it.
#pragma once

#include <filesystem>

namespace mlc {

/// Holds the start files, the runtime and `program.ld`, which lists them; see support.cmake here.
/// A build with the CUDA toolkit adds `libdevice.bc` and `ptxas`.
std::filesystem::path supportFolder();

/// Holds the shared libraries that programs are linked against, but for glibc's.
std::filesystem::path libraryFolder();

} // namespace mlc
