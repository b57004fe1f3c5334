#include "compiler/link/linker.h"

#include "compiler/link/binary_file.h"
#include "compiler/link/data_object.h"

#include "lld/Common/Driver.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

#include <format>
#include <vector>

LLD_HAS_DRIVER(elf)

namespace fs = std::filesystem;

namespace mlc {

namespace {

class TemporaryInput {
public:
  explicit TemporaryInput(llvm::function_ref<void(llvm::raw_ostream &)> write) {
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

/// `inputs` follow the model's own.
void link(const ModelCode &model, const std::vector<std::string> &flags,
          const std::vector<std::string> &inputs, const fs::path &output, const fs::path &runPath) {
  TemporaryInput code([&](llvm::raw_ostream &file) { file << model.object; });
  TemporaryInput weights([&](llvm::raw_ostream &file) {
    writeDataObject(file, kInitialWeightsSymbol, model.initialWeights);
  });

  fs::path support = supportFolder();
  // Paths are absolute, and values are joined to their flags, so that none can be read as a flag.
  std::vector<std::string> arguments = {
      "ld.lld", "--eh-frame-hdr", "--gc-sections", "--hash-style=gnu", "--as-needed",
      "--allow-shlib-undefined",
      // A store to a mapped file on a full disk raises SIGBUS.
      "--no-mmap-output-file",
      // Unlike a RUNPATH, an RPATH wins over LD_LIBRARY_PATH.
      "--disable-new-dtags", "--rpath=" + runPath.string(), "--library-path=" + support.string(),
      "--library-path=" + libraryFolder().string(), "--output=" + fs::absolute(output).string()};
  llvm::append_range(arguments, flags);
  llvm::append_values(arguments, code.path(), weights.path());
  llvm::append_range(arguments, inputs);
  std::vector<const char *> pointers;
  llvm::transform(arguments, std::back_inserter(pointers), std::mem_fn(&std::string::c_str));
  std::string messages;
  llvm::raw_string_ostream stream(messages);
  if (lld::lldMain(pointers, stream, stream, {{lld::Gnu, &lld::elf::link}}).retCode != 0)
    throw std::runtime_error("cannot link the model:\n" + messages);
}

} // namespace

void linkExecutable(const ModelCode &model, const fs::path &output, const fs::path &runPath) {
  link(model, {"-pie", "--dynamic-linker=/lib64/ld-linux-x86-64.so.2"},
       {supportFolder() / "program.ld"}, output, runPath);
}

void linkLibrary(const ModelCode &model, const std::string &soname,
                 const std::string &imageFunction, const fs::path &output,
                 const fs::path &runPath) {
  fs::path support = supportFolder();
  std::string id = mapFile(support / "runtime_id.txt")->getBuffer().split(' ').first.str();
  TemporaryInput runtimeId(
      [&](llvm::raw_ostream &file) { writeDataObject(file, "mlc_runtime_id", id + '\0'); });
  TemporaryInput alias([&](llvm::raw_ostream &file) {
    file << std::format("{0} = mlc_library_image;\nVERSION {{ MLC_MODEL {{ global: {0}; }}; }}\n",
                        imageFunction);
  });
  link(model,
       {"-shared", "--soname=" + soname, "--no-undefined",
        // Its own calls stay within it, whatever other models the process holds.
        "-Bsymbolic",
        // OpenMP's threads outlive every model, so dlclose must not take their code away.
        "-z", "nodelete"},
       {runtimeId.path(), alias.path(), support / "exports.ld", support / "libstdc++.a",
        support / "library.ld"},
       output, runPath);
}

} // namespace mlc
