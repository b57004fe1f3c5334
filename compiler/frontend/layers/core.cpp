#include "compiler/frontend/layers/activations.h"
#include "compiler/frontend/layers/layers.h"
#include "compiler/frontend/read/json.h"
#include "compiler/frontend/training/initializers.h"

namespace mlc::frontend {
namespace {

/// The model's inputs become arguments, so only a stray InputLayer is ever called.
LayerValues strayInput(LayerCall &call) { call.settings.fail("is not among the model's inputs"); }

LayerValues identity(LayerCall &call) { return call.inputValues(); }

LayerValues activityRegularization(LayerCall &call) {
  Json factors{{"l1", call.settings.number("l1", 0)}, {"l2", call.settings.number("l2", 0)}};
  Settings owner = call.settings.with("penalty", kerasObject("L1L2", factors));
  penalizeActivity(call, readRegularizer(owner, "penalty"), call.inputValues());
  return call.inputValues();
}

LayerValues dense(LayerCall &call) {
  Tensor x = call.input(2);
  int64_t units = call.settings.count("units");
  Tensor kernel = call.weight({"kernel", {x.dim(-1), units}, "GlorotUniform"});
  Tensor bias = call.weightIf("use_bias", {"bias", {units}, "Zeros"});
  nn::Shape shape = x.shape();
  shape.back() = units;
  call.checkSize(shape);
  Tensor y = nn::matmul(x, kernel);
  return {activate(call, plusBias(y, bias))};
}

LayerValues embedding(LayerCall &call) {
  int64_t entries = call.settings.count("input_dim"), width = call.settings.count("output_dim");
  Tensor ids = call.ids(entries);
  nn::Shape shape = ids.shape();
  shape.push_back(width);
  call.checkSize(shape);
  LayerValue rows = nn::gather(call.weight({"embeddings", {entries, width}, "RandomUniform"}), ids);
  if (call.settings.flag("mask_zero", false))
    rows.mask = nn::notEqual(call.inputValue().tensor, 0);
  return {rows};
}

/// An embedding that, called with `reverse=True`, gives vectors a logit for each id.
LayerValues reversibleEmbedding(LayerCall &call) {
  int64_t entries = call.settings.count("input_dim"), width = call.settings.count("output_dim");
  Tensor kernel =
      nn::transpose(call.weight({"embeddings", {entries, width}, "RandomUniform"}), {1, 0});
  if (!call.settings.flag("tie_weights", true))
    kernel = call.weight(
        {.name = "reverse_embeddings",
         .shape = kernel.shape(),
         .initializer = makeInitializer(
             call.settings.child("embeddings_initializer", "RandomUniform"), kernel.shape())});
  call.settings.choiceOrNone("reverse_dtype", {"float32"});
  double cap = call.settings.number("logit_soft_cap", 0, kPositive);
  if (!call.arguments.flag("reverse", false))
    return embedding(call);

  call.settings.ignore({"mask_zero"});
  Tensor x = call.input(2);
  nn::Shape shape = x.shape();
  if (std::exchange(shape.back(), entries) != width)
    call.failOnInputs(llvm::formatv("needs vectors of length {0} when it runs in reverse", width));
  call.checkSize(shape);
  Tensor logits = nn::matmul(x, kernel);
  return {cap == 0 ? logits : nn::tanh(logits / cap) * cap};
}

} // namespace

LayerFamily coreLayers() {
  return {{"ActivityRegularization", activityRegularization},
          {"Identity", identity},
          {"ReversibleEmbedding", reversibleEmbedding},
          {"Dense", dense, Masking::Kept},
          {"Embedding", embedding},
          {"InputLayer", strayInput}};
}

} // namespace mlc::frontend
