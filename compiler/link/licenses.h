// The licences of what mlc ships. They are text with a section for each package of conda's:
//
//     ==== NAME VERSION
//     License: its SPDX expression
//     From: the package's URL
//     Libraries: those of the package that are shipped
//
//     the full texts
#pragma once

#include <set>
#include <string>

namespace mlc {

/// In `supportFolder()`, it covers what is compiled into mlc and its runtime. In any folder that
/// libraries are copied to, it covers those.
inline constexpr const char *kLicensesFile = "LICENSES.txt";

/// The sections that cover these files of `libraryFolder()`.
std::string licensesOfLibraries(const std::set<std::string> &libraries);

/// The sections of these packages, which the environment of `libraryFolder()` must have.
std::string licensesOfPackages(std::set<std::string> packages);

} // namespace mlc
