#include "compiler/cost.h"

#include "compiler/codegen/schedule.h"
#include "compiler/lowering/windows.h"
#include "compiler/memory/limit.h"
#include "compiler/origins.h"
#include "runtime/abi/model.h"

using namespace mlir;

namespace mlc {

int64_t timesRun(Operation *op) {
  auto loop = op->getParentOfType<exec::LoopOp>();
  return loop ? static_cast<int64_t>(loop.getCount()) * timesRun(loop) : 1;
}

static int64_t productsOf(nn::EinsumOp einsum) {
  int64_t count = einsum.getType().getNumElements();
  for (char letter : einsum.getTerms().contracted())
    count *= einsum.getLength(letter);
  return count;
}

/// Those of the decomposition. The routines skip some, and find the scores a second time.
static int64_t productsOf(const abi::Attention &call, bool isGradient) {
  int64_t scores = call.rows * call.heads * call.queries * call.keys;
  return scores * (call.depth + call.valueDepth) * (isGradient ? 2 : 1);
}

static int64_t productsOf(exec::LibraryOp op) {
  if (auto attention = dyn_cast<exec::AttentionAttr>(op.getRoutine()))
    return productsOf(toLibraryCall(op).attention, attention.getGradient());
  if (isa<exec::RecurAttr>(op.getRoutine())) // Its gates, times the kernel's rows.
    return nn::elementCount(nn::shapeOf(op.getOperand(0))) * nn::shapeOf(op.getOperand(1)).front();
  if (!op.multiplies())
    return 0;
  abi::LibraryCall call = toLibraryCall(op);
  const abi::Shape &right = call.shapes[1];
  int64_t terms =
      isa<exec::MatmulAttr>(op.getRoutine()) ? right[1] : abi::elementCount(right) / right.back();
  return abi::elementCount(call.shapes[2]) * terms;
}

static int64_t productsIn(Operation *root, const SymbolTable &symbols) {
  int64_t products = 0;
  root->walk([&](Operation *op) {
    if (auto library = dyn_cast<exec::LibraryOp>(op))
      products += timesRun(op) * productsOf(library);
    else if (auto launch = dyn_cast<exec::LaunchOp>(op))
      products += timesRun(op) * productsIn(symbols.lookup(launch.getKernel()), symbols);
    else if (auto einsum = dyn_cast<nn::EinsumOp>(op))
      products += productsOf(einsum);
    else if (std::optional<nn::Convolution> conv = asDepthwise(op))
      products += nn::elementCount(conv->output) * tapCount(*conv);
    else if (auto tap = dyn_cast<nn::TapOp>(op)) // One place of a filter's gradient.
      products +=
          std::min(tap.getType().getNumElements(), tap.getInput().getType().getNumElements());
  });
  return products;
}

int64_t flopsOf(Operation *op, const SymbolTable &symbols) { return 2 * productsIn(op, symbols); }

static Cost::Exchange describe(exec::StartOp start) {
  Cost::Exchange exchange{.collective = stringifyCollective(start.getCollective()).str(),
                          .layer = layerAt(start.getLoc()).str(),
                          .isBucket = start.getBucket(),
                          .times = timesRun(start)};
  for (Value source : start.getSources())
    exchange.bytes += nn::byteSize(source.getType());
  return exchange;
}

Cost measureCost(ModuleOp planned) {
  SymbolTable symbols(planned);
  Operation *step = symbols.lookup(abi::entry::kTrainStep);
  Cost cost{.trainStepFlops = flopsOf(step, symbols),
            .predictFlops = flopsOf(symbols.lookup(abi::entry::kPredict), symbols),
            .arenaBytes = planned->getAttrOfType<IntegerAttr>(exec::kArenaBytes).getInt(),
            .stateBytes = planned->getAttrOfType<IntegerAttr>(exec::kStateBytes).getInt()};
  step->walk([&](exec::LaunchOp op) { cost.trainStepKernels += timesRun(op); });
  step->walk([&](exec::LibraryOp op) { cost.trainStepLibraryCalls += timesRun(op); });
  step->walk([&](exec::CopyOp op) { cost.trainStepCopies += timesRun(op); });
  step->walk([&](Operation *op) {
    if (op->hasAttr(kRecomputed))
      cost.trainStepRepeats += timesRun(op);
  });
  step->walk([&](exec::StartOp start) { cost.exchanges.push_back(describe(start)); });
  return cost;
}

} // namespace mlc
