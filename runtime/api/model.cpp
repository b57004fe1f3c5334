// The C API: a model's lifetime, settings, description and weights.
#include "runtime/abi/program.h"
#include "runtime/api/boundary.h"
#include "runtime/api/cluster.h"
#include "runtime/api/handles.h"
#include "runtime/api/weight_names.h"
#include "runtime/weights/weights_file.h"

#include <cmath>
#include <format>

using namespace mlc;
using api::guarded;
using api::required;

namespace {

mlc_tensor_info describe(const std::string &name, abi::DType dtype, const abi::Shape &shape) {
  static_assert(MLC_FLOAT32 == static_cast<int>(abi::DType::F32) &&
                MLC_INT32 == static_cast<int>(abi::DType::I32) &&
                MLC_INT64 == static_cast<int>(abi::DType::I64));
  return {name.c_str(), static_cast<mlc_dtype>(dtype), shape.size(), shape.data(),
          static_cast<size_t>(abi::elementCount(shape) * abi::byteSize(dtype))};
}

size_t findWeight(const mlc_model &model, const char *name, size_t bytes) {
  auto found = model.weightVariables.find(required(name, "name"));
  if (found == model.weightVariables.end())
    throw InputError(std::format("the model has no weight named '{}'", name));
  const abi::Variable &weight = model.session.model().variables[found->second];
  if (size_t own = describe(found->first, weight.dtype, weight.shape).bytes; own != bytes)
    throw InputError(std::format("weight '{}' has {} bytes, not {}", name, own, bytes));
  return found->second;
}

DeviceOptions toDeviceOptions(const mlc_model_options &given) {
  if (given.threads < 0)
    throw InputError(std::format("the thread limit must be 0 or more, but is {}", given.threads));
  DeviceOptions options{.threads = given.threads,
                        .devices = given.devices ? given.devices : "",
                        .timeoutSeconds = api::timeoutOf(given),
                        .note = api::notesTo(given)};
  if (given.cluster && given.cluster->tasks && given.cluster->tasks->size() > 1)
    options.cluster = &*given.cluster->tasks;
  return options;
}

weights::WarmStartOptions toWarmStartOptions(const mlc_load_options &given) {
  weights::WarmStartOptions options;
  if (given.match)
    options.match = given.match;
  options.renames = api::copyTexts(given.renames, given.rename_count, "renames");
  options.note = api::notesTo(given);
  return options;
}

} // namespace

mlc_model::mlc_model(const abi::Image &image, const mlc_model_options &options)
    : cluster(options.cluster), session(image, toDeviceOptions(options), options.seed) {
  using abi::DType;
  const abi::Model &model = session.model();
  for (const abi::Input &input : model.inputs)
    tensors[MLC_INPUT].push_back(describe(input.name, input.dtype, input.rowShape));
  for (const abi::Output &output : model.outputs) {
    DType target = output.targetKind == abi::TargetKind::ClassIds ? DType::I32 : DType::F32;
    tensors[MLC_OUTPUT].push_back(describe(output.name, DType::F32, output.rowShape));
    tensors[MLC_TARGET].push_back(describe(output.name, target, output.targetRowShape));
    tensors[MLC_SAMPLE_WEIGHT].push_back(describe(output.name, DType::F32, output.lossRowShape));
  }

  for (const auto &[name, i] : api::nameWeights(model)) {
    const abi::Variable &weight = model.variables[i];
    const std::string &kept = weightVariables.emplace(name, i).first->first;
    tensors[MLC_WEIGHT].push_back(describe(kept, weight.dtype, weight.shape));
  }
}

mlc_status mlc_model_create(const mlc_model_image *image, const mlc_model_options *options,
                            mlc_model **model) {
  return guarded([&] {
    *required(model, "model") = nullptr;
    mlc_model_options all = api::withDefaults(options, MLC_MODEL_OPTIONS_INIT);
    *model = new mlc_model(*reinterpret_cast<const abi::Image *>(required(image, "image")), all);
  });
}

void mlc_model_destroy(mlc_model *model) { delete model; }

mlc_status mlc_model_init(mlc_model *model, uint64_t seed) {
  return guarded([&] { required(model, "model")->session.init(seed); });
}

bool mlc_model_has_initial_weights(const mlc_model *model) {
  return model->session.hasInitialWeights();
}

int64_t mlc_model_batch_size(const mlc_model *model) { return model->session.model().batchSize; }

double mlc_model_learning_rate(const mlc_model *model) {
  double rate = NAN;
  guarded([&] { rate = model->session.learningRate(); });
  return rate;
}

mlc_status mlc_model_set_learning_rate(mlc_model *model, double rate) {
  return guarded(
      [&] { required(model, "model")->session.setLearningRate(static_cast<float>(rate)); });
}

double mlc_model_input_scale(const mlc_model *model) {
  return model->session.preprocessing().scale;
}

mlc_status mlc_model_set_input_scale(mlc_model *model, double scale) {
  return guarded([&] { required(model, "model")->session.setScale(scale); });
}

const char *mlc_model_preprocess(const mlc_model *model) {
  return nameOf(model->session.preprocessing().imageMode);
}

mlc_status mlc_model_set_preprocess(mlc_model *model, const char *mode) {
  return guarded([&] {
    required(model, "model")->session.setImageMode(data::parseImageMode(required(mode, "mode")));
  });
}

size_t mlc_model_tensor_count(const mlc_model *model, mlc_tensor_kind kind) {
  return static_cast<size_t>(kind) < model->tensors.size() ? model->tensors[kind].size() : 0;
}

const mlc_tensor_info *mlc_model_tensor(const mlc_model *model, mlc_tensor_kind kind,
                                        size_t index) {
  return index < mlc_model_tensor_count(model, kind) ? &model->tensors[kind][index] : nullptr;
}

mlc_status mlc_model_read_weight(mlc_model *model, const char *name, void *values, size_t bytes) {
  return guarded([&] {
    size_t variable = findWeight(*required(model, "model"), name, bytes);
    std::memcpy(required(values, "values"), model->session.state()[variable].data(), bytes);
  });
}

mlc_status mlc_model_write_weight(mlc_model *model, const char *name, const void *values,
                                  size_t bytes) {
  return guarded([&] {
    size_t variable = findWeight(*required(model, "model"), name, bytes);
    std::memcpy(model->session.editState()[variable].data(), required(values, "values"), bytes);
  });
}

mlc_status mlc_model_load_weights(mlc_model *model, const char *path) {
  return mlc_model_load(model, path, nullptr);
}

mlc_status mlc_model_load(mlc_model *model, const char *path, const mlc_load_options *options) {
  return guarded([&] {
    Session &session = required(model, "model")->session;
    mlc_load_options given = api::withDefaults(options, MLC_LOAD_OPTIONS_INIT);
    weights::WarmStartOptions all = toWarmStartOptions(given);
    if (given.warm_start)
      return session.warmStart(required(path, "path"), all);
    if (all.match || !all.renames.empty())
      throw InputError("match and renames are only for a warm start");
    session.loadWeights(required(path, "path"), all.note);
  });
}

mlc_status mlc_model_save_weights(mlc_model *model, const char *path) {
  return guarded([&] { required(model, "model")->session.saveWeights(required(path, "path")); });
}

mlc_status mlc_model_check_save_weights(const mlc_model *model, const char *path) {
  return guarded([&] {
    weights::checkCanSave(required(path, "path"));
    weights::checkFormat(path, required(model, "model")->session.model());
  });
}
