// The C API: a model's weights, by name and in files.
#include "runtime/api/handles.h"
#include "runtime/weights/weights_file.h"

#include <format>

using namespace mlc;
using api::guarded;
using api::required;

namespace {

size_t findWeight(const mlc_model &model, const char *name, size_t bytes) {
  auto found = model.weightVariables.find(required(name, "name"));
  if (found == model.weightVariables.end())
    throw InputError(std::format("the model has no weight named '{}'", name));
  const abi::Variable &weight = model.session.model().variables[found->second];
  if (size_t own = abi::elementCount(weight.shape) * abi::byteSize(weight.dtype); own != bytes)
    throw InputError(std::format("weight '{}' has {} bytes, not {}", name, own, bytes));
  return found->second;
}

} // namespace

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

mlc_status mlc_model_load_weights(mlc_model *model, const char *path,
                                  const mlc_load_options *options) {
  return guarded([&] {
    Session &session = required(model, "model")->session;
    mlc_load_options given = api::withDefaults(options, MLC_LOAD_OPTIONS_INIT);
    if (!given.warm_start) {
      if (given.match || given.renames.count > 0)
        throw InputError("match and renames are only for a warm start");
      return session.loadWeights(required(path, "path"), model->note);
    }
    weights::WarmStartOptions warmStart;
    if (given.match)
      warmStart.match = given.match;
    warmStart.renames = api::copyTexts(given.renames, "renames");
    warmStart.note = model->note;
    session.warmStart(required(path, "path"), warmStart);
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
