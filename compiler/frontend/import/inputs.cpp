#include "compiler/frontend/import/inputs.h"

#include "compiler/frontend/import/network.h"
#include "compiler/frontend/layers/masks.h"

namespace mlc::frontend {
namespace {

using OpenShape = llvm::ArrayRef<std::optional<int64_t>>;

bool holdsIds(llvm::StringRef dtype) { return dtype == "int32" || dtype == "int64"; }

std::string joinLengths(OpenShape shape, llvm::StringRef open, llvm::StringRef separator) {
  auto word = [&](std::optional<int64_t> n) { return n ? std::to_string(*n) : open.str(); };
  return llvm::join(llvm::map_range(shape, word), separator);
}

abi::Shape closeShape(const Settings &settings, const std::string &name, OpenShape row,
                      llvm::ArrayRef<int64_t> given) {
  auto refuse = [&](const llvm::Twine &problem) {
    settings.fail("has the shape (batch, " + joinLengths(row, "None", ", ") + "), " + problem +
                  "\nnote: give it without the batch, as --input-shape " + name + "=" +
                  joinLengths(row, "N", ","));
  };
  size_t open = llvm::count(row, std::nullopt);
  if (given.empty() && open > 0)
    refuse("but mlc compiles for fixed lengths");
  bool whole = given.size() == row.size();
  if (!whole && given.size() != open)
    refuse("which --input-shape " + nn::toString(given) + " does not fit");

  abi::Shape shape;
  const int64_t *next = given.begin();
  for (std::optional<int64_t> length : row) {
    shape.push_back(whole || !length ? *next++ : *length);
    if (length && *length != shape.back())
      refuse("which --input-shape " + nn::toString(given) + " does not fit");
  }
  return shape;
}

} // namespace

abi::Input describeInput(const Layer &layer, const std::vector<int64_t> &givenLengths,
                         int64_t batchSize) {
  Settings settings = layerSettings(layer);
  // The narrow integers hold measurements, such as pixels, and f32 holds them exactly.
  llvm::StringRef dtype =
      settings.choiceOrNone("dtype", {"float32", "float64", "int32", "int64", "int16", "uint16",
                                      "int8", "uint8", "bool"});
  abi::Input input{layer.name, holdsIds(dtype) ? abi::DType::I32 : abi::DType::F32, givenLengths};

  std::vector<std::optional<int64_t>> shape = settings.openShape("batch_shape");
  if (!shape.empty())
    input.rowShape = closeShape(settings, layer.name, OpenShape(shape).drop_front(), givenLengths);
  else if (givenLengths.empty())
    settings.fail("has no shape, since the model was saved before it was built\nnote: give it "
                  "without the batch, as in --input-shape 28,28,1");
  checkSize(settings, withBatch(input.rowShape), batchSize);
  // Data always comes dense, and for every input.
  settings.ignore({"name", "trainable", "sparse", "optional"});
  settings.finish();
  return input;
}

LayerValue enterNestedModel(const ModelDescription &model, const Layer &input, LayerValue argument,
                            const LayerValues &mask) {
  Settings settings = layerSettings(input);
  std::vector<std::optional<int64_t>> shape = settings.openShape("batch_shape");
  if (model.layers[*input.parent].object.className == "TimeDistributed")
    shape.clear(); // It is that of one step.
  Tensor x = argument.tensor;
  if (!shape.empty() && x.rank() == std::ssize(shape) + 1 && x.dim(-1) == 1)
    x = nn::squeeze(x, -1);
  else if (!shape.empty() && x.rank() == std::ssize(shape) - 1 && shape.back() == 1)
    x = nn::expandDims(x, -1);
  if (holdsIds(settings.text("dtype", "")))
    x = nn::toInteger(x);

  LayerValue value = x.value() == argument.tensor.value() ? argument : x;
  value.mask = mask.empty() ? argument.mask : nn::cast(mask[0].tensor, x.builder().getI1Type());
  if (value.mask && !maskFits(value.mask, x.shape()))
    settings.fail("needs a mask with the first axes of " + nn::toString(x.shape()) + ", but gets " +
                  nn::toString(value.mask.shape()));
  return value;
}

void requireBatchFirst(const Layer &layer, LayerValues &inputs) {
  auto isBatchFirst = [](const LayerValue &x) { return nn::batchAxis(x.tensor.shape()) == 0; };
  const LayerValue *rows = llvm::find_if(inputs, isBatchFirst);
  for (LayerValue &x : inputs) {
    nn::Shape shape = x.tensor.shape();
    if (rows != inputs.end() && !nn::batchAxis(shape) && !shape.empty() && shape[0] == 1) {
      shape[0] = rows->tensor.dim(0);
      x = nn::broadcastTo(x.tensor, shape);
    }
    if (!isBatchFirst(x))
      layerSettings(layer).fail("needs the batch on the first axis of its inputs, but '" +
                                x.producer + "' produces " + nn::toString(shape) +
                                "\nnote: only keras.ops take tensors of another form");
  }
}

} // namespace mlc::frontend
