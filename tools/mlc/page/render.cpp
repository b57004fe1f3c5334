#include "tools/mlc/page/render.h"

#include <nlohmann/json.hpp>

namespace mlc::page {

NLOHMANN_JSON_SERIALIZE_ENUM(Phase, {{Phase::Forward, "forward"},
                                     {Phase::Backward, "backward"},
                                     {Phase::Update, "update"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Variable::Role, {{Variable::Role::Weight, "weight"},
                                              {Variable::Role::Optimizer, "optimizer"},
                                              {Variable::Role::Other, "other"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Command::Kind, {{Command::Kind::Kernel, "kernel"},
                                             {Command::Kind::Library, "library"},
                                             {Command::Kind::Copy, "copy"},
                                             {Command::Kind::Loop, "loop"},
                                             {Command::Kind::Start, "start"},
                                             {Command::Kind::Wait, "wait"}})

#define MLC_TO_JSON NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE
MLC_TO_JSON(Origin, layer, phase)
MLC_TO_JSON(Layer, name, label, className, parent, parameters, trainableParameters)
MLC_TO_JSON(Call, layer, inputs, shapes, isOutput)
MLC_TO_JSON(Tensor, dtype, shape, offset, bytes)
MLC_TO_JSON(Variable, name, layer, role, tensor)
MLC_TO_JSON(Buffer, origin, tensor, first, last, isOverwritten)
MLC_TO_JSON(Work, origin, ops)
MLC_TO_JSON(Accesses, buffers, variables)
MLC_TO_JSON(Command, kind, name, work, reads, writes, times, flops, count, partner, isBucket,
            isRecomputed)
MLC_TO_JSON(Plan, model, optimizer, target, batchSize, replicas, rowsPerReplica, predictFlops,
            stateBytes, arenaBytes, memoryLimit, layers, calls, variables, commands, buffers)

static constexpr char kPage[] =
#include "page.inc"
    ;
static constexpr std::string_view kPlaceholder = "\"@PLAN@\"";

std::string render(const Plan &plan) {
  nlohmann::json data = plan;
  data["version"] = kVersion;

  std::string_view page(kPage, sizeof(kPage) - 1);
  size_t place = page.find(kPlaceholder);
  std::string html(page.substr(0, place));
  // Inside a script element only "<" can mean anything to HTML, as in "</script>" and "<!--".
  for (char letter : data.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace))
    html += letter == '<' ? std::string_view("\\u003c") : std::string_view(&letter, 1);
  html += page.substr(place + kPlaceholder.size());
  return html;
}

} // namespace mlc::page
