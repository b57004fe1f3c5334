// The shared libraries that a program needs beside it, on a machine that has only glibc. They are
// named by their paths in `libraryFolder()`.
#pragma once

#include <filesystem>
#include <set>
#include <string>

namespace mlc {

/// What a program opens in a cluster of CPUs, for TCP and shared memory. UCC and UCX look for their
/// parts in these folders beside them.
inline constexpr const char *kUccLibraries[] = {"libucc.so.1",          "libucp.so.0",
                                                "libuct.so.0",          "ucc/libucc_cl_basic.so",
                                                "ucc/libucc_ec_cpu.so", "ucc/libucc_mc_cpu.so",
                                                "ucc/libucc_tl_ucp.so", "ucx/libuct_cma.so.0"};

/// Those that `binary` needs, directly or not.
std::set<std::string> librariesOf(const std::filesystem::path &binary);

/// `libraries`, and those that they need.
std::set<std::string> withDependencies(std::set<std::string> libraries);

/// Copies them into `folder`, without their debugging information.
void copyStripped(const std::set<std::string> &libraries, const std::filesystem::path &folder);

/// Copies into `folder` all that `program` needs, with `kUccLibraries` if `withUcc`, and writes the
/// licences of both into `LICENSES.txt` there.
void copyLibraries(const std::filesystem::path &program, const std::filesystem::path &folder,
                   bool withUcc);

} // namespace mlc
