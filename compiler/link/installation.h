// Where mlc finds the files that come with it. docs/installing.md has the layout.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

namespace mlc {

/// The folder that mlc is installed in.
std::filesystem::path installationPrefix();

/// Holds the start files, the runtime and the linker scripts that list them; see support.cmake
/// here. A build with the CUDA toolkit adds `libdevice.bc`.
std::filesystem::path supportFolder();

/// The API's headers, of which a library's header holds a copy.
std::vector<std::filesystem::path> apiHeaders();

/// Holds the shared libraries that programs are linked against, but for glibc's.
std::filesystem::path libraryFolder();

/// `libraryFolder()`, for a program to remember. Throws `InputError` if the loader would misread
/// it.
std::filesystem::path runPathOfLibraries();

/// All that compiling reads from `supportFolder()`, relative to it.
std::vector<std::filesystem::path> supportFiles();

/// NVIDIA's assembler. It may not be redistributed, so this is the user's own.
std::optional<std::filesystem::path> findPtxas();

/// What to do when `findPtxas` finds none.
inline constexpr const char *kPtxasRemedy =
    "install the CUDA toolkit, and put its bin on PATH or name its folder in CUDA_HOME";

} // namespace mlc
