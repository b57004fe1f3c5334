#include "compiler/link/bundle.h"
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

void checkOutput(const fs::path &output, const Request &request) {
  if (output == "-" && request.emit == Request::Emit::Executable)
    throw InputError("-o - prints text, so it needs --emit mlir, llvm or ptx");
  if (output == "-")
    return;
  std::error_code missing;
  if (fs::equivalent(output, request.model, missing))
    throw InputError("writing '" + output.string() +
                     "' would overwrite the model; choose another name with -o");
  if (!request.output && fs::is_directory(output, missing))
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

void compileBundle(const Request &request, Job &job, const fs::path &output) {
  if (request.emit != Request::Emit::Executable)
    throw InputError("--bundle holds a program, so it takes no --emit but executable");
  if (output == "-")
    throw InputError("--bundle writes a folder, so it cannot print with -o -");
  fs::path name = nameOf(request.model);
  Bundle bundle(output, name);
  job.printNotes();
  job.plan(request.target);
  bundle.write(job.emitCode(),
               /*withUcc=*/request.target.target == Target::Cpu && request.target.replicas > 1);
  std::cerr << "wrote " << (request.output ? "" : "./") << (output / name).string()
            << " and its libraries\n";
}

} // namespace

void compile(Request request) {
  Job job(request);
  fs::path output = request.output.value_or(nameOf(request.model));
  if (request.bundle)
    return compileBundle(request, job, output);
  checkOutput(output, request);
  job.printNotes();
  Compilation &compilation = job.plan(request.target);

  if (request.emit == Request::Emit::Executable) {
    job.writeExecutable(output);
  } else {
    std::string text = emitText(request.emit, compilation, *job.imported.module);
    if (output == "-")
      std::cout << text;
    else
      writeFile(output, text);
  }
  if (!request.output)
    std::cerr << "wrote ./" << output.string() << "\n";
}

} // namespace mlc::cli
