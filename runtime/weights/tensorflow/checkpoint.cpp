#include "runtime/weights/tensorflow/checkpoint.h"

#include "runtime/weights/extension.h"
#include "runtime/weights/tensorflow/locate.h"
#include "runtime/weights/tensorflow/state_file.h"
#include "runtime/weights/tensorflow/table.h"
#include "runtime/weights/tensorflow/variables.h"

#include <format>

namespace mlc::weights::tensorflow {
namespace {

// mlc's own scalars. No object refers to them, so TensorFlow does not expect to restore them.
constexpr const char *kVersionKey = "_MLC/version", *kScaleKey = "_MLC/input_scale",
                     *kDataKey = "_MLC/data";

TensorToWrite scalar(std::string_view type, const auto &value) {
  return {dataType(type), {}, {reinterpret_cast<const char *>(&value), sizeof value}};
}

/// Takes mlc's scalars out of `bundle`.
std::optional<data::Preprocessing> takePreprocessing(Bundle &bundle) {
  auto version = bundle.extract(kVersionKey), scale = bundle.extract(kScaleKey);
  if (!version)
    return std::nullopt;
  const std::string &origin = version.mapped().index;
  checkExtensionVersion(origin, version.mapped().integer().value_or(0));
  if (!scale || scale.mapped().type.name != "float64" || !scale.mapped().shape.empty())
    failDamaged(origin, std::format("it has no float64 scalar '{}'", kScaleKey));
  double factor = 1;
  scale.mapped().read(std::as_writable_bytes(std::span(&factor, 1)));
  auto text = bundle.extract(kDataKey);
  return data::parsePreprocessing(factor, text ? text.mapped().text() : "", origin);
}

} // namespace

StoredTensor describeTensor(const BundledTensor &tensor, StoredTensor::Role role) {
  return {.key = tensor.key,
          .role = role,
          .dtype = std::string(tensor.type.name),
          .shape = tensor.shape,
          .read = [tensor](std::span<std::byte> elements) { tensor.read(elements); }};
}

std::optional<Contents> read(const std::filesystem::path &path) {
  std::optional<std::filesystem::path> prefix = locate(path);
  if (!prefix)
    return std::nullopt;
  Bundle bundle = openBundle(*prefix);
  std::optional<data::Preprocessing> preprocessing = takePreprocessing(bundle);
  auto graph = bundle.extract(kObjectGraphKey);
  Contents contents = graph ? describeObjects(bundle, graph.mapped()) : describeNames(bundle);
  contents.origin = *prefix;
  contents.preprocessing = preprocessing;
  return contents;
}

void write(const std::filesystem::path &prefix, const abi::Model &model, const State &state,
           const data::Preprocessing &preprocessing) {
  Objects objects = makeObjects(model, state);
  std::map<std::string, TensorToWrite> &tensors = objects.tensors;
  tensors[kObjectGraphKey] = {dataType("string"), {}, objects.graph};
  int64_t version = kExtensionVersion;
  tensors[kVersionKey] = scalar("int64", version);
  tensors[kScaleKey] = scalar("float64", preprocessing.scale);
  std::string text = data::describeBeyondScale(preprocessing);
  if (!text.empty())
    tensors[kDataKey] = {dataType("string"), {}, text};
  writeBundle(prefix, tensors);
  recordLatest(prefix);
}

} // namespace mlc::weights::tensorflow
