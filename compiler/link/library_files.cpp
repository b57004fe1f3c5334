#include "compiler/link/library_files.h"

#include "compiler/link/c_header.h"
#include "runtime/support/error.h"
#include "runtime/support/output_file.h"

#include "llvm/Support/Regex.h"
#include "llvm/Support/Signals.h"

#include <cstring>
#include <format>
#include <fstream>

namespace fs = std::filesystem;

namespace mlc {

LibraryFiles::LibraryFiles(const fs::path &output) : library(output) {
  std::string name = output.filename();
  llvm::SmallVector<llvm::StringRef> parts;
  if (llvm::Regex(R"(^(.+)\.so(\.[0-9]+)*$)").match(name, &parts))
    name = parts[1].drop_front(parts[1].starts_with("lib") && parts[1] != "lib" ? 3 : 0).str();
  else
    library.replace_filename("lib" + name + ".so");
  header = output.parent_path() / (name + ".h");
  identifier = toIdentifier(name);
}

void LibraryFiles::check() const {
  checkWritable(library);
  checkWritable(header);
  if (!fs::exists(header))
    return;
  std::string start(kHeaderMark.size(), '\0');
  if (fs::is_regular_file(header))
    std::ifstream(header).read(start.data(), std::ssize(start));
  if (start != kHeaderMark)
    throw InputError(std::format("the library's header would replace '{}', which mlc did not "
                                 "write; choose another name with -o",
                                 header.string()));
}

void LibraryFiles::write(const ModelCode &code, const abi::Model &model,
                         const fs::path &runPath) const {
  OutputFile libraryFile(library), headerFile(header);
  for (const OutputFile *file : {&libraryFile, &headerFile})
    llvm::sys::RemoveFileOnSignal(file->temporaryPath().string());
  linkLibrary(code, library.filename(), imageFunctionOf(identifier), libraryFile.temporaryPath(),
              runPath);
  std::ofstream stream(headerFile.temporaryPath());
  if (!(stream << writeHeader(model, identifier) << std::flush))
    headerFile.fail(std::strerror(errno));
  libraryFile.commit();
  headerFile.commit();
}

} // namespace mlc
