#include "tools/mlc/page/attribution.h"

#include "compiler/codegen/library_call.h"
#include "compiler/origins.h"
#include "dialects/nn/ops.h"

using namespace mlir;

namespace mlc::page {
namespace {

size_t countResults(Attribute routine) {
  return TypeSwitch<Attribute, size_t>(routine)
      .Case<exec::AttentionAttr, exec::RecurAttr>([](auto known) { return known.getNumResults(); })
      .Case([](exec::MergeRowsAttr) { return 2; })
      .Default([](Attribute) { return 1; });
}

/// Constants, row masks and scalars are shared among layers, and keep the location of the first.
/// So an op tells of its layer only if it works on a tensor that the kernel reads or draws.
bool worksOnData(Operation *op, const DenseSet<Value> &data) {
  auto hasAxes = [](Value value) { return cast<ShapedType>(value.getType()).getRank() > 0; };
  if (isa<nn::RandomOp>(op) && hasAxes(op->getResult(0)))
    return true;
  return llvm::any_of(op->getOperands(), [&](Value operand) {
    return isa<BlockArgument>(operand) ? hasAxes(operand) : data.contains(operand);
  });
}

} // namespace

void WorkList::add(Origin origin, StringRef op) {
  auto [entry, isNew] = indices.try_emplace(origin, work.size());
  if (isNew)
    work.push_back({origin});
  std::vector<std::string> &ops = work[entry->second].ops;
  if (!op.empty() && !llvm::is_contained(ops, op))
    ops.push_back(op.str());
}

Attribution::Attribution(ArrayRef<Layer> layers, const SymbolTable &symbols)
    : unknownLayer(static_cast<int>(layers.size()) - 1), symbols(symbols) {
  for (auto [index, layer] : llvm::enumerate(layers))
    byLabel.try_emplace(layer.label, static_cast<int>(index));
}

Origin Attribution::originAt(Location location) const {
  StringRef label = layerAt(location);
  auto found = byLabel.find(label);
  Origin origin{found == byLabel.end() ? unknownLayer : found->second};
  while (hasMark(location, kOps))
    location = cast<FusedLoc>(location).getLocations().front();
  if (hasMark(location, kBackward))
    origin.phase = Phase::Backward;
  else if (hasMark(location, kUpdate) || label == "optimizer")
    origin.phase = Phase::Update;
  return origin;
}

SmallVector<Origin> Attribution::traceKernel(StringRef name, Location launch,
                                             WorkList &work) const {
  Block &body = symbols.lookup<func::FuncOp>(name).front();
  DenseMap<Value, Origin> origins;
  DenseSet<Value> data;
  auto originsOf = [&](Operation *terminator) {
    return llvm::map_to_vector(terminator->getOperands(), [&](Value value) {
      return origins.lookup_or(value, originAt(launch));
    });
  };
  size_t index = 0;
  bool isTraced = false;
  SmallVector<StringRef> untraced;
  body.walk([&](Operation *op) {
    Location location = locationOfOp(launch, index++);
    SmallVector<Origin> ofResults(op->getNumResults(), originAt(location));
    if (auto part = dyn_cast<exec::LaunchOp>(op)) {
      ofResults = traceKernel(part.getKernel(), location, work);
      isTraced = true;
    } else if (auto stage = dyn_cast<exec::StageOp>(op)) {
      ofResults = originsOf(stage.getRegion().front().getTerminator());
    } else if (!ofResults.empty()) {
      bool isOnData = worksOnData(op, data);
      if (isOnData)
        data.insert_range(op->getResults());
      if (isOnData && !isa<nn::BroadcastOp, nn::ReshapeOp>(op)) {
        work.add(ofResults.front(), op->getName().stripDialect());
        isTraced = true;
      } else {
        untraced.push_back(op->getName().stripDialect());
      }
    }
    for (auto [result, origin] : llvm::zip_equal(op->getResults(), ofResults))
      origins[result] = origin;
  });
  if (!isTraced)
    for (StringRef op : untraced)
      work.add(originAt(launch), op);
  return originsOf(body.getTerminator());
}

SmallVector<Origin> Attribution::trace(exec::LaunchOp launch, WorkList &work) const {
  return traceKernel(launch.getKernel(), launch.getLoc(), work);
}

SmallVector<Origin> Attribution::trace(exec::LibraryOp call, WorkList &work) const {
  Origin last = originAt(call.getLoc());
  work.add(last, routineName(call));
  if (call.getEpilogue() != exec::Epilogue::None)
    work.add(last = originAt(locationOfOp(call.getLoc(), 0)), "bias");
  if (call.getEpilogue() == exec::Epilogue::BiasRelu)
    work.add(last = originAt(locationOfOp(call.getLoc(), 1)), "relu");
  return SmallVector<Origin>(countResults(call.getRoutine()), last);
}

SmallVector<Origin> Attribution::trace(exec::StartOp start, WorkList &work) const {
  for (Location tensor : cast<FusedLoc>(start.getLoc()).getLocations())
    work.add(originAt(tensor));
  SmallVector<Origin> ofTargets;
  for (size_t index = 0; index < start.getBuffers().size() - start.getSources().size(); ++index)
    ofTargets.push_back(originAt(locationOfOp(start.getLoc(), index)));
  return ofTargets;
}

} // namespace mlc::page
