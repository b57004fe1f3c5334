#include "tools/mlc/inspect.h"

#include "runtime/support/text.h"
#include "runtime/weights/layers.h"
#include "runtime/weights/names.h"
#include "runtime/weights/read.h"

#include <algorithm>
#include <array>
#include <format>
#include <iostream>

namespace mlc::cli {
namespace {

using weights::Contents;
using weights::Format;
using weights::printable;
using weights::StoredTensor;

/// Name, type, shape and key.
using Row = std::array<std::string, 4>;

const char *describe(Format format) {
  switch (format) {
  case Format::WeightsH5: return "Keras weights (.weights.h5)";
  case Format::LegacyH5: return "Keras's older HDF5 format (.h5)";
  case Format::KerasArchive: return "Keras archive (.keras)";
  case Format::Checkpoint: return "mlc checkpoint";
  case Format::TensorFlowObjects: return "TensorFlow checkpoint, object-based";
  case Format::TensorFlowNames: return "TensorFlow checkpoint, name-based";
  }
  __builtin_unreachable();
}

Row rowOf(const Contents &file, const StoredTensor &tensor) {
  std::string layer = tensor.layer < 0 ? "" : fullName(file, tensor.layer), name = tensor.key;
  if (!layer.empty())
    name = weights::join(layer, tensor.name.empty() ? weights::lastParts(name) : tensor.name);
  return {printable(name), tensor.dtype, formatShape(tensor.shape),
          name == tensor.key ? "" : printable(tensor.key)};
}

void printRows(const std::vector<Row> &rows) {
  constexpr size_t kMostAligned = 80;
  std::array<size_t, 3> widths{};
  for (const Row &row : rows)
    for (size_t i = 0; i < widths.size(); ++i)
      widths[i] = std::clamp(row[i].size(), widths[i], kMostAligned);
  for (const auto &[name, type, shape, key] : rows) {
    std::string line = std::format("  {:{}}  {:{}}  {:{}}  {}", name, widths[0], type, widths[1],
                                   shape, widths[2], key);
    std::cout << line.erase(line.find_last_not_of(' ') + 1) << "\n";
  }
}

void printSection(const Contents &file, StoredTensor::Role role, const char *title) {
  std::vector<Row> rows;
  double values = 0; // A damaged file may claim more than an integer holds.
  for (const StoredTensor &tensor : file.tensors) {
    if (tensor.role != role)
      continue;
    rows.push_back(rowOf(file, tensor));
    double count = 1;
    for (int64_t length : tensor.shape)
      count *= static_cast<double>(length);
    values += count;
  }
  if (rows.empty() && role != StoredTensor::Role::Weight)
    return;
  std::cout << std::format("\n{}: {}, {:.0f} value{}\n", title,
                           formatCount(std::ssize(rows), "tensor"), values, values == 1 ? "" : "s");
  printRows(rows);
}

void printPreprocessing(const data::Preprocessing &preprocessing) {
  std::cout << std::format("Input scale: {}\n", preprocessing.scale);
  if (preprocessing.imageMode != data::ImageMode::None)
    std::cout << std::format("Preprocess: {}\n", nameOf(preprocessing.imageMode));
  std::vector<std::string> columns;
  for (const data::InputColumn &column : preprocessing.schema.columns)
    columns.push_back(column.name);
  if (!columns.empty())
    std::cout << std::format("Columns: {}\n", printable(listNames(columns)));
  for (const auto &[output, names] : preprocessing.schema.classes)
    std::cout << std::format("Classes of {}: {}\n", printable(output), printable(listNames(names)));
}

void print(const Contents &file) {
  std::cout << std::format("File: {}\nFormat: {}\nStep: {}\n", file.origin, describe(file.format),
                           file.step ? std::to_string(*file.step) : "not stored");
  if (file.preprocessing)
    printPreprocessing(*file.preprocessing);
  printSection(file, StoredTensor::Role::Weight, "Weights");
  printSection(file, StoredTensor::Role::Optimizer, "Optimizer");
  printSection(file, StoredTensor::Role::Other, "Other");
}

} // namespace

void inspect(const std::string &path) {
  auto note = [](const std::string &text) { std::cerr << "note: " << text << "\n"; };
  weights::withContents(path, note, print);
}

} // namespace mlc::cli
