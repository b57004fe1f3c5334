#include "compiler/codegen/lanes.h"

#include "compiler/codegen/divisors.h"
#include "compiler/codegen/random.h"
#include "dialects/exec/ops.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace mlc {

VectorKernel::VectorKernel(linalg::GenericOp op, const VectorLoops &nest)
    : op(op), nest(nest), strides(op, nest.loops[nest.vectorLoop]) {
  for (unsigned result = 0; result < op.getNumResults(); ++result)
    (isReduced(op, result) ? reduced : mapped).push_back(result);
}

SmallVector<Value> VectorKernel::tensors() const {
  SmallVector<Value> all(op->getBlock()->getArguments());
  llvm::append_range(all, linalg::GenericOp(op).getDpsInits());
  return all;
}

void VectorKernel::bind(ValueRange memory, const TileOrigin &tile) {
  for (auto [tensor, buffer] : llvm::zip_equal(tensors(), memory))
    buffers[tensor] = buffer;
  origin = tile;
}

Value VectorKernel::identity(nn::Builder &builder, unsigned index) const {
  Value scalar = linalg::GenericOp(op).getDpsInits()[index].getDefiningOp<linalg::FillOp>().value();
  return builder.create<arith::ConstantOp>(
      DenseElementsAttr::get(VectorType::get(nest.lanes, scalar.getType()),
                             scalar.getDefiningOp<arith::ConstantOp>().getValue()));
}

MemRefType flatBuffer(Type tensor, Attribute memorySpace) {
  auto shaped = cast<ShapedType>(tensor);
  Type element = shaped.getElementType();
  return MemRefType::get(shaped.getNumElements(),
                         element.isInteger(1) ? IntegerType::get(tensor.getContext(), 8) : element,
                         AffineMap(), memorySpace);
}

LaneEmitter::LaneEmitter(nn::Builder &builder, const VectorKernel &kernel, ArrayRef<Value> starts,
                         ArrayRef<int64_t> offsets, int64_t active)
    : builder(builder), kernel(kernel), op(kernel.op), starts(starts), offsets(offsets),
      active(active) {}

VectorType LaneEmitter::vectorType(Type element) const {
  return VectorType::get(kernel.nest.lanes, element);
}

Value LaneEmitter::index(int64_t value) { return builder.create<arith::ConstantIndexOp>(value); }

Value LaneEmitter::splat(Value scalar) {
  return builder.create<vector::BroadcastOp>(vectorType(scalar.getType()), scalar);
}

Value LaneEmitter::steps(Type type, int64_t stride) {
  auto values = llvm::map_to_vector(llvm::seq(kernel.nest.lanes), [&](int64_t lane) -> Attribute {
    return builder.getIntegerAttr(type, lane * stride);
  });
  return builder.create<arith::ConstantOp>(DenseElementsAttr::get(vectorType(type), values));
}

Value LaneEmitter::activeMask() {
  SmallVector<bool> mask(kernel.nest.lanes);
  std::fill_n(mask.begin(), active, true);
  return builder.create<arith::ConstantOp>(
      DenseElementsAttr::get(vectorType(builder.getI1Type()), mask));
}

Value LaneEmitter::blend(Value onActive, Value onIdle) {
  if (active == kernel.nest.lanes)
    return onActive;
  return builder.create<arith::SelectOp>(activeMask(), onActive, onIdle);
}

Value LaneEmitter::compute(unsigned index) {
  return vectorOf(op.getBody()->getTerminator()->getOperand(index));
}

void LaneEmitter::setRunning(unsigned index, Value vector) {
  vectors[op.getRegionOutputArgs()[index]] = vector;
}

Value LaneEmitter::scalarOf(Value value) {
  if (Value known = scalars.lookup(value))
    return known;
  Value scalar = computeScalar(value);
  return scalars[value] = scalar;
}

Value LaneEmitter::vectorOf(Value value) {
  if (Value known = vectors.lookup(value))
    return known;
  Value vector = computeVector(value);
  return vectors[value] = vector;
}

Value LaneEmitter::cloneOn(Operation *original, Type type, function_ref<Value(Value)> convert) {
  auto operands = llvm::map_to_vector(original->getOperands(), convert);
  Operation *clone = builder.clone(*original);
  clone->setOperands(operands);
  clone->getResult(0).setType(type);
  return clone->getResult(0);
}

/// The load that `guarded` makes if its indices are in range.
static tensor::ExtractOp extractIn(scf::IfOp guarded) {
  return cast<tensor::ExtractOp>(guarded.thenBlock()->front());
}

Value LaneEmitter::sparePosition(scf::IfOp guarded) {
  Value own = kernel.origin.ownElements.lookup(extractIn(guarded).getTensor());
  return own ? own : index(0);
}

Value LaneEmitter::computeScalar(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value))
    return loadScalar(addressOf(*op.getMatchingOpOperand(argument)), value.getType());
  if (auto loopIndex = value.getDefiningOp<linalg::IndexOp>()) {
    Value inTile = index(0), origin = kernel.origin.loops.lookup(loopIndex.getDim());
    for (auto [loop, start, offset] : llvm::zip_equal(kernel.nest.loops, starts, offsets))
      if (loop.dimension == loopIndex.getDim())
        inTile = builder.createOrFold<arith::AddIOp>(start, index(offset));
    return origin ? builder.createOrFold<arith::AddIOp>(origin, inTile) : inTile;
  }
  if (auto word = value.getDefiningOp<exec::RandomWordOp>()) {
    Value key = scalarOf(word.getKey());
    return expandRandomWord(builder, key, scalarOf(word.getCounter()));
  }
  if (auto extract = value.getDefiningOp<tensor::ExtractOp>())
    return loadScalar(addressOf(extract), value.getType());
  if (auto guarded = value.getDefiningOp<scf::IfOp>()) {
    // Loading some element in any case spares a branch.
    Value inside = scalarOf(guarded.getCondition());
    Address address = addressOf(extractIn(guarded));
    address.first = builder.create<arith::SelectOp>(inside, address.first, sparePosition(guarded));
    Value loaded = loadScalar(address, value.getType());
    return builder.create<arith::SelectOp>(inside, loaded,
                                           scalarOf(guarded.elseYield().getOperand(0)));
  }
  return cloneOn(value.getDefiningOp(), value.getType(), [&](Value v) { return scalarOf(v); });
}

/// Whether `value` grows by 1 from each lane to the next.
static bool countsLanes(Value value, const Strides &strides) {
  if (auto cast = value.getDefiningOp<arith::IndexCastOp>())
    return strides.of(cast.getIn()) == 1;
  auto sum = value.getDefiningOp<arith::AddIOp>();
  return sum && ((strides.of(sum.getLhs()) == 0 && countsLanes(sum.getRhs(), strides)) ||
                 (strides.of(sum.getRhs()) == 0 && countsLanes(sum.getLhs(), strides)));
}

Value LaneEmitter::randomWords(Value key, Value counter) {
  if (kernel.nest.lanes % kPhiloxWords == 0 && kernel.strides.of(key) == 0 &&
      countsLanes(counter, kernel.strides))
    if (Value first = scalarOf(counter); knownDivisor(first, kPhiloxWords) == kPhiloxWords)
      return expandRandomWords(builder, scalarOf(key), first, kernel.nest.lanes);
  Value keys = vectorOf(key);
  return expandRandomWord(builder, keys, vectorOf(counter));
}

Value LaneEmitter::computeVector(Value value) {
  Type type = value.getType();
  auto linear = [&](int64_t stride) -> Value {
    Value first = splat(scalarOf(value));
    return stride == 0 ? first : builder.create<arith::AddIOp>(first, steps(type, stride));
  };
  if (Stride stride = kernel.strides.of(value))
    return linear(*stride);
  // Narrowing the first lane's index alone keeps the lanes from ever being 64 bits wide.
  if (auto narrowing = value.getDefiningOp<arith::IndexCastOp>(); narrowing && !type.isIndex())
    if (Stride stride = kernel.strides.of(narrowing.getIn()))
      return linear(*stride);

  if (auto word = value.getDefiningOp<exec::RandomWordOp>())
    return randomWords(word.getKey(), word.getCounter());
  if (auto argument = dyn_cast<BlockArgument>(value))
    return loadVector(addressOf(*op.getMatchingOpOperand(argument)), type, {});
  if (auto extract = value.getDefiningOp<tensor::ExtractOp>())
    return loadVector(addressOf(extract), type, {});
  if (auto guarded = value.getDefiningOp<scf::IfOp>()) {
    Address address = addressOf(extractIn(guarded));
    Value inside = guarded.getCondition();
    if (address.stride != 1 || kernel.strides.of(inside) != 0 || kernel.nest.masksAreCheap)
      return loadVector(address, type, vectorOf(inside));
    // All lanes are inside or none, and the first elements are always there to be loaded.
    address.first =
        builder.create<arith::SelectOp>(scalarOf(inside), address.first, sparePosition(guarded));
    return builder.create<arith::SelectOp>(scalarOf(inside), loadVector(address, type, {}),
                                           vectorOf(guarded.elseYield().getOperand(0)));
  }
  // The mask of a padded row. Without mask registers, a vector of bits takes several shuffles.
  auto select = value.getDefiningOp<arith::SelectOp>();
  Value whole = select && kernel.strides.of(select.getCondition()) == 0 && !type.isInteger(1)
                    ? select.getCondition()
                    : Value();
  return cloneOn(value.getDefiningOp(), vectorType(type),
                 [&](Value v) { return v == whole ? scalarOf(v) : vectorOf(v); });
}

LaneEmitter::Address LaneEmitter::addressOf(OpOperand &operand) {
  unsigned number = operand.getOperandNumber();
  Value first = kernel.origin.operands.lookup(number);
  int64_t offset = 0;
  for (auto [loop, start, inTile] : llvm::zip_equal(kernel.nest.loops, starts, offsets)) {
    int64_t stride = loop.strides[number];
    if (stride == 0)
      continue;
    Value term = builder.createOrFold<arith::MulIOp>(start, index(stride));
    first = first ? builder.createOrFold<arith::AddIOp>(first, term) : term;
    offset += inTile * stride;
  }
  first = first ? builder.createOrFold<arith::AddIOp>(first, index(offset)) : index(0);
  return {kernel.buffers.at(operand.get()), first,
          kernel.nest.loops[kernel.nest.vectorLoop].strides[number]};
}

LaneEmitter::Address LaneEmitter::addressOf(tensor::ExtractOp extract) {
  Address address{kernel.buffers.at(extract.getTensor()), index(0),
                  kernel.strides.ofAddress(extract)};
  if (Value skipped = kernel.origin.firstElements.lookup(extract.getTensor()))
    address.first = builder.createOrFold<arith::SubIOp>(address.first, skipped);
  auto strides = computeStrides(extract.getTensor().getType().getShape());
  for (auto [position, stride] : llvm::zip_equal(extract.getIndices(), strides)) {
    if (address.stride || kernel.strides.of(position) == 0) {
      Value term = builder.createOrFold<arith::MulIOp>(scalarOf(position), index(stride));
      address.first = builder.createOrFold<arith::AddIOp>(term, address.first);
    } else {
      Value term = builder.create<arith::MulIOp>(vectorOf(position), splat(index(stride)));
      address.positions =
          address.positions ? builder.create<arith::AddIOp>(address.positions, term) : term;
    }
  }
  return address;
}

/// In memory an i1 takes a byte.
static Value fromMemory(nn::Builder &builder, Value loaded, Type type) {
  return loaded.getType() == type ? loaded : builder.create<arith::TruncIOp>(type, loaded);
}

Value LaneEmitter::loadScalar(const Address &address, Type type) {
  return fromMemory(builder, builder.create<memref::LoadOp>(address.buffer, address.first), type);
}

Value LaneEmitter::loadVector(const Address &address, Type type, Value guard) {
  VectorType stored = vectorType(getElementTypeOrSelf(address.buffer));
  Value loaded;
  if (address.stride == 1 && !guard && active == kernel.nest.lanes) {
    loaded = builder.create<vector::LoadOp>(stored, address.buffer, address.first);
  } else {
    Value mask = guard ? builder.createOrFold<arith::AndIOp>(guard, activeMask()) : activeMask();
    Value zeros = builder.create<arith::ConstantOp>(builder.getZeroAttr(stored));
    if (address.stride == 1)
      loaded =
          builder.create<vector::MaskedLoadOp>(stored, address.buffer, address.first, mask, zeros);
    else
      loaded = builder.create<vector::GatherOp>(
          stored, address.buffer, address.first,
          address.stride ? steps(builder.getIndexType(), *address.stride) : address.positions, mask,
          zeros);
  }
  return fromMemory(builder, loaded, vectorType(type));
}

void LaneEmitter::prefetch(tensor::ExtractOp extract) {
  Address address = addressOf(extract);
  builder.create<memref::PrefetchOp>(address.buffer, address.first, /*isWrite=*/false,
                                     /*localityHint=*/3, /*isDataCache=*/true);
}

void LaneEmitter::store(unsigned index, Value value) {
  Address address = addressOf(*op.getDpsInitOperand(index));
  if (!isa<VectorType>(value.getType())) {
    builder.create<memref::StoreOp>(value, address.buffer, address.first);
    return;
  }
  if (getElementTypeOrSelf(value).isInteger(1))
    value = builder.create<arith::ExtUIOp>(vectorType(builder.getI8Type()), value);
  bool contiguous = address.stride == 1 || kernel.nest.lanes == 1;
  if (contiguous && active == kernel.nest.lanes)
    builder.create<vector::StoreOp>(value, address.buffer, address.first);
  else if (contiguous)
    builder.create<vector::MaskedStoreOp>(address.buffer, address.first, activeMask(), value);
  else
    builder.create<vector::ScatterOp>(address.buffer, address.first,
                                      steps(builder.getIndexType(), *address.stride), activeMask(),
                                      value);
}

} // namespace mlc
