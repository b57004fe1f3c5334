#include "runtime/data/prediction_writer.h"

#include "runtime/data/classes.h"
#include "runtime/data/npy.h"
#include "runtime/data/npz.h"
#include "runtime/data/table/cells.h"
#include "runtime/support/error.h"
#include "runtime/support/output_file.h"
#include "runtime/support/text.h"

#include <strings.h>

#include <algorithm>
#include <deque>
#include <format>
#include <fstream>
#include <iterator>
#include <system_error>

namespace fs = std::filesystem;

namespace mlc::data {
namespace {

/// An `OutputFile` that is written from start to end.
class OutputStream {
public:
  explicit OutputStream(const fs::path &path)
      : file(path), stream(file.temporaryPath(), std::ios::binary) {}

  void write(std::string_view bytes) {
    stream << bytes;
    check();
  }

  OutputFile &close() {
    stream.close();
    check();
    return file;
  }

private:
  void check() {
    if (!stream)
      file.fail(std::generic_category().message(errno));
  }

  OutputFile file;
  std::ofstream stream;
};

/// The name of an output in the file.
std::string keyOf(const abi::Model &model, size_t output) {
  return model.outputs.size() == 1 ? "y" : model.outputs[output].name;
}

/// Streams each output to an .npy file. For an .npz file, those are then packed and dropped.
class NumpyWriter final : public PredictionWriter {
public:
  NumpyWriter(fs::path destination, const abi::Model &model, int64_t rows, bool archive)
      : path(std::move(destination)), model(model), archive(archive) {
    for (const abi::Output &output : model.outputs) {
      abi::Shape shape = output.rowShape;
      shape.insert(shape.begin(), rows);
      streams.emplace_back(path).write(makeNpyHeader(shape));
    }
  }

  void append(const std::vector<HostBuffer> &outputs, int64_t rows) override {
    for (size_t i = 0; i < streams.size(); ++i)
      streams[i].write({reinterpret_cast<const char *>(outputs[i].data()),
                        rows * abi::elementCount(model.outputs[i].rowShape) * sizeof(float)});
  }

  void finish() override {
    if (!archive)
      return streams.front().close().commit();
    std::vector<NpzMember> members;
    members.reserve(streams.size());
    for (size_t i = 0; i < streams.size(); ++i)
      members.push_back({keyOf(model, i), streams[i].close().temporaryPath()});
    OutputFile file(path);
    writeNpz(file, members);
    file.commit();
  }

private:
  fs::path path;
  const abi::Model &model;
  bool archive;
  std::deque<OutputStream> streams;
};

/// Says which class an output predicts.
struct ClassColumn {
  ClassColumn(const abi::Model &model, size_t index, const Schema &schema) {
    using enum abi::TargetKind;
    const abi::Output &output = model.outputs[index];
    if (auto stored = schema.classes.find(output.name); stored != schema.classes.end())
      names = stored->second;
    bool isCategorical = output.targetKind == ClassIds || output.targetKind == Distribution;
    exists = names.empty() ? isCategorical && output.rowShape.size() == 1
                           : abi::elementCount(output.rowShape) <= classCount(output);
    threshold = output.holdsLogits ? 0 : 0.5F;
  }

  std::string classOf(std::span<const float> values) const {
    size_t number = std::ranges::max_element(values) - values.begin();
    if (values.size() == 1 && !names.empty())
      number = values[0] > threshold;
    return number < names.size() ? names[number] : std::to_string(number);
  }

  bool exists;
  std::vector<std::string> names;
  float threshold; ///< For a single unit.
};

class CsvWriter final : public PredictionWriter {
public:
  CsvWriter(const fs::path &path, const abi::Model &model, const RowSource &source,
            const Schema &schema)
      : model(model), source(source), stream(path) {
    std::vector<std::string> keys = source.keyNames();
    for (const std::string &key : keys)
      text(key);
    auto heading = [&](const std::string &name) {
      text(std::ranges::count(keys, name, toLower) > 0 ? "predicted_" + name : name);
    };
    for (size_t i = 0; i < model.outputs.size(); ++i) {
      std::string key = keyOf(model, i);
      if (classes.emplace_back(model, i, schema).exists)
        heading(model.outputs.size() == 1 ? "class" : key + "_class");
      int64_t count = abi::elementCount(model.outputs[i].rowShape);
      for (int64_t column = 0; column < count; ++column)
        heading(count == 1 ? key : std::format("{}_{}", key, column));
    }
    endLine();
  }

  void append(const std::vector<HostBuffer> &outputs, int64_t rows) override {
    for (int64_t row = 0; row < rows; ++row) {
      for (const std::string &key : source.keysOf(rowsWritten++))
        text(key);
      for (size_t i = 0; i < outputs.size(); ++i) {
        int64_t count = abi::elementCount(model.outputs[i].rowShape);
        std::span<float> values = outputs[i].as<float>().subspan(row * count, count);
        if (classes[i].exists)
          text(classes[i].classOf(values));
        for (float value : values)
          cell(value);
      }
      endLine();
    }
  }

  void finish() override { stream.close().commit(); }

private:
  void cell(const auto &value) { std::format_to(std::back_inserter(line), "{},", value); }

  /// A negative number is no formula, and stays a number.
  void text(const std::string &value) {
    cell(value.starts_with('-') && parseNumber(value, '.') ? csvCell(value, ",") : csvText(value));
  }

  void endLine() {
    line.back() = '\n';
    stream.write(line);
    line.clear();
  }

  const abi::Model &model;
  const RowSource &source;
  std::vector<ClassColumn> classes;
  OutputStream stream;
  std::string line;
  int64_t rowsWritten = 0;
};

} // namespace

std::unique_ptr<PredictionWriter>
createPredictionWriter(const fs::path &path, const abi::Model &model, const RowSource &source,
                       const Schema &schema, const NoteSink &note) {
  auto endsIn = [&](const char *suffix) { return !strcasecmp(path.extension().c_str(), suffix); };
  if (endsIn(".csv"))
    return std::make_unique<CsvWriter>(path, model, source, schema);
  if (!endsIn(".npz") && !endsIn(".npy"))
    throw InputError(std::format("cannot write predictions to '{}': the name must end in .npz, "
                                 ".npy or .csv",
                                 path.string()));
  if (endsIn(".npy") && model.outputs.size() > 1)
    throw InputError(std::format("cannot write predictions to '{}': an .npy file holds one array, "
                                 "and the model has {} outputs; use .npz or .csv",
                                 path.string(), model.outputs.size()));
  if (!source.keyNames().empty())
    note(std::format("{} will hold only the numbers; a .csv file also has {}", path.string(),
                     formatNames(source.keyNames())));
  return std::make_unique<NumpyWriter>(path, model, source.rows(), endsIn(".npz"));
}

} // namespace mlc::data
