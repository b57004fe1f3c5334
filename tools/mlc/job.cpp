#include "runtime/support/error.h"
#include "runtime/support/output_file.h"
#include "tools/mlc/commands.h"

#include "llvm/Support/Signals.h"

namespace mlc::cli {

Job::Job(Request &request)
    : saved(weights::openSavedModel(request.model)),
      file(saved ? frontend::ModelFile{request.model, std::move(saved->json)}
                 : frontend::loadModelFile(request.model)),
      context(createContext()), imported(frontend::importModel(*context, file, request.import)),
      request(request) {
  request.target.batchSize = imported.model.batchSize;
}

void Job::printNotes() {
  printsNotes = true;
  for (const std::string &note : imported.notes)
    printNote(note);
}

void Job::printNote(const std::string &note) const {
  if (printsNotes)
    llvm::errs() << "note: " << note << "\n";
}

std::string Job::readInitialWeights() const {
  if (!saved || request.ignoresWeights)
    return "";
  // The order of the weights in an .h5 file goes by what was frozen when it was saved.
  frontend::ImportOptions asSaved = request.import;
  asSaved.freezing.clear();
  abi::Model model = request.import.freezing.empty()
                         ? imported.model
                         : frontend::importModel(*context, file, asSaved).model;
  try {
    return weights::readInitialWeights(*saved, model, [&](auto &note) { printNote(note); });
  } catch (const InputError &error) {
    throw InputError(error.what() +
                     std::string("\nnote: --ignore-weights compiles the model without them"));
  }
}

const std::string &Job::initialWeights() {
  if (!packedWeights)
    packedWeights = readInitialWeights();
  saved.reset();
  return *packedWeights;
}

Compilation &Job::plan(const TargetOptions &target) {
  compilation.emplace(*imported.module, imported.model, target).plan();
  return *compilation;
}

ModelCode Job::emitCode() {
  const std::string &weights = initialWeights();
  return {compilation->emitObject(!weights.empty()), weights};
}

void Job::writeExecutable(const std::filesystem::path &path) {
  ModelCode code = emitCode();
  OutputFile output(path);
  llvm::sys::RemoveFileOnSignal(output.temporaryPath().string());
  linkExecutable(code, output.temporaryPath(), runPathOfLibraries());
  output.commit();
  // A program that replaces this process must still ignore the signals that nohup ignores.
  llvm::sys::unregisterHandlers();
}

} // namespace mlc::cli
