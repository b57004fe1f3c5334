// The C API: a model's lifetime, settings and description.
#include "runtime/api/cluster.h"
#include "runtime/api/handles.h"
#include "runtime/api/host_libraries.h"
#include "runtime/api/image.h"

#include <cmath>

using namespace mlc;
using api::guarded;
using api::required;

namespace {

std::vector<mlc_tensor_info> describe(const std::vector<abi::HostTensor> &tensors) {
  static_assert(MLC_FLOAT32 == static_cast<int>(abi::DType::F32) &&
                MLC_INT32 == static_cast<int>(abi::DType::I32) &&
                MLC_INT64 == static_cast<int>(abi::DType::I64));
  std::vector<mlc_tensor_info> infos;
  infos.reserve(tensors.size());
  for (const auto &[name, dtype, shape, variable] : tensors)
    infos.push_back({name.c_str(), static_cast<mlc_dtype>(dtype), shape.size(), shape.data(),
                     static_cast<size_t>(abi::elementCount(shape) * abi::byteSize(dtype))});
  return infos;
}

DeviceOptions toDeviceOptions(const mlc_model_options &given) {
  DeviceOptions options{.threads = api::checkedThreads(given.threads),
                        .devices = given.devices ? given.devices : "",
                        .timeoutSeconds = api::timeoutOf(given),
                        .note = api::notesTo(given)};
  if (given.cluster && given.cluster->tasks && given.cluster->tasks->size() > 1)
    options.cluster = &*given.cluster->tasks;
  return options;
}

} // namespace

mlc_model::mlc_model(const abi::Image &image, const mlc_model_options &options)
    : cluster(options.cluster), note(api::notesTo(options)),
      session(image, toDeviceOptions(options), options.seed), hostTensors(session.model()) {
  tensors[MLC_INPUT] = describe(hostTensors.inputs);
  tensors[MLC_OUTPUT] = describe(hostTensors.outputs);
  tensors[MLC_TARGET] = describe(hostTensors.targets);
  tensors[MLC_SAMPLE_WEIGHT] = describe(hostTensors.sampleWeights);
  tensors[MLC_WEIGHT] = describe(hostTensors.weights);
  for (const abi::HostTensor &weight : hostTensors.weights)
    weightVariables.emplace(weight.name, weight.variable);
}

mlc_status mlc_model_create(const mlc_model_image *image, const mlc_model_options *options,
                            mlc_model **model) {
  return guarded([&] {
    *required(model, "model") = nullptr;
    api::checkHostLibraries();
    mlc_model_options all = api::withDefaults(options, MLC_MODEL_OPTIONS_INIT);
    *model = new mlc_model(api::codeOf(image), all);
  });
}

void mlc_model_destroy(mlc_model *model) {
  if (model && model->loop)
    api::exclusively(model, [&] { model->loop.reset(); });
  delete model;
}

mlc_status mlc_model_init(mlc_model *model, uint64_t seed) {
  return api::outsideLoop(model, [&] {
    model->session.init(seed);
    model->tally = {};
  });
}

bool mlc_model_has_initial_weights(const mlc_model *model) {
  return model->session.hasInitialWeights();
}

int64_t mlc_model_batch_size(const mlc_model *model) { return model->session.model().batchSize; }

int64_t mlc_model_steps_done(const mlc_model *model) { return model->tally.steps; }

int64_t mlc_model_epochs_done(const mlc_model *model) { return model->tally.epochs; }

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
