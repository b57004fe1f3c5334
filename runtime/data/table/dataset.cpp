#include "runtime/data/table/dataset.h"

#include "runtime/data/gather_into.h"
#include "runtime/data/holdout.h"
#include "runtime/data/table/cells.h"
#include "runtime/data/table/table_input.h"
#include "runtime/data/table/table_target.h"
#include "runtime/support/error.h"
#include "runtime/support/text.h"

#include <algorithm>
#include <format>

namespace mlc::data {
namespace {

struct TableSource final : RowSource {
  int64_t rows() const override { return index.rows(); }
  bool hasSampleWeights() const override { return !sampleWeights.empty(); }

  void gather(std::span<const int64_t> rows, int64_t first, Batch &batch) override {
    gatherInto(batch.inputs, first, inputs, rows);
    gatherInto(batch.targets, first, targets, rows);
    gatherInto(batch.sampleWeights, first, sampleWeights, rows);
  }

  std::vector<std::string> keyNames() const override { return index.table->namesOf(keys); }

  std::vector<std::string> keysOf(int64_t number) const override {
    std::vector<std::string> cells;
    if (!keys.empty())
      index.table->readRowsFrom(index.placeOf(number), [&](const Row &row) {
        for (size_t column : keys)
          cells.emplace_back(row.cells[column]);
        return false;
      });
    return cells;
  }

  RowIndex index;
  Columns keys;
  std::vector<InputValues> inputs;
  std::vector<Column> targets, sampleWeights;
};

/// Makes the one pass over a table's text.
class TableReader {
public:
  TableReader(std::shared_ptr<const Table> shared, const DataOptions &options,
              const RowRequest &request)
      : table(std::move(shared)), request(request), layout(chooseLayout(*table, options, request)) {
    for (size_t i = 0; i < layout.inputs.size(); ++i)
      inputs.emplace_back(*table, layout, i, options, request);
    for (size_t i = 0; i < layout.targets.size(); ++i)
      targets.emplace_back(*table, layout, i, request);
    if (layout.sampleWeight)
      weights.emplace(*table, Columns{*layout.sampleWeight}, ElementType::F32);
  }

  std::unique_ptr<RowSource> read() {
    auto source = std::make_unique<TableSource>();
    const RowIndex &index = source->index = readRows();
    if (index.rows() == 0)
      throw InputError(table->origin() + " has a header, but no rows");
    source->keys = layout.keys;

    std::vector<bool> heldOut = sampleHeldOut(index.rows(), request.heldOut);
    std::vector<InputColumn> described;
    for (TableInput &input : inputs) {
      source->inputs.push_back(input.finish(index, heldOut));
      std::ranges::move(input.described, std::back_inserter(described));
    }
    for (TableTarget &target : targets)
      source->targets.push_back(target.finish(index));
    if (weights) {
      Array array = weights->finish(index);
      for (const abi::Output &output : request.model.outputs)
        source->sampleWeights.push_back(bindSampleWeight(array, output));
    }
    if (request.use == Use::Train)
      request.schema.columns = std::move(described);
    if (request.use != Use::Validate)
      request.note(describe(index.rows()));
    return withSampleLast(std::move(source), heldOut);
  }

private:
  RowIndex readRows() {
    Columns numeric = weights ? weights->columns : Columns();
    for (const TableInput &input : inputs)
      std::ranges::copy(input.numberColumns(), std::back_inserter(numeric));
    for (const TableTarget &target : targets)
      std::ranges::copy(target.numberColumns(), std::back_inserter(numeric));
    NumberReader numbers(*table, std::move(numeric));

    Spool places(table->origin());
    table->readRows([&](const Row &row) {
      appendTo<Place>(places, {&row.place, 1});
      for (TableInput &input : inputs)
        input.read(row, numbers);
      for (TableTarget &target : targets)
        target.read(row, numbers);
      if (weights)
        weights->append(row, [&](size_t) { return readWeight(row, numbers); });
      return true;
    });
    return {table, places.map()};
  }

  double readWeight(const Row &row, NumberReader &numbers) const {
    size_t column = *layout.sampleWeight;
    if (std::optional<double> weight = numbers.read(row, column))
      return *weight;
    table->refuse(row.place, column,
                  std::format("{}; correct it, or use {}", describeNonNumber(row.cells[column]),
                              spellFlag("--drop", table->names()[column])));
  }

  /// "a.csv has 150 rows; inputs: 'a' and 'b'; labels: 'kind'"
  std::string describe(int64_t rows) const {
    Columns features, labels;
    for (const InputLayout &input : layout.inputs)
      std::ranges::copy(input.columns, std::back_inserter(features));
    for (const Columns &own : layout.targets)
      std::ranges::copy(own, std::back_inserter(labels));
    std::string text = std::format("read {} of {}; inputs: {}", formatCount(rows, "row"),
                                   table->origin(), formatNames(table->namesOf(features)));
    if (!labels.empty())
      text += "; labels: " + formatNames(table->namesOf(labels));
    if (weights)
      text += "; weights: " + formatNames(table->namesOf(weights->columns));
    return text;
  }

  std::shared_ptr<const Table> table;
  const RowRequest &request;
  Layout layout;
  std::vector<TableInput> inputs;
  std::vector<TableTarget> targets;
  std::optional<NumberSpool> weights;
};

class TableDataset final : public Dataset {
public:
  TableDataset(const std::vector<DataFile> &sources, DataOptions given)
      : options(std::move(given)) {
    if (!options.fillMissing.empty() && options.fillMissing != "mean")
      throw InputError(std::format("--fill-missing takes 'mean', not '{}'", options.fillMissing));
    for (const DataFile &file : sources) {
      files.emplace_back(file, options.encoding);
      paths.push_back(file.path);
    }
  }

  std::unique_ptr<RowSource> rowsFor(const RowRequest &request) override {
    if (options.standardize && std::ranges::none_of(request.model.inputs, takesFeatures))
      throw InputError("there is nothing to standardize: the model's inputs are all integer ids");
    auto table = std::make_shared<Table>(files, expectedNames(options, request), request.note);
    return TableReader(std::move(table), options, request).read();
  }

  bool isStoredIn(const std::filesystem::path &path) const override { return isAmong(path, paths); }

private:
  DataOptions options;
  std::vector<TextFile> files;
  std::vector<std::filesystem::path> paths;
};

} // namespace

std::unique_ptr<Dataset> openTableDataset(std::vector<DataFile> files, const DataOptions &options) {
  return std::make_unique<TableDataset>(files, options);
}

} // namespace mlc::data
