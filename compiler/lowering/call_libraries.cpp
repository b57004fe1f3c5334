#include "compiler/lowering/windows.h"
#include "compiler/passes.h"
#include "dialects/exec/ops.h"
#include "dialects/nn/ops.h"
#include "dialects/nn/tensor.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace mlc {

#define GEN_PASS_DEF_CALLLIBRARIES
#include "compiler/passes.h.inc"

namespace {

/// The letters of an einsum that one index of a matrix product runs over.
using Letters = std::string;

Letters lettersOf(StringRef term, function_ref<bool(char)> keep) {
  Letters letters;
  llvm::copy_if(term, std::back_inserter(letters), keep);
  return letters;
}

/// Transposes `x`, whose axes are named `from`, into the order `to`.
nn::Tensor reorder(nn::Tensor x, StringRef from, StringRef to) {
  return nn::transpose(x, llvm::map_to_vector(to, [&](char letter) {
                         return static_cast<int64_t>(from.find(letter));
                       }));
}

class MatrixProduct {
public:
  explicit MatrixProduct(nn::EinsumOp op)
      : op(op), terms(op.getTerms()), lhs(op.getLhs()), rhs(op.getRhs()) {
    // Libraries want the result's innermost axis to come from the right operand.
    if (!terms.result.empty() && !StringRef(terms.rhs).contains(terms.result.back())) {
      std::swap(lhs, rhs);
      std::swap(terms.lhs, terms.rhs);
    }
    StringRef left = terms.lhs, right = terms.rhs;
    b = lettersOf(terms.result, [&](char c) { return left.contains(c) && right.contains(c); });
    m = lettersOf(terms.result, [&](char c) { return !right.contains(c); });
    n = lettersOf(terms.result, [&](char c) { return !left.contains(c); });
    k = terms.contracted();
  }

  int64_t products() const { return length(b + m + n + k); }
  bool hasVector() const { return length(m) == 1 || length(n) == 1 || length(k) == 1; }

  Value call() {
    nn::Builder builder(op.getLoc(), op);
    Letters left = readable(terms.lhs, m, k), right = readable(terms.rhs, k, n);
    Letters result = b + m + n;
    auto routine =
        exec::MatmulAttr::get(op.getContext(), length(b), length(m), length(n), length(k),
                              strides(left, m, k), strides(right, k, n), strides(result, m, n));
    Value operands[] = {reorder({builder, lhs}, terms.lhs, left).value(),
                        reorder({builder, rhs}, terms.rhs, right).value()};
    Type type = nn::tensorType(shape(result), builder.getF32Type());
    Value product = builder.create<exec::LibraryOp>(type, routine, operands).getResult(0);
    return reorder({builder, product}, result, terms.result).value();
  }

private:
  nn::Shape shape(StringRef letters) const {
    return llvm::map_to_vector(letters, [&](char c) { return nn::EinsumOp(op).getLength(c); });
  }
  int64_t length(StringRef letters) const { return nn::elementCount(shape(letters)); }

  /// `term` if it is a batch of matrices as it stands, by rows or by columns; else such an order.
  Letters readable(const Letters &term, const Letters &rows, const Letters &columns) const {
    return term == b + columns + rows ? term : b + rows + columns;
  }

  SmallVector<int64_t> strides(const Letters &term, const Letters &rows,
                               const Letters &columns) const {
    if (term == b + rows + columns)
      return {length(rows + columns), length(columns), 1};
    return {length(rows + columns), 1, length(rows)};
  }

  nn::EinsumOp op;
  nn::Equation terms;
  Value lhs, rhs;
  Letters b, m, n, k;
};

template <typename Op>
exec::RecurAttr recurrenceOf(Op op, exec::RecurPass pass) {
  exec::Cell cell = op.getCell() == nn::CellKind::Lstm ? exec::Cell::Lstm : exec::Cell::Gru;
  return exec::RecurAttr::get(op.getContext(), cell, pass, op.getReverse());
}

/// Without a backward pass, nothing is saved for one.
void callRecurrence(nn::RecurOp op) {
  bool saves = !op.getGates().use_empty() || !op.getMemory().use_empty();
  ResultRange results = op->getResults().drop_front(saves ? 0 : 2);
  Attribute routine = recurrenceOf(op, saves ? exec::RecurPass::Saving : exec::RecurPass::Forward);
  nn::Builder builder(op.getLoc(), op);
  auto call = builder.create<exec::LibraryOp>(results.getTypes(), routine, op->getOperands());
  results.replaceAllUsesWith(call.getResults());
  op.erase();
}

struct CallLibraries : impl::CallLibrariesBase<CallLibraries> {
  using CallLibrariesBase::CallLibrariesBase;

  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    auto call = [&](Operation *op, Attribute routine) {
      rewriter.setInsertionPoint(op);
      rewriter.replaceOpWithNewOp<exec::LibraryOp>(op, op->getResultTypes(), routine,
                                                   op->getOperands());
    };
    auto callConvolution = [&](auto op, exec::ConvPass pass) {
      if (asDepthwise(op))
        return;
      call(op, exec::ConvAttr::get(&getContext(), pass, op.getStrides(), op.getDilations(),
                                   op.getPadLow(), op.getPadHigh()));
    };
    getOperation().walk([&](Operation *op) {
      TypeSwitch<Operation *>(op)
          .Case([&](nn::ConvOp op) { callConvolution(op, exec::ConvPass::Forward); })
          .Case([&](nn::ConvInputGradOp op) { callConvolution(op, exec::ConvPass::InputGrad); })
          .Case([&](nn::ConvFilterGradOp op) { callConvolution(op, exec::ConvPass::FilterGrad); })
          .Case([&](nn::MergeRowsOp op) {
            call(op,
                 exec::MergeRowsAttr::get(&getContext(), static_cast<int64_t>(op.getEntries())));
          })
          .Case([&](nn::RecurOp op) { callRecurrence(op); })
          .Case([&](nn::RecurGradOp op) { call(op, recurrenceOf(op, exec::RecurPass::Grad)); })
          .Case([&](nn::PutRowsOp op) { call(op, exec::PutRowsAttr::get(&getContext())); })
          .Case([&](nn::EinsumOp op) {
            MatrixProduct product(op);
            if (product.products() >= minProducts && (vectors || !product.hasVector()))
              rewriter.replaceOp(op, product.call());
          });
    });
  }
};

} // namespace
} // namespace mlc
