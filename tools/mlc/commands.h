#pragma once

#include "compiler/driver.h"
#include "compiler/frontend/frontend.h"
#include "compiler/link/linker.h"
#include "runtime/weights/saved_model.h"
#include "tools/mlc/request.h"

namespace mlc::cli {

void compile(Request request);
void summarize(Request request);
/// Replaces this process by the model's program, unless that would have nothing to do.
void run(Request request);

/// A request's model, imported, with the context that it lives in.
class Job {
public:
  /// Settles the request's batch size, which may be the model's own.
  explicit Job(Request &request);

  /// Tells the user what was chosen for them, now and from now on.
  void printNotes();
  /// What `abi::Image::initialWeights` will point to, if anything. The first call reads them.
  const std::string &initialWeights();
  /// Runs the compiler up to the memory plan. At most once.
  Compilation &plan(const TargetOptions &target);
  /// After `plan`.
  ModelCode emitCode();
  /// After `plan`. The file appears whole or not at all.
  void writeExecutable(const std::filesystem::path &path);

  std::optional<weights::SavedKerasModel> saved; ///< Unless the model is bare JSON.
  frontend::ModelFile file;
  std::unique_ptr<mlir::MLIRContext> context;
  frontend::ImportedModel imported;

private:
  void printNote(const std::string &note) const;
  std::string readInitialWeights() const;

  const Request &request;
  bool printsNotes = false;
  std::optional<std::string> packedWeights;
  std::optional<Compilation> compilation;
};

} // namespace mlc::cli
