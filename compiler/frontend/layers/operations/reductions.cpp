// The operations that combine the elements along axes. Those axes may include the batch: the
// replicas then combine their results.
#include "compiler/frontend/layers/operations/operands.h"
#include "compiler/frontend/training/common.h"

namespace mlc::frontend {
namespace {

using Axes = llvm::ArrayRef<int64_t>;

// Each of these keeps the axes, with the length 1.

Tensor sumOf(Tensor x, Axes axes) { return nn::sum(x, axes, true); }
Tensor meanOf(Tensor x, Axes axes) { return nn::mean(x, axes, true); }
Tensor maxOf(Tensor x, Axes axes) { return nn::max(x, axes, true); }
Tensor minOf(Tensor x, Axes axes) { return nn::min(x, axes, true); }
Tensor variance(Tensor x, Axes axes) { return meanOf(nn::square(x - meanOf(x, axes)), axes); }
Tensor deviation(Tensor x, Axes axes) { return nn::sqrt(variance(x, axes)); }
Tensor nonzero(Tensor x) { return convert(convert(x, Kind::Bool), Kind::Integer); }
Tensor any(Tensor x, Axes axes) { return maxOf(nonzero(x), axes) > 0; }
Tensor all(Tensor x, Axes axes) { return minOf(nonzero(x), axes) > 0; }
Tensor countNonzero(Tensor x, Axes axes) { return sumOf(nonzero(x), axes); }

Tensor logSumExp(Tensor x, Axes axes) {
  Tensor shift = nn::stopGradient(nn::clip(maxOf(x, axes), -FLT_MAX, FLT_MAX));
  return nn::log(sumOf(nn::exp(x - shift), axes)) + shift;
}

Tensor vectorNorm(Tensor x, Axes axes, double order) {
  if (order == 1)
    return sumOf(nn::abs(x), axes);
  if (order == 2)
    return nn::sqrt(sumOf(nn::square(x), axes));
  return nn::pow(sumOf(nn::pow(nn::abs(x), order), axes), 1 / order);
}

Tensor dropUnlessKept(LayerCall &call, Tensor reduced, Axes axes) {
  bool kept = call.settings.flag("keepdims", false);
  return kept ? reduced : nn::reshape(reduced, nn::dropAxes(reduced.shape(), axes));
}

template <Tensor (*function)(Tensor, Axes), Kind lowest = Kind::Float>
LayerValues reduce(LayerCall &call) {
  Tensor x = promote({operand(call)}, lowest).front();
  nn::Axes axes = readAxes(call, "axis", x.rank());
  return {dropUnlessKept(call, function(x, axes), axes)};
}

template <bool isMax>
LayerValues extreme(LayerCall &call) {
  Tensor y = reduce<isMax ? maxOf : minOf, Kind::Integer>(call).front().tensor;
  Tensor initial = settingAsTensor(call, "initial");
  if (!initial)
    return {y};
  Tensors both = promote({y, initial});
  commonShape(call, both);
  return {isMax ? nn::maximum(both[0], both[1]) : nn::minimum(both[0], both[1])};
}

template <bool isMax>
LayerValues indexOfExtreme(LayerCall &call) {
  Tensor x = promote({operand(call)}, Kind::Integer).front();
  int64_t axis = readAxis(call, "axis", x.rank());
  requireWithinRows(call, x, axis);
  Tensor index = nn::argmax(isMax ? x : 0 - x, axis);
  return {dropUnlessKept(call, nn::expandDims(index, axis), axis)};
}

LayerValues moments(LayerCall &call) {
  Tensor x = nn::toFloat(operand(call));
  nn::Axes axes = readAxes(call, "axes", x.rank());
  call.settings.ignore({"synchronized"});
  return {dropUnlessKept(call, meanOf(x, axes), axes),
          dropUnlessKept(call, variance(x, axes), axes)};
}

LayerValues norm(LayerCall &call) {
  Tensor x = nn::toFloat(operand(call));
  nn::Axes axes = readAxes(call, "axis", x.rank());
  if (axes.size() > 1 && call.settings.has("ord"))
    call.settings.expected("ord", "None, for a norm over several axes");
  constexpr Range kOrder{FLT_MIN, INFINITY, "a positive number"};
  double order = call.settings.number("ord", 2, kOrder);
  Tensor y = order > FLT_MAX ? maxOf(nn::abs(x), axes) : vectorNorm(x, axes, order);
  return {dropUnlessKept(call, y, axes)};
}

double readEpsilon(LayerCall &call) {
  return call.settings.number("epsilon", kKerasEpsilon, kNotNegative);
}

LayerValues normalize(LayerCall &call) {
  Tensor x = nn::toFloat(operand(call));
  nn::Axes axes = readAxes(call, "axis", x.rank());
  int64_t order = call.settings.count("order", 2);
  double epsilon = readEpsilon(call);
  if (order == 2)
    return {toUnitLength(x, axes, epsilon)};
  if (axes.size() > 1)
    call.settings.expected("order", "2, for a norm over several axes");
  return {x / nn::maximum(vectorNorm(x, axes, static_cast<double>(order)), epsilon)};
}

LayerValues rmsNorm(LayerCall &call) {
  Tensor x = nn::toFloat(operand(call));
  Tensor meanSquare = meanOf(nn::square(x), readAxes(call, "axis", x.rank()));
  return {x * nn::rsqrt(meanSquare + readEpsilon(call))};
}

LayerValues layerNorm(LayerCall &call) {
  Tensor x = nn::toFloat(operand(call));
  nn::Axes axes = readAxes(call, "axis", x.rank());
  Tensor centered = call.settings.flag("rms_scaling", false) ? x : x - meanOf(x, axes);
  return {centered * nn::rsqrt(variance(x, axes) + readEpsilon(call))};
}

Tensor summand(LayerCall &call) {
  Tensor x = operand(call);
  return promote({convert(x, readKind(call, kindOf(x)))}, Kind::Integer).front();
}

/// The running sums or products along `axis`.
Tensor accumulate(LayerCall &call, Tensor x, int64_t axis, bool multiplies) {
  requireWithinRows(call, x, axis);
  Tensor start =
      nn::fill(call.builder(), nn::dropAxes(x.shape(), axis), multiplies ? 1 : 0, x.elementType());
  auto step = [&](const Tensors &carries, const Tensors &slices) -> nn::ScanResult {
    Tensor total = multiplies ? carries[0] * slices[0] : carries[0] + slices[0];
    return {{total}, {total}};
  };
  Tensor steps = nn::moveAxis(x, axis, 0);
  return nn::moveAxis(nn::scan(call.builder(), x.dim(axis), start, steps, false, step).outputs[0],
                      0, axis);
}

template <bool multiplies>
LayerValues cumulative(LayerCall &call) {
  Tensor x = summand(call);
  return {accumulate(call, x, readAxis(call, "axis", x.rank()), multiplies)};
}

LayerValues product(LayerCall &call) {
  Tensor x = summand(call);
  nn::Axes axes = readAxes(call, "axis", x.rank());
  for (int64_t axis : axes)
    x = nn::slice(accumulate(call, x, axis, /*multiplies=*/true), axis, x.dim(axis) - 1, 1);
  return {dropUnlessKept(call, x, axes)};
}

} // namespace

LayerFamily reducingOperations() {
  return {
      {"keras.ops.All", reduce<all, Kind::Bool>},
      {"keras.ops.Amax", extreme<true>},
      {"keras.ops.Amin", extreme<false>},
      {"keras.ops.Any", reduce<any, Kind::Bool>},
      {"keras.ops.Argmax", indexOfExtreme<true>},
      {"keras.ops.Argmin", indexOfExtreme<false>},
      {"keras.ops.Average", reduce<meanOf>},
      {"keras.ops.CountNonzero", reduce<countNonzero, Kind::Bool>},
      {"keras.ops.Cumprod", cumulative<true>},
      {"keras.ops.Cumsum", cumulative<false>},
      {"keras.ops.LayerNorm", layerNorm},
      {"keras.ops.Logsumexp", reduce<logSumExp>},
      {"keras.ops.Max", extreme<true>},
      {"keras.ops.Mean", reduce<meanOf>},
      {"keras.ops.Min", extreme<false>},
      {"keras.ops.Moments", moments},
      {"keras.ops.Norm", norm},
      {"keras.ops.Normalize", normalize},
      {"keras.ops.Prod", product},
      {"keras.ops.RMSNorm", rmsNorm},
      {"keras.ops.Std", reduce<deviation>},
      {"keras.ops.Sum", reduce<sumOf, Kind::Integer>},
      {"keras.ops.Var", reduce<variance>},
  };
}

} // namespace mlc::frontend
