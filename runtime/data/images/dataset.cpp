#include "runtime/data/images/dataset.h"

#include "runtime/data/classes.h"
#include "runtime/data/decoding_source.h"
#include "runtime/data/gather_into.h"
#include "runtime/data/holdout.h"
#include "runtime/data/images/layout.h"
#include "runtime/data/images/listing.h"
#include "runtime/data/input_kind.h"
#include "runtime/support/text.h"

#include <algorithm>
#include <array>
#include <format>

namespace fs = std::filesystem;

namespace mlc::data {
namespace {

const abi::Input &imageInput(const abi::Model &model, const std::string &origin) {
  if (model.inputs.size() != 1)
    throw InputError(std::format("the images of {} can feed one input, but the model has {}",
                                 origin, model.inputs.size()));
  const abi::Input &input = model.inputs.front();
  if (!takesFeatures(input))
    throw InputError(
        std::format("{} holds images, but input '{}' takes integer ids", origin, input.name));
  return input;
}

/// The images from `skipped` on.
class ImageSource final : public DecodingSource {
public:
  ImageSource(std::shared_ptr<const ImageList> images, const abi::Input &input, int threads,
              int64_t skipped = 0, std::optional<Column> labels = std::nullopt)
      : DecodingSource(threads), images(std::move(images)), layout(input.rowShape),
        skipped(skipped), labels(std::move(labels)) {}

  int64_t rows() const override { return images->size() - skipped; }
  bool hasSampleWeights() const override { return false; }
  std::vector<std::string> keyNames() const override { return {"image"}; }
  std::vector<std::string> keysOf(int64_t row) const override {
    return {images->name(skipped + row)};
  }

private:
  void decode(int64_t row, int64_t place, Batch &batch) const override {
    fs::path path = images->path(skipped + row);
    layout.load(readImageFile(path), path, batch.inputs.front(), place);
    if (labels)
      gatherInto(batch.targets.front(), place, *labels, {&row, 1});
  }

  std::shared_ptr<const ImageList> images;
  ImageLayout layout;
  int64_t skipped;
  std::optional<Column> labels;
};

bool holds(const ImageList &images, const fs::path &path) {
  std::error_code ignored;
  if (!fs::exists(path, ignored))
    return false;
  for (int64_t image = 0; image < images.size(); ++image)
    if (fs::equivalent(images.path(image), path, ignored))
      return true;
  return false;
}

class ImageFolder final : public Dataset {
public:
  ImageFolder(const fs::path &folder, int threads)
      : folder(folder), listing(std::make_shared<FolderListing>(folder)), threads(threads) {
    if (listing->images.size() > 0)
      return;
    std::string problem = folder.string() + " holds no PNG or JPEG images";
    if (listing->strayCount == 0)
      throw InputError(problem);
    fs::path stray = folder / listing->firstStray;
    throw InputError(
        std::format("{}; to read other files, name one or give a glob, such as '{}'", problem,
                    (stray.parent_path() / ("*" + stray.extension().string())).string()));
  }

  std::unique_ptr<RowSource> rowsFor(const RowRequest &request) override {
    const abi::Input &input = imageInput(request.model, folder);
    std::shared_ptr<const ImageList> images(listing, &listing->images);
    if (listing->strayCount > 0)
      request.note(std::format("passing over {} in {} without the name of an image, such as '{}'",
                               formatCount(listing->strayCount, "file"), folder,
                               listing->firstStray));
    if (request.use == Use::Predict)
      return std::make_unique<ImageSource>(images, input, threads);

    checkHoldsClasses(request.model);
    int64_t loose = listing->subfolders.front().begin;
    if (loose > 0)
      request.note(std::format("passing over {} in {} outside of any class's folder, such as '{}'",
                               formatCount(loose, "image"), folder, images->name(0)));
    return withSampleLast(
        std::make_unique<ImageSource>(images, input, threads, loose, bindLabels(request)),
        sampleHeldOut(images->size() - loose, request.heldOut,
                      [&](int64_t row) { return images->name(loose + row); }));
  }

  bool isStoredIn(const fs::path &path) const override { return holds(listing->images, path); }

private:
  void checkHoldsClasses(const abi::Model &model) const {
    const auto &subfolders = listing->subfolders;
    if (subfolders.empty() || subfolders.front().begin == listing->images.size())
      throw InputError(std::format("the images in {0} have no classes; put each in a folder named "
                                   "for its class, such as {1}",
                                   folder, (fs::path(folder) / "cat").string()));
    auto training = std::ranges::find_if(subfolders, [](const FolderListing::Subfolder &part) {
      return part.hasFolders && std::ranges::count(std::array{"train", "training", "training_set"},
                                                   toLower(part.name));
    });
    if (training != subfolders.end() && subfolders.size() <= 3)
      throw InputError(std::format("the folders in {} are parts of a data set, not classes; give "
                                   "one of them, such as {}",
                                   folder, (fs::path(folder) / training->name).string()));
    if (model.outputs.size() != 1 || model.outputs.front().rowShape.size() > 1)
      throw InputError(
          std::format("the folders in {} give each image one class, so the model needs "
                      "one output, with a unit for each class",
                      folder));
  }

  Column bindLabels(const RowRequest &request) const {
    const abi::Output &output = request.model.outputs.front();
    // To Keras an empty folder is a class too, and it moves the numbers of those after it.
    std::set<std::string> found;
    for (const FolderListing::Subfolder &subfolder : listing->subfolders)
      found.insert(subfolder.name);
    std::vector<std::string> names = numberClasses(found, output, folder, request);
    if (request.use == Use::Train)
      request.schema = {.classes = {{output.name, names}}};

    std::map<std::string, int32_t> numbers;
    for (const std::string &name : names)
      numbers.emplace(name, numbers.size());
    std::string labels;
    for (const FolderListing::Subfolder &subfolder : listing->subfolders)
      for (int64_t image = subfolder.begin; image < subfolder.end; ++image)
        labels.append(reinterpret_cast<const char *>(&numbers[subfolder.name]), sizeof(int32_t));
    abi::Shape shape{std::ssize(labels) / byteSize(ElementType::I32)};
    return bindTarget({"the list of classes in " + folder, ElementType::I32, shape, Bytes(labels)},
                      output);
  }

  std::string folder;
  std::shared_ptr<const FolderListing> listing;
  int threads;
};

class ImageFiles final : public Dataset {
public:
  ImageFiles(const std::vector<fs::path> &files, int threads) : threads(threads) {
    for (const fs::path &file : files)
      images->add(file.string());
  }

  std::unique_ptr<RowSource> rowsFor(const RowRequest &request) override {
    if (request.use != Use::Predict)
      throw InputError(images->name(0) + " is an image, which has no label; give the folder that "
                                         "holds a folder for each class");
    return std::make_unique<ImageSource>(images, imageInput(request.model, "--data"), threads);
  }

  bool isStoredIn(const fs::path &path) const override { return holds(*images, path); }

private:
  std::shared_ptr<ImageList> images = std::make_shared<ImageList>("");
  int threads;
};

} // namespace

std::unique_ptr<Dataset> openImageFolder(const fs::path &folder, const DataOptions &options) {
  return std::make_unique<ImageFolder>(folder, options.threads);
}

std::unique_ptr<Dataset> openImageFiles(const std::vector<fs::path> &files,
                                        const DataOptions &options) {
  return std::make_unique<ImageFiles>(files, options.threads);
}

} // namespace mlc::data
