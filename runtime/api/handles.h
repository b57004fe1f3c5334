// What stands behind the C API's opaque handles.
#pragma once

#include "runtime/abi/host_tensors.h"
#include "runtime/api/boundary.h"
#include "runtime/api/loop.h"
#include "runtime/data/dataset.h"

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

struct mlc_model {
  mlc_model(const mlc::abi::Image &image, const mlc_model_options &options);

  mlc_cluster *cluster;
  mlc::NoteSink note;
  mlc::Session session;
  const mlc::abi::HostTensors hostTensors;                          ///< What `tensors` point into.
  std::array<std::vector<mlc_tensor_info>, MLC_WEIGHT + 1> tensors; ///< By `mlc_tensor_kind`.
  std::map<std::string, size_t> weightVariables; ///< From a name to its place in the state.
  std::optional<mlc::Batch> batch;               ///< Where single steps copy their rows.
  mlc::api::Tally tally;
  bool isBusy = false; ///< With a call that may be running callbacks.
  std::unique_ptr<mlc::api::Loop> loop;
};

struct mlc_data {
  std::unique_ptr<mlc::data::Dataset> dataset;
};

namespace mlc::api {

/// `guarded`, for what may run callbacks, and for what those must not call.
template <typename Body>
mlc_status exclusively(mlc_model *model, Body body) noexcept {
  return guarded([&] {
    if (required(model, "model")->isBusy)
      throw InputError("a callback must not run steps or jobs, save or restore checkpoints, or "
                       "init on its own model");
    model->isBusy = true;
    std::unique_ptr<mlc_model, void (*)(mlc_model *)> release(
        model, [](mlc_model *busy) { busy->isBusy = false; });
    body();
  });
}

/// `exclusively`, for what would change the model behind the back of a loop's hooks.
template <typename Body>
mlc_status outsideLoop(mlc_model *model, Body body) noexcept {
  return exclusively(model, [&] {
    if (model->loop)
      throw InputError("the model is in a loop; call mlc_model_end_loop first");
    body();
  });
}

} // namespace mlc::api
