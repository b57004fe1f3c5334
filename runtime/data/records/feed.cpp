#include "runtime/data/records/feed.h"

#include "runtime/data/gather_into.h"
#include "runtime/data/input_kind.h"

#include <array>
#include <format>

namespace mlc::data {

std::string_view Feed::text(const proto::Feature &value) const {
  if (std::optional<std::string_view> found = textIn(value))
    return *found;
  throw InputError(
      std::format("feature '{}' is not one name of a class, as in the first records", feature));
}

std::optional<std::string_view> Feed::encodedImage(const proto::Feature &value) const {
  std::optional<std::string_view> file = imageIn(value, wanted.counts.front());
  if (file && !image)
    throw InputError(
        std::format("feature '{}' is an image, and what it feeds does not take one", feature));
  return file;
}

void Feed::check(const proto::Feature &value) const {
  if (!encodedImage(value))
    bind(numbersIn(value, feature, wanted));
}

void Feed::write(const proto::Feature &value, int64_t place, Batch &batch) const {
  const HostBuffer &buffer = (batch.*buffers)[index];
  if (std::optional<std::string_view> file = encodedImage(value))
    return image->load(*file, "feature '" + feature + "'", buffer, place);
  int32_t number = 0;
  if (isText) {
    auto found = classes.find(text(value));
    if (found == classes.end())
      throw InputError("it has changed since the file was opened");
    number = found->second;
  }
  Bytes numberBytes(nullptr, {reinterpret_cast<const char *>(&number), sizeof number});
  Column column =
      bind(isText ? Array{"feature '" + feature + "'", ElementType::I32, {1}, numberBytes}
                  : numbersIn(value, feature, wanted));
  gatherInto(buffer, place, column, std::array<int64_t, 1>{0});
}

static Feed inputFeed(const std::string &feature, size_t index, const abi::Input &input) {
  bool isIds = !takesFeatures(input);
  return {feature,
          &Batch::inputs,
          index,
          {{abi::elementCount(input.rowShape)}, isIds},
          [&input](Array array) { return bindInput(std::move(array), input); },
          isIds ? std::nullopt : std::optional(ImageLayout(input.rowShape))};
}

static Feed targetFeed(const std::string &feature, size_t index, const abi::Output &output) {
  int64_t values = abi::elementCount(output.rowShape);
  int64_t labels = values / (output.rowShape.empty() ? 1 : output.rowShape.back());
  bool isClasses = output.targetKind == abi::TargetKind::ClassIds ||
                   output.targetKind == abi::TargetKind::Distribution;
  return {feature,
          &Batch::targets,
          index,
          isClasses ? Wanted{{labels, values}, labels > 1} : Wanted{{values}},
          [&output](Array array) { return bindTarget(std::move(array), output); },
          output.targetKind == abi::TargetKind::Values ? std::optional(ImageLayout(output.rowShape))
                                                       : std::nullopt,
          output.targetKind != abi::TargetKind::Values && labels == 1};
}

static Feed weightFeed(const std::string &feature, size_t index, const abi::Output &output) {
  return {feature,
          &Batch::sampleWeights,
          index,
          {{abi::elementCount(output.lossRowShape), 1}},
          [&output](Array array) { return bindSampleWeight(std::move(array), output); }};
}

std::vector<Feed> makeFeeds(const FeatureChoice &choice, const abi::Model &model) {
  std::vector<Feed> feeds;
  for (size_t i = 0; i < choice.inputs.size(); ++i)
    feeds.push_back(inputFeed(choice.inputs[i], i, model.inputs[i]));
  for (size_t i = 0; i < choice.targets.size(); ++i) {
    feeds.push_back(targetFeed(choice.targets[i], i, model.outputs[i]));
    if (choice.sampleWeight)
      feeds.push_back(weightFeed(*choice.sampleWeight, i, model.outputs[i]));
  }
  return feeds;
}

} // namespace mlc::data
