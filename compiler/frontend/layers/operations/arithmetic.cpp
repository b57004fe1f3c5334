// The operations that work on each element alone.
#include "compiler/frontend/layers/activations.h"
#include "compiler/frontend/layers/lookup.h"
#include "compiler/frontend/layers/operations/operands.h"

#include <numbers>

namespace mlc::frontend {
namespace {

using nn::Operand;

Tensor ceil(Tensor x) { return -nn::floor(-x); }
Tensor trunc(Tensor x) { return nn::floor(nn::abs(x)) * nn::sign(x); }
Tensor reciprocal(Tensor x) { return 1 / x; }
Tensor exp2(Tensor x) { return nn::exp(x * std::numbers::ln2); }
Tensor log2(Tensor x) { return nn::log(x) / std::numbers::ln2; }
Tensor log10(Tensor x) { return nn::log(x) / std::numbers::ln10; }
Tensor tan(Tensor x) { return nn::sin(x) / nn::cos(x); }
Tensor sinh(Tensor x) { return (nn::expm1(x) - nn::expm1(-x)) * 0.5; }
Tensor cosh(Tensor x) { return (nn::exp(x) + nn::exp(-x)) * 0.5; }
Tensor arctanh(Tensor x) { return (nn::log1p(x) - nn::log1p(-x)) * 0.5; }
Tensor arccosh(Tensor x) { return nn::log(x + nn::sqrt((x - 1) * (x + 1))); }
Tensor erfc(Tensor x) { return 1 - nn::erf(x); }
Tensor isNan(Tensor x) { return nn::notEqual(x, x); }
Tensor isInf(Tensor x) { return nn::abs(x) > FLT_MAX; }
Tensor isFinite(Tensor x) { return nn::abs(x) <= FLT_MAX; }
Tensor negative(Tensor x) { return kindOf(x) == Kind::Float ? -x : 0 - x; }
Tensor absolute(Tensor x) { return kindOf(x) == Kind::Float ? nn::abs(x) : nn::maximum(x, 0 - x); }
Tensor sign(Tensor x) { return convert(nn::sign(x), kindOf(x)); }
Tensor stopGradient(Tensor x) { return kindOf(x) == Kind::Float ? nn::stopGradient(x) : x; }

Tensor arcsinh(Tensor x) {
  Tensor side = nn::select(x < 0, -1, 1), size = x * side, square = nn::square(x);
  return nn::log1p(size + square / (nn::sqrt(square + 1) + 1)) * side;
}

template <Tensor (*function)(Tensor), Kind lowest = Kind::Float>
LayerValues unary(LayerCall &call) {
  return {function(promote({operand(call)}, lowest).front())};
}

Tensor floorDivide(Operand lhs, Operand rhs) {
  Tensor a = lhs.tensor, b = rhs.tensor;
  if (kindOf(a) == Kind::Float)
    return nn::floor(a / b);
  // f64 divides any two i32 closely enough to round towards zero.
  Tensor exact = nn::toDouble(a) / nn::toDouble(b), rounded = convert(exact, Kind::Integer);
  return rounded - convert(nn::toDouble(rounded) > exact, Kind::Integer);
}

Tensor mod(Operand lhs, Operand rhs) { return lhs - floorDivide(lhs, rhs) * rhs; }

Tensor divideNoNan(Operand lhs, Operand rhs) {
  Tensor isZero = nn::equal(rhs, 0);
  return nn::select(isZero, 0, lhs / nn::select(isZero, 1, rhs));
}

Tensor power(Operand base, Operand exponent) {
  Tensor y = nn::pow(nn::toFloat(base.tensor), nn::toFloat(exponent.tensor));
  return kindOf(base.tensor) == Kind::Float ? y : convert(roundHalfToEven(y), Kind::Integer);
}

Tensors twoOperands(LayerCall &call) {
  Tensors operands{operand(call, 0, "x1"), operand(call, 1, "x2")};
  commonShape(call, operands);
  return operands;
}

template <Tensor (*function)(Operand, Operand), Kind lowest = Kind::Integer>
LayerValues binary(LayerCall &call) {
  Tensors x = promote(twoOperands(call), lowest);
  return {function(x[0], x[1])};
}

/// Of two booleans it gives a boolean, as NumPy's sum, product and extremes do.
template <Tensor (*function)(Operand, Operand)>
LayerValues closed(LayerCall &call) {
  Tensors given = promote(twoOperands(call)), x = promote(given, Kind::Integer);
  return {convert(function(x[0], x[1]), kindOf(given[0]))};
}

Tensor logicalXor(Tensor lhs, Tensor rhs) { return nn::select(lhs, nn::logicalNot(rhs), rhs); }

template <Tensor (*function)(Tensor, Tensor)>
LayerValues logical(LayerCall &call) {
  Tensors x = twoOperands(call);
  return {function(convert(x[0], Kind::Bool), convert(x[1], Kind::Bool))};
}

LayerValues logicalNot(LayerCall &call) {
  return {nn::logicalNot(convert(operand(call), Kind::Bool))};
}

LayerValues where(LayerCall &call) {
  Tensor condition = convert(operand(call, 0, "condition"), Kind::Bool);
  Tensors x = promote({operand(call, 1, "x1"), operand(call, 2, "x2")});
  commonShape(call, {condition, x[0], x[1]});
  return {nn::select(condition, x[0], x[1])};
}

LayerValues clip(LayerCall &call) {
  Tensor y = operand(call);
  for (bool isLower : {true, false}) {
    Tensor bound = settingAsTensor(call, isLower ? "x_min" : "x_max");
    if (!bound)
      continue;
    Tensors x = promote({y, bound}, Kind::Integer);
    commonShape(call, x);
    y = nn::select(isLower ? x[0] < x[1] : x[0] > x[1], x[1], x[0]);
  }
  return {y};
}

LayerValues round(LayerCall &call) {
  Tensor x = operand(call);
  double scale = std::pow(10.0, static_cast<double>(readInteger(call, "decimals", 0)));
  if (kindOf(x) != Kind::Float && scale >= 1)
    return {x};
  return {convert(roundHalfToEven(nn::toFloat(x) * scale) / scale, kindOf(x))};
}

LayerValues nanToNum(LayerCall &call) {
  Tensor x = nn::toFloat(operand(call));
  Tensor y = nn::select(isNan(x), call.settings.number("nan", 0), x);
  y = nn::select(x > FLT_MAX, call.settings.number("posinf", FLT_MAX), y);
  return {nn::select(x < -FLT_MAX, call.settings.number("neginf", -FLT_MAX), y)};
}

LayerValues cast(LayerCall &call) {
  Tensor x = operand(call);
  return {convert(x, readKind(call, kindOf(x)))};
}

LayerValues filledLike(LayerCall &call, Tensor value) {
  Tensor x = operand(call);
  return {
      nn::broadcastTo(convert(value, readKind(call, kindOf(x))), commonShape(call, {x, value}))};
}

LayerValues zerosLike(LayerCall &call) { return filledLike(call, nn::fill(call.builder(), {}, 0)); }
LayerValues onesLike(LayerCall &call) { return filledLike(call, nn::fill(call.builder(), {}, 1)); }
LayerValues fullLike(LayerCall &call) { return filledLike(call, operand(call, 1, "fill_value")); }

} // namespace

LayerFamily arithmeticOperations() {
  return {
      {"keras.ops.Abs", unary<absolute, Kind::Integer>},
      {"keras.ops.Absolute", unary<absolute, Kind::Integer>},
      {"keras.ops.Add", closed<nn::operator+ >},
      {"keras.ops.Arccosh", unary<arccosh>},
      {"keras.ops.Arcsinh", unary<arcsinh>},
      {"keras.ops.Arctanh", unary<arctanh>},
      {"keras.ops.Array", cast},
      {"keras.ops.Cast", cast},
      {"keras.ops.Ceil", unary<ceil>},
      {"keras.ops.Clip", clip},
      {"keras.ops.ConvertToTensor", cast},
      {"keras.ops.Copy", cast},
      {"keras.ops.Cos", unary<nn::cos>},
      {"keras.ops.Cosh", unary<cosh>},
      {"keras.ops.Divide", binary<nn::operator/, Kind::Float>},
      {"keras.ops.DivideNoNan", binary<divideNoNan, Kind::Float>},
      {"keras.ops.Equal", binary<nn::equal>},
      {"keras.ops.Erf", unary<nn::erf>},
      {"keras.ops.Erfc", unary<erfc>},
      {"keras.ops.Exp", unary<nn::exp>},
      {"keras.ops.Exp2", unary<exp2>},
      {"keras.ops.Expm1", unary<nn::expm1>},
      {"keras.ops.Floor", unary<nn::floor>},
      {"keras.ops.FloorDivide", binary<floorDivide>},
      {"keras.ops.FullLike", fullLike},
      {"keras.ops.Greater", binary<(nn::operator>)>},
      {"keras.ops.GreaterEqual", binary<(nn::operator>=)>},
      {"keras.ops.Isfinite", unary<isFinite>},
      {"keras.ops.Isinf", unary<isInf>},
      {"keras.ops.Isnan", unary<isNan>},
      {"keras.ops.Less", binary<(nn::operator<)>},
      {"keras.ops.LessEqual", binary<(nn::operator<=)>},
      {"keras.ops.Log", unary<nn::log>},
      {"keras.ops.Log10", unary<log10>},
      {"keras.ops.Log1p", unary<nn::log1p>},
      {"keras.ops.Log2", unary<log2>},
      {"keras.ops.Logaddexp", binary<logAddExp, Kind::Float>},
      {"keras.ops.LogicalAnd", logical<nn::logicalAnd>},
      {"keras.ops.LogicalNot", logicalNot},
      {"keras.ops.LogicalOr", logical<nn::logicalOr>},
      {"keras.ops.LogicalXor", logical<logicalXor>},
      {"keras.ops.Maximum", closed<nn::maximum>},
      {"keras.ops.Minimum", closed<nn::minimum>},
      {"keras.ops.Mod", binary<mod>},
      {"keras.ops.Multiply", closed<nn::operator*>},
      {"keras.ops.NanToNum", nanToNum},
      {"keras.ops.Negative", unary<negative, Kind::Integer>},
      {"keras.ops.NotEqual", binary<nn::notEqual>},
      {"keras.ops.OnesLike", onesLike},
      {"keras.ops.Power", binary<power>},
      {"keras.ops.Reciprocal", unary<reciprocal>},
      {"keras.ops.Round", round},
      {"keras.ops.Rsqrt", unary<nn::rsqrt>},
      {"keras.ops.Sign", unary<sign, Kind::Integer>},
      {"keras.ops.Sin", unary<nn::sin>},
      {"keras.ops.Sinh", unary<sinh>},
      {"keras.ops.Sqrt", unary<nn::sqrt>},
      {"keras.ops.Square", unary<nn::square, Kind::Integer>},
      {"keras.ops.StopGradient", unary<stopGradient, Kind::Bool>},
      {"keras.ops.Subtract", binary<nn::operator- >},
      {"keras.ops.Tan", unary<tan>},
      {"keras.ops.Tanh", unary<nn::tanh>},
      {"keras.ops.TrueDivide", binary<nn::operator/, Kind::Float>},
      {"keras.ops.Trunc", unary<trunc>},
      {"keras.ops.Where", where},
      {"keras.ops.ZerosLike", zerosLike},
  };
}

} // namespace mlc::frontend
