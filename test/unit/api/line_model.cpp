#include "test/unit/api/line_model.h"

#include "runtime/device/cpu/backend.h"

#include <algorithm>

namespace mlc::testing {

std::vector<float> trainedOn, evaluatedOn;

namespace {

struct Mean {
  float sum, count;
};

struct Variables {
  float weight;
  Mean losses[2]; ///< Of training, and of evaluation.
};

/// A kernel's buffers: the variables, then the function's arguments and results.
struct Call {
  void *const *buffers;

  Variables &variables() const { return *static_cast<Variables *>(buffers[0]); }

  template <typename T = float>
  T *at(int index) const {
    return static_cast<T *>(buffers[1 + index]);
  }
};

/// Counts the loss of the batch that starts at argument `first`, and returns its gradient.
float countLoss(Call call, int first, int phase) {
  Variables &variables = call.variables();
  int32_t rows = *call.at<int32_t>(first + 3);
  float gradient = 0;
  for (int32_t row = 0; row < rows; ++row) {
    float x = call.at(first)[row], weight = call.at(first + 2)[row];
    float error = variables.weight * x - call.at(first + 1)[row];
    variables.losses[phase].sum += weight * error * error;
    variables.losses[phase].count += 1;
    gradient += 2 * weight * error * x / static_cast<float>(rows);
    (phase == 0 ? trainedOn : evaluatedOn).push_back(x);
  }
  return gradient;
}

void init(Call call) { call.variables() = {static_cast<float>(*call.at<int64_t>(0))}; }

void restore(Call call) {
  call.variables().weight = *call.at(0);
  std::copy_n(call.at<Mean>(1), 2, call.variables().losses);
}

void save(Call call) {
  *call.at(0) = call.variables().weight;
  std::copy_n(call.variables().losses, 2, call.at<Mean>(1));
}

void evalStep(Call call) { countLoss(call, 0, 1); }

void trainStep(Call call) {
  float gradient = countLoss(call, 2, 0);
  call.variables().weight -= *call.at(1) * gradient;
}

void predict(Call call) {
  for (int32_t row = 0; row < *call.at<int32_t>(1); ++row)
    call.at(2)[row] = call.variables().weight * call.at(0)[row];
}

template <int kPhase>
void metrics(Call call) {
  Mean loss = call.variables().losses[kPhase];
  *call.at(0) = loss.sum / std::max(loss.count, 1.0F);
}

template <int kPhase>
void reset(Call call) {
  call.variables().losses[kPhase] = {};
}

struct LineImage {
  explicit LineImage(const abi::Input &input) {
    program.model.inputs = {input};
    namespace entry = abi::entry;
    add<init>(entry::kInit, 1);
    add<restore>(entry::kRestore, 2);
    add<save>(entry::kSave, 2);
    add<trainStep>(entry::kTrainStep, 6);
    add<evalStep>(entry::kEvalStep, 4);
    add<predict>(entry::kPredict, 3);
    add<metrics<0>>(entry::kTrainMetrics, 1);
    add<metrics<1>>(entry::kEvalMetrics, 1);
    add<reset<0>>(entry::kResetTrainMetrics, 0);
    add<reset<1>>(entry::kResetEvalMetrics, 0);
    bytes = abi::serialize(program);
    image = {abi::kVersion, bytes.data(), bytes.size(), kernels.data()};
    image.backend = &mlc_cpu_backend;
  }

  template <void (*kBody)(Call)>
  void add(const char *name, int64_t externals) {
    abi::Command command{.callee = std::ssize(kernels), .count = 1};
    command.buffers.push_back({abi::Space::State});
    for (int64_t index = 0; index < externals; ++index)
      command.buffers.push_back({abi::Space::External, index});
    // One replica on the CPU works on the host's buffers in place, so their sizes do not matter.
    program.schedule.functions.push_back(
        {.name = name, .results = std::vector<abi::Transfer>(externals), .commands = {command}});
    kernels.push_back([](void *const *buffers, int64_t, int64_t) { kBody({buffers}); });
  }

  abi::Program program{
      .model = {.name = "line",
                .batchSize = 4,
                .batchCapacity = 4,
                .learningRate = 0.1F,
                .outputs = {{"line", {1}, abi::TargetKind::Values, {1}, {}}},
                .layers = {{"line", "Dense", "layers/dense"}},
                .variables = {{"line", "kernel", "layers/dense/vars/0", {}, {}, {1, 1}, 0},
                              {"", "losses", "metrics/losses", abi::Role::Metric, {}, {2, 2}}},
                .metrics = {"loss"}},
      .schedule = {.stateBytes = sizeof(Variables)}};
  std::vector<abi::Kernel> kernels;
  std::vector<uint8_t> bytes;
  abi::Image image{};
  mlc_model_image handle{&image};
};

} // namespace

const mlc_model_image *lineModel() {
  static const LineImage line({"in", abi::DType::F32, {1}});
  return &line.handle;
}

const mlc_model_image *lineModelOnIds() {
  static const LineImage line({"in", abi::DType::F32, {1}, 10, "table"});
  return &line.handle;
}

} // namespace mlc::testing
