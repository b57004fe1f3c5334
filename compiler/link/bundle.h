#pragma once

#include "compiler/link/linker.h"

namespace mlc {

/// A folder with a program and, under `lib`, the libraries that it needs beyond glibc. It appears
/// whole or not at all, and replaces only an empty folder or one that holds nothing but a bundle.
class Bundle {
public:
  /// Throws `InputError` if it could not be written there. Writes nothing yet.
  Bundle(std::filesystem::path destination, std::string programName);

  /// `withUcc`: whether the program may run in a cluster of CPUs.
  void write(const ModelCode &model, bool withUcc) const;

private:
  void checkReplaceable() const;

  std::filesystem::path destination; ///< As the user spelled it.
  std::filesystem::path target;      ///< With links resolved.
  std::string programName;
};

} // namespace mlc
