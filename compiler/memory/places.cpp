#include "compiler/memory/places.h"

#include "runtime/abi/types.h"

using namespace mlir;

namespace mlc {

using exec::Space;

static bool isWork(Operation *op) { return isa_and_nonnull<exec::LaunchOp, exec::LibraryOp>(op); }

Places::Places(func::FuncOp function, const FixedOffsets &fixed, const SymbolTable &symbols,
               int64_t slack)
    : fixed(fixed), symbols(symbols), slack(slack), lifetimes(function) {
  int64_t external = 0;
  for (Value argument : function.getArguments())
    places[argument] = {Space::External, external++};
  SmallVector<Delivery> deliveries;
  for (nn::AssignOp assign : function.getOps<nn::AssignOp>()) {
    StringAttr variable = assign.getVariableAttr().getAttr();
    deliveries.push_back({assign.getValue(),
                          {Space::State, 0, fixed.variables.at(variable)},
                          lifetimes.readOf(variable)});
  }
  for (Value result : function.front().getTerminator()->getOperands()) {
    auto download = result.getDefiningOp<dist::DownloadOp>();
    deliveries.push_back({download ? download.getInput() : result, {Space::External, external++}});
  }
  planBlock(function.front(), deliveries, 0);
  for (Allocation &allocation : allocations)
    allocation.last += slackOf(allocation.bytes);
  arenaSize = packArena(allocations, fixed.alignment);
}

int64_t Places::slackOf(int64_t bytes) const {
  // Work on a larger tensor fills a GPU by itself.
  constexpr int64_t kLargestResting = 32 << 20;
  return bytes <= kLargestResting ? slack : 0;
}

int64_t Places::offsetOf(const Place &place) const {
  return place.offset + (place.space == Space::Arena ? allocations[place.index].offset : 0);
}

Place Places::allocate(Type type, int64_t first, int64_t last) {
  allocations.push_back({nn::byteSize(type), first, std::max(first, last)});
  return {Space::Arena, std::ssize(allocations) - 1};
}

void Places::planBlock(Block &block, ArrayRef<Delivery> deliveries, size_t depth) {
  for (const Delivery &delivery : deliveries) {
    auto result = dyn_cast<OpResult>(lifetimes.ownerOf(delivery.value));
    if (result && isWork(result.getOwner()) && result.getParentBlock() == &block &&
        (!delivery.occupant || canOverwrite(result, delivery.occupant)))
      places.try_emplace(result, delivery.place);
  }
  for (dist::StartOp start : block.getOps<dist::StartOp>())
    if (start.getCollective() != dist::Collective::Gather)
      planBucket(start);
  for (Operation &op : block) {
    if (auto read = dyn_cast<nn::ReadOp>(op))
      places[read] = {Space::State, 0, fixed.variables.at(read.getVariableAttr().getAttr())};
    else if (auto constant = dyn_cast<nn::ConstantOp>(op))
      places[constant] = {Space::Constants, 0, fixed.constants.at(constant.getValue())};
    else if (auto scan = dyn_cast<nn::ScanOp>(op))
      planScan(scan, depth);
    else if (isa<dist::ReplicaOp>(op))
      places[op.getResult(0)] = {Space::Replica};
    else if (auto start = dyn_cast<dist::StartOp>(op))
      planStart(start);
    else if (isWork(&op))
      planWork(&op);
  }
  planCopies(block.getTerminator(), deliveries);
}

RankedTensorType Places::bucketType(dist::StartOp start) const {
  int64_t bytes = 0;
  for (Type type : start.getResultTypes())
    bytes = abi::aligned(bytes, fixed.alignment) + nn::byteSize(type);
  Type element = nn::elementTypeOf(start.getResult(0));
  return RankedTensorType::get(bytes * 8 / element.getIntOrFloatBitWidth(), element);
}

/// A reduction works in place, so a term that nothing else needs afterwards is computed right in
/// it.
void Places::planBucket(dist::StartOp start) {
  int64_t now = lifetimes.timeOf(start);
  Place slot = allocate(bucketType(start), now, now);
  Allocation &bucket = allocations.back();
  for (auto [input, result] : llvm::zip_equal(start.getInputs(), start.getResults())) {
    Value term = lifetimes.ownerOf(input);
    Operation *source = term.getDefiningOp();
    if ((isWork(source) || isa_and_nonnull<nn::ScanOp>(source)) &&
        source->getBlock() == start->getBlock() && lifetimes.lastUse(term) == now &&
        places.try_emplace(term, slot).second)
      bucket.first = std::min(bucket.first, lifetimes.timeOf(source));
    bucket.last = std::max(bucket.last, lifetimes.lastUse(result));
    places[result] = slot;
    slot.offset += abi::aligned(nn::byteSize(result.getType()), fixed.alignment);
  }
}

void Places::planStart(dist::StartOp start) {
  for (auto [input, result] : llvm::zip_equal(start.getInputs(), start.getResults())) {
    if (start.getCollective() == dist::Collective::Gather)
      places[result] =
          allocate(result.getType(), lifetimes.timeOf(start), lifetimes.lastUse(result));
    else if (placeOf(input) != placeOf(result))
      copies[start].push_back({input.getType(), placeOf(input), placeOf(result)});
  }
}

void Places::planWork(Operation *op) {
  for (OpResult result : op->getResults())
    if (!places.contains(result))
      planResult(result);
  auto library = dyn_cast<exec::LibraryOp>(op);
  if (library && library.updatesInPlace() &&
      placeOf(op->getOperand(0)) != placeOf(op->getResult(0)))
    copies[op].push_back(
        {op->getResult(0).getType(), placeOf(op->getOperand(0)), placeOf(op->getResult(0))});
}

bool Places::canOverwrite(OpResult result, Value occupant) const {
  int64_t now = lifetimes.timeOf(result.getOwner()), last = lifetimes.lastUse(occupant);
  if (last != now)
    return last < now;
  if (auto library = dyn_cast<exec::LibraryOp>(result.getOwner()))
    return library.mayOverwrite() && result.getResultNumber() == 0 &&
           llvm::none_of(library.getInputs().drop_front(),
                         [&](Value operand) { return lifetimes.ownerOf(operand) == occupant; });
  auto launch = cast<exec::LaunchOp>(result.getOwner());
  auto kernel = symbols.lookup<func::FuncOp>(launch.getKernelAttr().getAttr());
  Attribute part = kernel.getResultAttr(result.getResultNumber(), exec::kAligned);
  return part && llvm::all_of(launch->getOpOperands(), [&](OpOperand &operand) {
           return lifetimes.ownerOf(operand.get()) != occupant ||
                  kernel.getArgAttr(operand.getOperandNumber(), exec::kAligned) == part;
         });
}

/// Overwriting an operand saves memory, and the lines are in cache already.
void Places::planResult(OpResult result) {
  Operation *op = result.getOwner();
  int64_t now = lifetimes.timeOf(op), last = lifetimes.lastUse(result);
  for (Value operand : op->getOperands()) {
    Value owner = lifetimes.ownerOf(operand);
    Place place = placeOf(owner);
    // An allocation that ends later has another claim on it: a loop, or an earlier result.
    if (place.space == Space::Arena && isWork(owner.getDefiningOp()) && place.loopStrides.empty() &&
        allocations[place.index].last == now && last > now &&
        lifetimes.useBeforeLast(owner) < now - slackOf(nn::byteSize(owner.getType())) &&
        nn::byteSize(owner.getType()) == nn::byteSize(result.getType()) &&
        canOverwrite(result, owner)) {
      allocations[place.index].last = last;
      places[result] = place;
      return;
    }
  }
  places[result] = allocate(result.getType(), now, last);
}

void Places::planScan(nn::ScanOp scan, size_t depth) {
  auto allocateResult = [&](Value result) {
    if (places.contains(result))
      return placeOf(result);
    return places[result] = allocate(result.getType(), lifetimes.timeOf(scan),
                                     std::max(lifetimes.endOf(scan), lifetimes.lastUse(result)));
  };
  auto sliceOf = [&](Place stack, Value slice) {
    int64_t bytes = nn::byteSize(slice.getType());
    stack.loopStrides.resize(depth);
    stack.loopStrides.push_back(scan.getReverse() ? -bytes : bytes);
    if (scan.getReverse())
      stack.offset += bytes * static_cast<int64_t>(scan.getSteps() - 1);
    return stack;
  };

  SmallVector<Delivery> deliveries;
  for (auto [first, argument, next, last] :
       llvm::zip_equal(scan.getCarries(), scan.getCarryArguments(), scan.getNextCarries(),
                       scan.getLastCarries())) {
    Place carry = allocateResult(last);
    places[argument] = carry;
    copies[scan].push_back({first.getType(), placeOf(first), carry});
    deliveries.push_back({next, carry, argument});
  }
  for (auto [sequence, slice] : llvm::zip_equal(scan.getSequences(), scan.getSliceArguments())) {
    Place place = sliceOf(placeOf(sequence), slice);
    places[slice] = place;
  }
  for (auto [stack, output] : llvm::zip_equal(scan.getStackedOutputs(), scan.getStepOutputs()))
    deliveries.push_back({output, sliceOf(allocateResult(stack), output)});
  planBlock(*scan.getBody(), deliveries, depth + 1);
}

/// All deliveries take effect at once, so an occupant that is also a source is set aside first.
void Places::planCopies(Operation *terminator, ArrayRef<Delivery> deliveries) {
  auto pending = llvm::filter_to_vector(deliveries, [&](const Delivery &delivery) {
    return placeOf(delivery.value) != delivery.place;
  });
  DenseSet<Value> overwritten;
  for (const Delivery &delivery : pending)
    if (delivery.occupant)
      overwritten.insert(delivery.occupant);

  int64_t now = lifetimes.timeOf(terminator);
  SmallVector<Copy> early, late;
  for (const Delivery &delivery : pending) {
    Copy copy{delivery.value.getType(), placeOf(delivery.value), delivery.place};
    if (!overwritten.contains(lifetimes.ownerOf(delivery.value))) {
      late.push_back(copy);
    } else if (!delivery.occupant) {
      early.push_back(copy);
    } else {
      Place aside = allocate(copy.type, now, now);
      early.push_back({copy.type, copy.from, aside});
      late.push_back({copy.type, aside, copy.to});
    }
  }
  early.append(late);
  copies[terminator] = std::move(early);
}

} // namespace mlc
