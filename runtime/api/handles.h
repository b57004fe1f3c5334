// What stands behind the C API's opaque handles.
#pragma once

#include "runtime/api/mlc.h"
#include "runtime/data/dataset.h"
#include "runtime/training/session.h"

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

struct mlc_model {
  mlc_model(const mlc::abi::Image &image, const mlc_model_options &options);

  mlc_cluster *cluster;
  mlc::Session session;
  std::array<std::vector<mlc_tensor_info>, MLC_WEIGHT + 1> tensors; ///< By `mlc_tensor_kind`.
  std::map<std::string, size_t> weightVariables; ///< From a name to its place in the state.
  std::optional<mlc::Batch> batch;               ///< Where single steps copy their rows.
};

struct mlc_data {
  std::unique_ptr<mlc::data::Dataset> dataset;
};
