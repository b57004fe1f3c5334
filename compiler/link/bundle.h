#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace mlc {

/// A folder with a program or a model's library and, under `lib`, the libraries that it needs
/// beyond glibc. It appears whole or not at all, and replaces only an empty folder or one that
/// holds nothing but a bundle.
class Bundle {
public:
  /// Writes the bundle's own files into `folder`, to look for their libraries in `runPath`.
  using Link = std::function<void(const std::filesystem::path &folder,
                                  const std::filesystem::path &runPath)>;

  /// `linkedName` is that of the program or library. Throws `InputError` if it could not be written
  /// there. Writes nothing yet.
  Bundle(std::filesystem::path destination, std::string linkedName);

  /// `withUcc`: whether the model may run in a cluster of CPUs.
  void write(const Link &link, bool withUcc) const;

private:
  void checkReplaceable() const;

  std::filesystem::path destination; ///< As the user spelled it.
  std::filesystem::path target;      ///< With links resolved.
  std::string linkedName;
};

} // namespace mlc
