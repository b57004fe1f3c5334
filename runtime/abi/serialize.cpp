#include "runtime/abi/program.h"

#include <nlohmann/json.hpp>

namespace mlc::abi {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Input, name, dtype, rowShape, idLimit, idLayer)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Output, name, rowShape, targetKind, targetRowShape, lossRowShape,
                                   ignoredClass, holdsLogits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Layer, name, className, path, parent, isModel)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Variable, layer, name, path, role, dtype, shape, owner,
                                   isTrained, adapts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Model, name, batchSize, batchCapacity, learningRate, hasSchedule,
                                   inputs, outputs, layers, variables, metrics, optimizer, settings,
                                   kerasConfig, notInKeras3)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Attention::Part, input, offset, stride)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Attention, rows, queries, keys, heads, keyHeads, depth,
                                   valueDepth, inputs, query, key, value, masks, drops, causal,
                                   additive, maskRowStride, maskHeadStride, maskQueryStride, scale,
                                   gain)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Buffer, space, index, offset, loopStrides, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Recurrence, cell, rows, steps, units, reverse, saves)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LibraryCall, kind, shapes, strides, windowStrides, dilations,
                                   padLow, padHigh, attention, recurrence, epilogue, vectors,
                                   filtersFirst, factorType, resultType, allowsTf32)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Command, kind, callee, count, buffers, body, label, results)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Label, layer, work)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Transfer, split, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Function, name, onEveryReplica, arguments, results, commands)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Collective, kind, dtype, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GpuCode::Cubin, arch, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GpuCode, kernels, ptx, cubins)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Schedule, replicas, arenaBytes, stateBytes, constantBytes,
                                   libraryCalls, collectives, functions, labels, cpu, cpuFeatures,
                                   gpu)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Program, model, schedule)

std::vector<uint8_t> serialize(const Program &program) { return nlohmann::json::to_cbor(program); }

Program deserialize(std::span<const uint8_t> bytes) {
  return nlohmann::json::from_cbor(bytes.begin(), bytes.end()).get<Program>();
}

} // namespace mlc::abi
