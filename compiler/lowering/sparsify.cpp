#include "compiler/lowering/scatter_bins.h"
#include "compiler/passes.h"
#include "dialects/nn/ops.h"
#include "dialects/nn/tensor.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/TypeSwitch.h"

#include <variant>

using namespace mlir;

namespace mlc {

#define GEN_PASS_DEF_SPARSIFY
#include "compiler/passes.h.inc"

namespace {

/// What a table holds in the rows that no id names: a known number, what a variable holds, or
/// something unknown.
using Untouched = std::variant<std::monostate, double, StringAttr>;
constexpr double kZero = 0;
/// Gathering a row and putting it back costs about as much as updating this many in one sweep.
constexpr int64_t kSparseCost = 3;

Untouched compare(nn::Predicate predicate, double lhs, double rhs) {
  // In the order of nn::Predicate.
  std::array results = {(lhs == rhs), (lhs != rhs), (lhs < rhs),
                        (lhs <= rhs), (lhs > rhs),  (lhs >= rhs)};
  return results[llvm::to_underlying(predicate)] ? 1.0 : 0.0;
}

/// Runs an element-wise op on the untouched rows, as far as optimizers and clipping need it.
Untouched evaluate(Operation *op, ArrayRef<Untouched> operands) {
  const Untouched &x = operands.front(), &y = operands.back(), zero = kZero, unknown;
  const double *first = std::get_if<double>(&x), *last = std::get_if<double>(&y);
  return TypeSwitch<Operation *, Untouched>(op)
      .Case([&](nn::AddOp) { return x == zero   ? y
                                    : y == zero ? x
                                                : unknown; })
      .Case([&](nn::SubOp) { return y == zero ? x : unknown; })
      .Case([&](nn::MulOp) { return x == zero || y == zero ? zero : unknown; })
      .Case<nn::DivOp, nn::NegOp, nn::AbsOp, nn::SqrtOp>(
          [&](auto) { return x == zero ? zero : unknown; })
      .Case([&](nn::MaxOp) { return first && last ? std::max(*first, *last) : unknown; })
      .Case([&](nn::MinOp) { return first && last ? std::min(*first, *last) : unknown; })
      .Case([&](nn::CompareOp op) {
        return first && last ? compare(op.getPredicate(), *first, *last) : unknown;
      })
      .Case([&](nn::SelectOp) {
        return first ? operands[*first != 0 ? 1 : 2] : operands[1] == y ? y : unknown;
      })
      .Default([&](Operation *) { return unknown; });
}

/// The ops that a scatter's table flows through, if all of them can do without its untouched rows.
class SparseUpdate {
public:
  explicit SparseUpdate(nn::ScatterAddOp scatter) : scatter(scatter) {}

  bool analyze() {
    untouched[scatter] = kZero;
    for (Operation *op = scatter->getNextNode(); op; op = op->getNextNode()) {
      if (llvm::none_of(op->getOperands(), [&](Value v) { return untouched.contains(v); }))
        continue;
      auto operands =
          llvm::map_to_vector(op->getOperands(), [&](Value v) { return untouchedOf(v); });
      if (op->hasTrait<nn::Pointwise>())
        untouched.insert({op->getResult(0), evaluate(op, operands)});
      else if (!ignoresUntouched(op, operands.front()))
        return false;
      ops.push_back(op);
    }
    return llvm::none_of(llvm::make_first_range(untouched), [&](Value value) {
      return value.isUsedOutsideOfBlock(scatter->getBlock());
    });
  }

  /// Runs the ops on the merged `rows` instead.
  void rewrite(Value ids, Value rows) {
    DenseMap<Value, Value> sparse = {{scatter, rows}};
    nn::Shape shape = nn::shapeOf(rows);
    for (Operation *op : ops) {
      nn::Builder builder(op->getLoc(), op);
      auto operands = llvm::map_to_vector(op->getOperands(), [&](Value table) {
        return untouched.contains(table) ? sparse.at(table) : rowsOf(builder, table, ids, shape);
      });
      if (auto assign = dyn_cast<nn::AssignOp>(op)) {
        Value old = builder.create<nn::ReadOp>(scatter.getType(), assign.getVariableAttr());
        operands.front() = builder.create<nn::PutRowsOp>(old, ids, operands.front());
      }
      if (op->hasTrait<nn::Pointwise>())
        sparse[op->getResult(0)] = nn::cloneWithShape(builder, op, operands, shape);
      else
        op->setOperands(operands);
    }
    for (Operation *op : llvm::reverse(ops))
      if (op->hasTrait<nn::Pointwise>())
        op->erase();
  }

private:
  Untouched untouchedOf(Value table) const {
    if (untouched.contains(table))
      return untouched.lookup(table);
    if (auto read = table.getDefiningOp<nn::ReadOp>())
      return read.getVariableAttr().getAttr();
    if (auto fill = table.getDefiningOp<nn::FillOp>())
      return *nn::numberIn(fill.getValue());
    return {};
  }

  /// An assignment that leaves those rows as they are, or a total that they add nothing to.
  static bool ignoresUntouched(Operation *op, const Untouched &operand) {
    if (auto assign = dyn_cast<nn::AssignOp>(op))
      return operand == Untouched(assign.getVariableAttr().getAttr());
    auto reduce = dyn_cast<nn::ReduceOp>(op);
    return reduce && reduce.getCombiner() == nn::Combiner::Sum && reduce.getType().getRank() == 0 &&
           operand == Untouched(kZero);
  }

  /// A repeated scalar stays one, so that the spare capacity divides by what the other rows do.
  static Value rowsOf(nn::Builder &builder, Value table, Value ids, nn::ShapeRef shape) {
    Operation *source = table.getDefiningOp();
    auto broadcast = dyn_cast_if_present<nn::BroadcastOp>(source);
    if (isa_and_nonnull<nn::FillOp>(source) || (broadcast && broadcast.getAxes().empty()))
      return nn::cloneWithShape(builder, source, source->getOperands(), shape);
    nn::Tensor dense(builder, table);
    return cast(gather(toFloat(dense), {builder, ids}), dense.elementType()).value();
  }

  nn::ScatterAddOp scatter;
  llvm::MapVector<Value, Untouched> untouched;
  SmallVector<Operation *> ops;
};

/// Where rows are long, only the place of each entry's row is stored. A gather then fuses into the
/// update, which is spared writing a table of zeros and reading it again.
Value denseTable(nn::Builder &builder, nn::MergeRowsOp merged, nn::ShapeRef shape) {
  constexpr int64_t kLongRow = 16, kExactInFloat = 1 << 24;
  auto put = [&](nn::Tensor table, Value rows) -> nn::Tensor {
    return {builder, builder.create<nn::PutRowsOp>(table.value(), merged.getUniqueIds(), rows)};
  };
  nn::Tensor sums(builder, merged.getSums());
  if (shape.back() < kLongRow || sums.dim(0) > std::min(shape.front(), kExactInFloat))
    return put(nn::fill(builder, shape, 0), sums.value()).value();
  Value numbers = nn::iota(builder, {sums.dim(0), 1}, 0, sums.elementType()).value();
  nn::Tensor places = put(nn::fill(builder, {shape.front(), 1}, -1), numbers);
  return gather(sums, toInteger(squeeze(places, 1))).value();
}

void lower(nn::ScatterAddOp scatter) {
  nn::Builder builder(scatter.getLoc(), scatter);
  nn::Shape table = nn::shapeOf(scatter.getResult());
  int64_t count = scatter.getIds().getType().getNumElements();
  Value ids = nn::reshape({builder, scatter.getIds()}, count).value();
  Value rows = nn::reshape({builder, scatter.getRows()}, {count, table.back()}).value();
  auto merged = builder.create<nn::MergeRowsOp>(ids, rows, table.front());

  SparseUpdate update(scatter);
  if (kSparseCost * count < table.front() && update.analyze()) {
    update.rewrite(merged.getUniqueIds(), merged.getSums());
  } else {
    scatter.getResult().replaceAllUsesWith(denseTable(builder, merged, table));
  }
  scatter.erase();
}

struct Sparsify : impl::SparsifyBase<Sparsify> {
  void runOnOperation() override {
    getOperation().walk(scatterIntoBins);
    SmallVector<nn::ScatterAddOp> scatters;
    getOperation().walk([&](nn::ScatterAddOp op) { scatters.push_back(op); });
    llvm::for_each(scatters, lower);
  }
};

} // namespace
} // namespace mlc
