#include "compiler/frontend/layers/layers.h"

#include "compiler/frontend/layers/masks.h"

namespace mlc::frontend {

#define MLC_LAYER_FAMILY(name) LayerFamily name();
#include "compiler/frontend/layers/families.inc"
#undef MLC_LAYER_FAMILY

static const std::map<std::string, LayerEntry> &layerTable() {
  static const auto kTable = [] {
    std::map<std::string, LayerEntry> table;
    for (auto family : {
#define MLC_LAYER_FAMILY(name) name,
#include "compiler/frontend/layers/families.inc"
#undef MLC_LAYER_FAMILY
         })
      for (const LayerEntry &entry : family())
        table.emplace(entry.className, entry);
    return table;
  }();
  return kTable;
}

const LayerEntry *findLayer(const std::string &className) {
  auto found = layerTable().find(className);
  return found == layerTable().end() ? nullptr : &found->second;
}

void penalizeActivity(LayerCall &call, const Regularizer &regularizer, const LayerValues &outputs) {
  if (!regularizer)
    return;
  for (const LayerValue &output : outputs) {
    Tensor penalty = regularizer.penalty(nn::toFloat(output.tensor));
    call.forwardPass().activityPenalties.push_back(penalty /
                                                   nn::countElements(call.builder(), {nn::kBatch}));
  }
}

LayerValues runLayer(LayerCall &call) {
  const LayerEntry *entry = findLayer(call.settings.className());
  if (!entry)
    call.settings.fail("is not supported");
  LayerValues outputs = entry->function(call);
  if (entry->masking == Masking::Kept) {
    Tensor mask = call.mask();
    for (LayerValue &output : outputs)
      output.mask = mask && maskFits(mask, output.tensor.shape()) ? mask : Tensor();
  }
  penalizeActivity(call, readRegularizer(call.settings, "activity_regularizer"), outputs);
  call.finish();
  return outputs;
}

} // namespace mlc::frontend
