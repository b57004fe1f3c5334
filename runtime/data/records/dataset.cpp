#include "runtime/data/records/dataset.h"

#include "runtime/data/classes.h"
#include "runtime/data/decoding_source.h"
#include "runtime/data/holdout.h"
#include "runtime/data/records/feed.h"
#include "runtime/data/records/matching.h"
#include "runtime/data/records/shards.h"
#include "runtime/data/stored_schema.h"

#include <format>

namespace mlc::data {
namespace {

class RecordSource final : public DecodingSource {
public:
  RecordSource(std::shared_ptr<const Shards> shards, std::vector<Feed> feeds, int threads)
      : DecodingSource(threads), shards(std::move(shards)), feeds(std::move(feeds)) {}

  int64_t rows() const override { return shards->records(); }
  bool hasSampleWeights() const override { return feeds.back().buffers == &Batch::sampleWeights; }

private:
  void decode(int64_t row, int64_t place, Batch &batch) const override {
    shards->read(row, [&](std::string_view content) {
      proto::Example example = parseExample(content);
      for (const Feed &feed : feeds)
        feed.write(findFeature(example, feed.feature), place, batch);
    });
  }

  std::shared_ptr<const Shards> shards;
  std::vector<Feed> feeds;
};

class RecordDataset final : public Dataset {
public:
  RecordDataset(const std::vector<DataFile> &files, const DataOptions &options)
      : options(options), shards(std::make_shared<Shards>(files)),
        origin(options.sources.size() == 1 ? options.sources.front() : "the records") {
    for (const DataFile &file : files)
      paths.push_back(file.path);
  }

  std::unique_ptr<RowSource> rowsFor(const RowRequest &request) override {
    noteUnappliedColumns(request);
    std::vector<Feed> feeds = makeFeeds(
        chooseFeatures(firstFeatureNames(), options.features, origin, request), request.model);
    // Numbers take less time to decode than a thread takes to wake.
    int threads = startsWithImage(feeds) ? options.threads : 1;
    for (Feed &feed : feeds)
      feed.isText = feed.takesNames && startsWithTexts(feed.feature);
    numberTexts(feeds, checkRecords(feeds), request);
    return withSampleLast(std::make_unique<RecordSource>(shards, std::move(feeds), threads),
                          sampleHeldOut(shards->records(), request.heldOut));
  }

  bool isStoredIn(const std::filesystem::path &path) const override { return isAmong(path, paths); }

private:
  std::vector<std::string> firstFeatureNames() const {
    std::vector<std::string> names;
    shards->read(0, [&](std::string_view content) { names = featureNames(parseExample(content)); });
    return names;
  }

  bool startsWithImage(const std::vector<Feed> &feeds) const {
    bool hasImage = false;
    shards->read(0, [&](std::string_view content) {
      proto::Example example = parseExample(content);
      for (const Feed &feed : feeds)
        hasImage |= feed.encodedImage(findFeature(example, feed.feature)).has_value();
    });
    return hasImage;
  }

  /// One record would not tell, since a class number in a raw byte may be a letter too.
  bool startsWithTexts(const std::string &feature) const {
    constexpr int64_t kMostRecords = 100;
    bool isText = true;
    for (int64_t record = 0; isText && record < std::min(shards->records(), kMostRecords); ++record)
      shards->read(record, [&](std::string_view content) {
        isText = textIn(findFeature(parseExample(content), feature)).has_value();
      });
    return isText;
  }

  /// Reads every record once. Returns the texts that each feed has.
  std::vector<std::set<std::string>> checkRecords(const std::vector<Feed> &feeds) const {
    std::vector<std::set<std::string>> texts(feeds.size());
    for (int64_t record = 0; record < shards->records(); ++record)
      shards->read(record, [&](std::string_view content) {
        proto::Example example = parseExample(content);
        for (size_t i = 0; i < feeds.size(); ++i) {
          const proto::Feature &value = findFeature(example, feeds[i].feature);
          if (feeds[i].isText)
            texts[i].emplace(feeds[i].text(value));
          else
            feeds[i].check(value);
        }
      });
    return texts;
  }

  void numberTexts(std::vector<Feed> &feeds, const std::vector<std::set<std::string>> &texts,
                   const RowRequest &request) const {
    Schema learned{.features = request.schema.features};
    for (size_t i = 0; i < feeds.size(); ++i) {
      if (!feeds[i].isText)
        continue;
      const abi::Output &output = request.model.outputs[feeds[i].index];
      std::string source = std::format("feature '{}' of {}", feeds[i].feature, origin);
      auto &names = learned.classes[output.name] = numberClasses(texts[i], output, source, request);
      for (const std::string &name : names)
        feeds[i].classes.emplace(name, feeds[i].classes.size());
    }
    if (request.use == Use::Train)
      request.schema = learned;
  }

  DataOptions options;
  std::shared_ptr<const Shards> shards;
  std::string origin;
  std::vector<std::filesystem::path> paths;
};

} // namespace

std::unique_ptr<Dataset> openRecordDataset(const std::vector<DataFile> &files,
                                           const DataOptions &options) {
  return std::make_unique<RecordDataset>(files, options);
}

} // namespace mlc::data
