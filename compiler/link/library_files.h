#pragma once

#include "compiler/link/linker.h"
#include "runtime/abi/model.h"

namespace mlc {

/// A model's shared library, and the C header beside it.
struct LibraryFiles {
  /// "out/net" and "out/libnet.so" both stand for out/libnet.so and out/net.h.
  explicit LibraryFiles(const std::filesystem::path &output);

  /// Throws `InputError` unless both can be written, and no header of the user's is in the way.
  void check() const;
  /// Each appears whole, and neither does until both are written.
  void write(const ModelCode &code, const abi::Model &model,
             const std::filesystem::path &runPath) const;

  std::filesystem::path library, header;
  std::string identifier; ///< What its C names start with.
};

} // namespace mlc
