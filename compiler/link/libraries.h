// The shared libraries that a program needs beside it, on a machine that has only glibc.
#pragma once

#include <filesystem>

namespace mlc {

/// Copies into `folder` each library of `libraryFolder()` that `program` needs, directly or not,
/// without its debugging information, and writes their licences into `LICENSES.txt` there.
/// `withUcc` adds those that it opens in a cluster of CPUs, for TCP and shared memory.
void copyLibraries(const std::filesystem::path &program, const std::filesystem::path &folder,
                   bool withUcc);

} // namespace mlc
