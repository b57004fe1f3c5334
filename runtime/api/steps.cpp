// The C API: single steps on the caller's buffers, the loop around them, and their metrics.
#include "runtime/api/handles.h"
#include "runtime/data/column.h"
#include "runtime/engine/row_states.h"
#include "runtime/training/jobs.h"

#include <algorithm>
#include <format>
#include <utility>

using namespace mlc;
using api::exclusively;
using api::guarded;
using api::required;

namespace {

/// The first `rows` of a batch's buffer, without a copy.
data::Array viewRows(std::string origin, const HostBuffer &buffer, abi::DType dtype, int64_t rows,
                     abi::Shape shape) {
  shape.insert(shape.begin(), rows);
  std::string_view bytes(buffer.as<char>().data(), abi::elementCount(shape) * abi::byteSize(dtype));
  return {std::move(origin),
          dtype == abi::DType::F32 ? data::ElementType::F32 : data::ElementType::I32,
          std::move(shape), data::Bytes(nullptr, bytes)};
}

Batch &copyInputs(mlc_model &model, const mlc_batch &given) {
  const abi::Model &description = model.session.model();
  if (given.rows < 1 || given.rows > description.batchSize)
    throw InputError(std::format("a batch must have 1 to {} rows, but has {}",
                                 description.batchSize, given.rows));
  checkWholeBatches(description, given.rows, "the batch");
  Batch &batch = model.batch ? *model.batch : model.batch.emplace(description);
  batch.rows = given.rows;
  for (size_t i = 0; i < batch.inputs.size(); ++i) {
    std::memcpy(batch.inputs[i].data(), required(required(given.inputs, "inputs")[i], "an input"),
                given.rows * model.tensors[MLC_INPUT][i].bytes);
    const abi::Input &input = description.inputs[i];
    if (input.holdsIds())
      data::checkIds(viewRows("input '" + input.name + "'", batch.inputs[i], input.dtype,
                              given.rows, input.rowShape),
                     input);
  }
  return batch;
}

Batch &copyLabelledRows(mlc_model &model, const mlc_batch &given) {
  Batch &batch = copyInputs(model, given);
  for (size_t i = 0; i < batch.targets.size(); ++i) {
    std::memcpy(batch.targets[i].data(),
                required(required(given.targets, "targets")[i], "a target"),
                given.rows * model.tensors[MLC_TARGET][i].bytes);
    const abi::Output &output = model.session.model().outputs[i];
    if (output.targetKind == abi::TargetKind::ClassIds)
      data::checkClassNumbers(viewRows("target '" + output.name + "'", batch.targets[i],
                                       abi::DType::I32, given.rows, output.targetRowShape),
                              output, output.rowShape.back());

    std::span<float> weights = batch.sampleWeights[i].as<float>().first(
        given.rows * abi::elementCount(output.lossRowShape));
    if (given.sample_weights && given.sample_weights[i])
      std::copy_n(given.sample_weights[i], weights.size(), weights.begin());
    else
      std::ranges::fill(weights, 1.0F);
  }
  return batch;
}

mlc_batch complete(const mlc_batch *batch) {
  return api::withDefaults(required(batch, "batch"), MLC_BATCH_INIT);
}

Phase toPhase(mlc_phase phase) {
  if (phase != MLC_TRAIN && phase != MLC_EVAL)
    throw InputError("the phase must be MLC_TRAIN or MLC_EVAL");
  return phase == MLC_TRAIN ? Phase::Train : Phase::Eval;
}

/// A failure abandons the loop. It is never bad input, since a step may have been done.
template <typename Work>
void advanceLoop(mlc_model &model, Work work) {
  try {
    work(*model.loop);
  } catch (const std::exception &error) {
    model.loop.reset();
    throw std::runtime_error(error.what());
  }
  if (model.loop->takeStopRequest())
    throw Interrupted(std::format("a callback asked to stop after step {}", model.tally.steps));
}

} // namespace

mlc_status mlc_model_train_step(mlc_model *model, const mlc_batch *batch) {
  return exclusively(model, [&] {
    Batch &rows = copyLabelledRows(*model, complete(batch));
    if (model->loop)
      return advanceLoop(*model, [&](api::Loop &loop) { loop.trainStep(rows); });
    model->session.trainStep(rows);
    model->tally.countStep();
  });
}

mlc_status mlc_model_eval_step(mlc_model *model, const mlc_batch *batch) {
  return exclusively(model, [&] {
    Batch &rows = copyLabelledRows(*model, complete(batch));
    if (model->loop)
      return advanceLoop(*model, [&](api::Loop &loop) { loop.evalStep(rows); });
    model->session.evalStep(rows);
  });
}

mlc_status mlc_model_predict_step(mlc_model *model, const mlc_batch *batch, float *const *outputs) {
  return exclusively(model, [&] {
    const std::vector<mlc_tensor_info> &tensors = model->tensors[MLC_OUTPUT];
    for (size_t i = 0; i < tensors.size(); ++i)
      required(required(outputs, "outputs")[i], "an output");
    const auto &results = model->session.predict(copyInputs(*model, complete(batch)));
    for (size_t i = 0; i < tensors.size(); ++i)
      std::memcpy(outputs[i], results[i].data(), batch->rows * tensors[i].bytes);
  });
}

mlc_status mlc_model_begin_loop(mlc_model *model, const mlc_callbacks *callbacks) {
  return api::outsideLoop(model, [&] {
    auto loop =
        std::make_unique<api::Loop>(model->session, model->tally,
                                    api::withDefaults(callbacks, MLC_CALLBACKS_INIT), model->note);
    loop->begin();
    model->loop = std::move(loop);
  });
}

mlc_status mlc_model_end_epoch(mlc_model *model) {
  return exclusively(model, [&] {
    if (model->loop)
      return advanceLoop(*model, [](api::Loop &loop) { loop.endEpoch(); });
    model->tally.countEpoch();
  });
}

mlc_status mlc_model_end_loop(mlc_model *model) {
  return exclusively(model, [&] {
    if (!model->loop)
      throw InputError("the model is in no loop; mlc_model_begin_loop starts one");
    std::exchange(model->loop, nullptr)->end();
  });
}

size_t mlc_model_metric_count(const mlc_model *model) {
  return model->session.model().metrics.size();
}

const char *mlc_model_metric_name(const mlc_model *model, size_t index) {
  const std::vector<std::string> &names = model->session.model().metrics;
  return index < names.size() ? names[index].c_str() : nullptr;
}

mlc_status mlc_model_read_metrics(mlc_model *model, mlc_phase phase, double *values, size_t count) {
  return guarded([&] {
    std::vector<Metric> metrics = required(model, "model")->session.metrics(toPhase(phase));
    if (count != metrics.size())
      throw InputError(std::format("the model has {} metrics, not {}", metrics.size(), count));
    std::ranges::transform(metrics, required(values, "values"), &Metric::value);
  });
}

mlc_status mlc_model_reset_metrics(mlc_model *model, mlc_phase phase) {
  return guarded([&] { required(model, "model")->session.resetMetrics(toPhase(phase)); });
}
