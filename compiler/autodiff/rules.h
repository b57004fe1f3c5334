// Derivative rules, filed by op family and attached to their ops as external models.
#pragma once

#include "compiler/autodiff/backward.h"
#include "dialects/nn/ops.h"

namespace mlc {

template <typename Op, typename Rule>
struct RuleModel : nn::Differentiable::ExternalModel<RuleModel<Op, Rule>, Op> {
  void differentiate(mlir::Operation *op, Backward &backward) const {
    Rule()(mlir::cast<Op>(op), backward.gradientOf(op->getResult(0)), backward);
  }
};

/// `Rule` is a lambda without captures that takes the op, the gradient of its first result and
/// the sweep.
template <typename Op, typename Rule>
void attachRule(mlir::MLIRContext &context, Rule) {
  Op::template attachInterface<RuleModel<Op, Rule>>(context);
}

void attachPointwiseRules(mlir::MLIRContext &context);
void attachShapeRules(mlir::MLIRContext &context);
void attachReductionRules(mlir::MLIRContext &context);
void attachRecurrentRule(mlir::MLIRContext &context);
void attachScanRule(mlir::MLIRContext &context);

} // namespace mlc
