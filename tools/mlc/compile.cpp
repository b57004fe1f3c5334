#include "compiler/link/bundle.h"
#include "compiler/link/c_header.h"
#include "compiler/link/library_files.h"
#include "runtime/support/error.h"
#include "runtime/support/output_file.h"
#include "tools/mlc/commands.h"

#include <iostream>

namespace mlc::cli {
namespace {

namespace fs = std::filesystem;

/// Without its suffix. A folder's may end in a slash.
fs::path nameOf(const fs::path &model) {
  fs::path path = fs::absolute(model).lexically_normal();
  return (path.has_filename() ? path : path.parent_path()).stem();
}

bool isText(Request::Emit kind) {
  return kind != Request::Emit::Executable && kind != Request::Emit::Library;
}

void checkSparesModel(const fs::path &output, const Request &request) {
  if (std::error_code missing; fs::equivalent(output, request.model, missing))
    throw InputError("writing '" + output.string() +
                     "' would overwrite the model; choose another name with -o");
}

void checkOutput(const fs::path &output, const Request &request) {
  if (output == "-")
    return;
  checkSparesModel(output, request);
  if (std::error_code missing; !request.output && fs::is_directory(output, missing))
    throw InputError("the output would be named '" + output.string() +
                     "', but that is a folder; choose another name with -o");
  checkWritable(output);
}

std::string emitText(Request::Emit kind, Compilation &compilation, mlir::ModuleOp module) {
  if (kind == Request::Emit::Llvm)
    return compilation.emitLlvm();
  if (kind == Request::Emit::Ptx)
    return compilation.emitPtx();
  std::string text;
  llvm::raw_string_ostream stream(text);
  module.print(stream);
  return text + "\n";
}

void compileFile(const Request &request, Job &job, const fs::path &output) {
  checkOutput(output, request);
  job.printNotes();
  Compilation &compilation = job.plan(request.target);
  if (!isText(request.emit))
    job.writeExecutable(output);
  else if (output == "-")
    std::cout << emitText(request.emit, compilation, *job.imported.module);
  else
    writeFile(output, emitText(request.emit, compilation, *job.imported.module));
  if (!request.output)
    std::cerr << "wrote ./" << output.string() << "\n";
}

void compileLibrary(const Request &request, Job &job, const fs::path &output) {
  std::error_code missing;
  if (request.output && (!output.has_filename() || fs::is_directory(output, missing) ||
                         fs::is_other(output, missing)))
    throw InputError("-o '" + output.string() +
                     "' names no file; for out/libnet.so and out/net.h, give -o out/net");
  LibraryFiles files(output);
  checkSparesModel(files.library, request);
  files.check();
  job.printNotes();
  job.plan(request.target);
  files.write(job.emitCode(), job.imported.model, runPathOfLibraries());
  const char *here = request.output ? "" : "./";
  if (files.library != output)
    std::cerr << "wrote " << here << files.library.string() << " and " << here
              << files.header.string() << ", which declares " << imageFunctionOf(files.identifier)
              << "()\n";
}

void compileBundle(const Request &request, Job &job, const fs::path &output) {
  if (isText(request.emit))
    throw InputError("--bundle takes no --emit but executable or library");
  bool isLibrary = request.emit == Request::Emit::Library;
  fs::path name = nameOf(request.model), linked = isLibrary ? LibraryFiles(name).library : name;
  Bundle bundle(output, linked);
  job.printNotes();
  job.plan(request.target);
  ModelCode code = job.emitCode();
  auto link = [&](const fs::path &folder, const fs::path &runPath) {
    if (isLibrary)
      LibraryFiles(folder / name).write(code, job.imported.model, runPath);
    else
      linkExecutable(code, folder / name, runPath);
  };
  bundle.write(link,
               /*withUcc=*/request.target.target == Target::Cpu && request.target.replicas > 1);
  std::cerr << "wrote " << (request.output ? "" : "./") << (output / linked).string()
            << (isLibrary ? ", its header" : "") << " and its libraries\n";
}

} // namespace

void compile(Request request) {
  Job job(request);
  fs::path output = request.output.value_or(nameOf(request.model));
  if (output == "-" && request.bundle)
    throw InputError("--bundle writes a folder, so it cannot print with -o -");
  if (output == "-" && !isText(request.emit))
    throw InputError("-o - prints text, so it needs --emit mlir, llvm or ptx");
  if (request.bundle)
    compileBundle(request, job, output);
  else if (request.emit == Request::Emit::Library)
    compileLibrary(request, job, output);
  else
    compileFile(request, job, output);
}

} // namespace mlc::cli
