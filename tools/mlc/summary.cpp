#include "runtime/support/error.h"
#include "runtime/support/output_file.h"
#include "tools/mlc/commands.h"
#include "tools/mlc/page/extract.h"
#include "tools/mlc/page/render.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Unicode.h"

#include <iostream>

namespace mlc::cli {
namespace {

namespace fs = std::filesystem;

using Row = std::vector<std::string>;

/// "1,234,567"
std::string grouped(int64_t count) { return llvm::formatv("{0:N}", count); }

/// `amount` in the largest of `units` that leaves at least 1, each being `base` times the last.
std::string scaled(int64_t amount, double base, llvm::ArrayRef<const char *> units) {
  auto value = static_cast<double>(amount);
  if (value < base)
    return llvm::formatv("{0} {1}", amount, units.front());
  for (; value >= base && units.size() > 1; units = units.drop_front())
    value /= base;
  return llvm::formatv("{0:F1} {1}", value, units.front());
}

std::string bytes(int64_t count) { return scaled(count, 1024, {"B", "KiB", "MiB", "GiB", "TiB"}); }

std::string flops(int64_t count) {
  return scaled(count, 1000, {"FLOP", "kFLOP", "MFLOP", "GFLOP", "TFLOP"});
}

size_t displayWidth(const std::string &text) {
  return std::max(llvm::sys::unicode::columnWidthUTF8(text), 0);
}

/// The last column holds numbers, and is aligned to the right.
void printTable(const std::vector<Row> &rows) {
  std::vector<size_t> widths(rows.front().size());
  for (const Row &row : rows)
    for (auto [width, cell] : llvm::zip_equal(widths, row))
      width = std::max(width, displayWidth(cell));
  for (const Row &row : rows)
    for (auto [column, cell] : llvm::enumerate(row)) {
      std::string gap(widths[column] - displayWidth(cell), ' ');
      std::cout << (column + 1 < row.size() ? cell + gap + "  " : gap + cell + "\n");
    }
}

std::string counted(int64_t count, const std::string &noun, const char *plural = nullptr) {
  return grouped(count) + " " + (count == 1 ? noun : plural ? plural : noun + "s");
}

std::string describeLaunches(const Cost &cost) {
  int64_t all = cost.trainStepKernels + cost.trainStepLibraryCalls + cost.trainStepCopies;
  return counted(all, "launch", "launches") + " (" + counted(cost.trainStepKernels, "kernel") +
         ", " + counted(cost.trainStepLibraryCalls, "library call") + ", " +
         counted(cost.trainStepCopies, "copy", "copies") + ")";
}

/// The rows of a full batch on each replica, such as "3 with 9 rows, 1 with 5 rows".
std::string describeShards(const TargetOptions &target) {
  int64_t rows = target.rowsPerReplica(), full = target.batchSize / rows,
          rest = target.batchSize % rows;
  int64_t empty = target.replicas - full - (rest > 0 ? 1 : 0);
  std::string text = grouped(full) + " with " + counted(rows, "row");
  if (rest > 0)
    text += ", 1 with " + counted(rest, "row");
  if (empty > 0)
    text += ", " + grouped(empty) + " with none";
  return text;
}

void printExchanges(const Cost &cost) {
  std::vector<Row> rows{{"Bucket", "Collective", "Begins with", "Size"}};
  int64_t total = 0, collectives = 0, midStep = 0, midStepBytes = 0;
  for (const Cost::Exchange &exchange : cost.exchanges) {
    total += exchange.times * exchange.bytes;
    collectives += exchange.times;
    if (exchange.isBucket && exchange.times == 1) {
      rows.push_back({std::to_string(rows.size()), exchange.collective, exchange.layer,
                      bytes(exchange.bytes)});
    } else {
      midStep += exchange.times;
      midStepBytes += exchange.times * exchange.bytes;
    }
  }
  std::cout << "Exchanged:      " << bytes(total) << " a step, in "
            << counted(collectives, "collective") << "\n";
  if (midStep > 0)
    std::cout << "In mid-step:    " << bytes(midStepBytes) << ", in "
              << counted(midStep, "collective") << " that the step waits for\n";
  std::cout << "\n";
  printTable(rows);
}

void checkPage(const fs::path &page, const fs::path &model) {
  if (page == "-")
    throw InputError("--html needs the name of a file, since the summary itself is printed");
  checkWritable(page);
  std::error_code missing;
  bool overwrites = fs::equivalent(page, model, missing);
  // A model may be a folder, in which all but an earlier page is a part of it.
  fs::path path = fs::canonical(page, missing);
  if (path.extension() != ".html")
    for (; path.has_relative_path(); path = path.parent_path())
      overwrites |= fs::equivalent(path, model, missing);
  if (overwrites)
    throw InputError("writing '" + page.string() +
                     "' would overwrite the model; give --html another name");
}

} // namespace

void summarize(Request request) {
  Job job(request);
  if (request.page)
    checkPage(*request.page, request.model);
  job.printNotes();
  Cost cost = job.plan(request.target).cost();
  if (request.page)
    writeFile(*request.page, page::render(page::extractPlan(job.imported, request.target, cost)));

  std::vector<Row> rows{{"Layer", "Class", "Output shape", "Parameters"}};
  int64_t trainable = 0, fixed = 0;
  for (const frontend::LayerSummary &layer : job.imported.layers) {
    rows.push_back({std::string(2 * layer.depth, ' ') + layer.name, layer.className,
                    llvm::join(llvm::map_range(layer.outputShapes, nn::toString), ", "),
                    grouped(layer.trainableParameters + layer.fixedParameters)});
    trainable += layer.trainableParameters;
    fixed += layer.fixedParameters;
  }
  const abi::Model &model = job.imported.model;
  std::cout << "Model '" << model.name << "', at a batch of " << model.batchSize << "\n\n";
  printTable(rows);
  std::cout << "\nParameters:     " << grouped(trainable + fixed) << " (" << grouped(trainable)
            << " trainable)"
            << "\nLogs:           " << llvm::join(model.metrics, ", ");
  bool isReplicated = request.target.replicas > 1;
  if (isReplicated)
    std::cout << "\nReplicas:       " << describeShards(request.target) << "\n\nFor each replica";
  std::cout << "\nPrediction:     " << flops(cost.predictFlops) << " a batch"
            << "\nTraining step:  " << flops(cost.trainStepFlops) << ", in "
            << describeLaunches(cost)
            << "\nPlanned memory: " << bytes(cost.stateBytes + cost.arenaBytes) << " ("
            << bytes(cost.stateBytes) << " of weights and optimizer state, "
            << bytes(cost.arenaBytes) << " of scratch)\n";
  if (request.target.memoryLimit > 0)
    std::cout << "Memory limit:   " << bytes(request.target.memoryLimit) << ", met by repeating "
              << counted(cost.trainStepRepeats, "launch", "launches") << " of the step\n";
  if (isReplicated)
    printExchanges(cost);
}

} // namespace mlc::cli
