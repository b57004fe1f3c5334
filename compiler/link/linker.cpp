#include "compiler/link/linker.h"

#include "compiler/link/data_object.h"

#include "lld/Common/Driver.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/raw_ostream.h"

#include <vector>

LLD_HAS_DRIVER(elf)

namespace fs = std::filesystem;

namespace mlc {

namespace {

class TemporaryObject {
public:
  explicit TemporaryObject(llvm::function_ref<void(llvm::raw_ostream &)> write) {
    int descriptor = 0;
    if (std::error_code error = llvm::sys::fs::createTemporaryFile("mlc", "o", descriptor, name))
      throw std::runtime_error("cannot create a temporary file: " + error.message());
    remover.setFile(name);
    llvm::raw_fd_ostream file(descriptor, /*shouldClose=*/true);
    write(file);
    file.close();
    if (std::error_code error = file.error()) {
      file.clear_error();
      throw std::runtime_error("cannot write " + path() + ": " + error.message());
    }
  }

  std::string path() const { return fs::absolute(std::string(name)); }

private:
  llvm::SmallString<128> name;
  llvm::FileRemover remover;
};

} // namespace

void linkExecutable(const ModelCode &model, const fs::path &output, const fs::path &runPath) {
  TemporaryObject code([&](llvm::raw_ostream &file) { file << model.object; });
  TemporaryObject weights([&](llvm::raw_ostream &file) {
    writeDataObject(file, kInitialWeightsSymbol, model.initialWeights);
  });

  fs::path support = supportFolder();
  // Paths are absolute, and values are joined to their flags, so that none can be read as a flag.
  std::vector<std::string> arguments = {
      "ld.lld", "-pie", "--eh-frame-hdr", "--gc-sections", "--hash-style=gnu", "--as-needed",
      "--allow-shlib-undefined", "--dynamic-linker=/lib64/ld-linux-x86-64.so.2",
      // A store to a mapped file on a full disk raises SIGBUS.
      "--no-mmap-output-file",
      // Unlike a RUNPATH, an RPATH wins over LD_LIBRARY_PATH.
      "--disable-new-dtags", "--rpath=" + runPath.string(), "--library-path=" + support.string(),
      "--library-path=" + libraryFolder().string(), "--output=" + fs::absolute(output).string(),
      code.path(), weights.path(), (support / "program.ld").string()};
  std::vector<const char *> pointers;
  llvm::transform(arguments, std::back_inserter(pointers), std::mem_fn(&std::string::c_str));
  std::string messages;
  llvm::raw_string_ostream stream(messages);
  if (lld::lldMain(pointers, stream, stream, {{lld::Gnu, &lld::elf::link}}).retCode != 0)
    throw std::runtime_error("cannot link the program:\n" + messages);
}

} // namespace mlc
