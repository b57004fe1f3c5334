// Decides whether, and how, an array can feed a part of the model.
#include "runtime/data/column.h"

#include "runtime/support/error.h"
#include "runtime/support/text.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>
#include <optional>
#include <utility>

namespace mlc::data {
namespace {

using abi::Shape;
using Conversion = Column::Conversion;

//===--- Shapes -------------------------------------------------------------------------------===//

Shape withoutUnitAxes(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

/// Whether the array's rows can be read as `wanted` with no doubt about the order of their axes.
bool fits(const Array &array, const Shape &wanted) {
  Shape have = withoutUnitAxes(array.rowShape()), want = withoutUnitAxes(wanted);
  bool eitherIsFlat = have.size() == 1 || want.size() == 1;
  return have == want || (eitherIsFlat && abi::elementCount(have) == abi::elementCount(want));
}

[[noreturn]] void refuseShape(const Array &array, std::string_view expectation) {
  throw InputError(std::format("{} has rows of shape {}, but {}", array.origin,
                               formatShape(array.rowShape()), expectation));
}

//===--- Values -------------------------------------------------------------------------------===//

/// The flat index of the first element for which `isGood` is false. It sees them all, in order.
template <typename Predicate>
std::optional<int64_t> findBad(const Array &array, Predicate isGood) {
  return dispatch(array.type, [&]<typename T>(T) -> std::optional<int64_t> {
    const char *elements = array.elements.data();
    for (int64_t i = 0, count = abi::elementCount(array.shape); i < count; ++i)
      if (!isGood(static_cast<double>(loadElement<T>(elements, i))))
        return i;
    return std::nullopt;
  });
}

std::string describeRow(const Array &array, int64_t index) {
  if (array.locate)
    return array.locate(index);
  return std::format("{}, row {}", array.origin, index / abi::elementCount(array.rowShape()));
}

/// "data.npz: array 'x', row 4: the value at [4, 2] is NaN"
std::string describeElement(const Array &array, int64_t index, std::string_view noun) {
  std::string position;
  for (int64_t axis = std::ssize(array.shape), rest = index; axis-- > 0; rest /= array.shape[axis])
    position.insert(0, std::format("{}{}", axis > 0 ? ", " : "", rest % array.shape[axis]));
  double value = array.at(index);
  bool isInRow = !array.locate && abi::elementCount(array.rowShape()) > 1;
  bool single = array.type == ElementType::F32 || array.type == ElementType::F16;
  return std::format("{}: the {}{} is {}", describeRow(array, index), noun,
                     isInRow ? " at [" + position + "]" : "",
                     std::isnan(value)       ? "NaN"
                     : single                ? std::format("{}", static_cast<float>(value))
                     : isInteger(array.type) ? std::format("{:.0f}", value)
                                             : std::format("{}", value));
}

/// It has no early exit, so that it is vectorized.
bool fitsInFloat(const Array &array) {
  return dispatch(array.type, [&]<typename T>(T) {
    const char *elements = array.elements.data();
    int misfits = 0;
    for (int64_t i = 0, count = abi::elementCount(array.shape); i < count; ++i) {
      auto value = static_cast<std::common_type_t<T, float>>(loadElement<T>(elements, i));
      misfits |= std::abs(value) <= std::numeric_limits<float>::max() ? 0 : 1;
    }
    return misfits == 0;
  });
}

void checkFinite(const Array &array) {
  if (isInteger(array.type) || fitsInFloat(array))
    return;
  auto isFloat = [](double value) { return std::abs(value) <= std::numeric_limits<float>::max(); };
  if (auto bad = findBad(array, isFloat))
    throw InputError(describeElement(array, *bad, "value") +
                     (std::isfinite(array.at(*bad)) ? ", which is too large for float32"
                                                    : "; replace it or remove the row"));
}

bool isWholeIn(double value, double low, double high) {
  return value >= low && value < high && value == static_cast<double>(static_cast<int64_t>(value));
}

/// Finds an element that is not a whole number in [low, high).
std::optional<int64_t> findNotWhole(const Array &array, double low, double high) {
  return findBad(array, [=](double value) { return isWholeIn(value, low, high); });
}

void checkOneHot(const Array &array, const abi::Output &output, int64_t classes) {
  int64_t seen = 0;
  double sum = 0;
  auto bad = findBad(array, [&](double value) {
    sum += value;
    if (value != 0 && value != 1)
      return false;
    if (++seen < classes)
      return true;
    seen = 0;
    return std::exchange(sum, 0) == 1;
  });
  if (bad)
    throw InputError(std::format("{}: the label is not one-hot, and the loss of output '{}' needs "
                                 "exactly one class",
                                 describeRow(array, *bad), output.name));
}

void checkProbabilities(const Array &array, const abi::Output &output) {
  if (auto bad = findBad(array, [](double value) { return value >= 0 && value <= 1; }))
    throw InputError(std::format("{}, but the loss of output '{}' takes labels from 0 to 1",
                                 describeElement(array, *bad, "label"), output.name));
}

} // namespace

void checkIds(const Array &array, const abi::Input &input) {
  if (auto bad = findNotWhole(array, 0, static_cast<double>(input.idLimit)))
    throw InputError(std::format(
        "{}, but layer '{}' has input_dim={}, so it takes whole numbers from 0 to {}",
        describeElement(array, *bad, "id"), input.idLayer, input.idLimit, input.idLimit - 1));
}

void checkClassNumbers(const Array &array, const abi::Output &output, int64_t classes) {
  auto bad = findBad(array, [&](double label) {
    return isWholeIn(label, 0, static_cast<double>(classes)) ||
           label == static_cast<double>(output.ignoredClass);
  });
  if (!bad)
    return;
  bool fromOne = !findNotWhole(array, 1, static_cast<double>(classes + 1));
  throw InputError(std::format("{}, but output '{}' has {} classes, numbered 0 to {}{}",
                               describeElement(array, *bad, "label"), output.name, classes,
                               classes - 1,
                               fromOne ? "; if the labels count from 1, subtract 1" : ""));
}

Column bindInput(Array array, const abi::Input &input) {
  if (!fits(array, input.rowShape)) {
    bool permuted = std::ranges::is_permutation(withoutUnitAxes(array.rowShape()),
                                                withoutUnitAxes(input.rowShape));
    refuseShape(array, std::format("input '{}' takes {}{}", input.name, formatShape(input.rowShape),
                                   permuted ? "; transpose the array's axes" : ""));
  }
  checkFinite(array);
  if (input.holdsIds()) {
    checkIds(array, input);
  } else if (input.dtype != abi::DType::F32) {
    int64_t bits = 8 * abi::byteSize(input.dtype);
    double limit = std::ldexp(1, static_cast<int>(bits) - 1);
    if (auto bad = findNotWhole(array, -limit, limit))
      throw InputError(std::format("{}, but input '{}' takes {}-bit integers",
                                   describeElement(array, *bad, "value"), input.name, bits));
  }
  return {std::move(array), input.dtype};
}

Column bindTarget(Array array, const abi::Output &output) {
  using enum abi::TargetKind;
  abi::TargetKind kind = output.targetKind;
  abi::DType dtype = kind == ClassIds ? abi::DType::I32 : abi::DType::F32;
  checkFinite(array);

  if (kind != ClassIds && fits(array, output.targetRowShape)) {
    if (kind == Probabilities)
      checkProbabilities(array, output);
    return {std::move(array), dtype};
  }
  if (kind == Values || output.rowShape.empty())
    refuseShape(array, std::format("output '{}' takes targets of shape {}", output.name,
                                   formatShape(output.targetRowShape)));

  // A single probability chooses between two classes, and so is itself a class number.
  bool binary = kind == Probabilities && output.rowShape.back() == 1;
  bool wantsNumbers = kind == ClassIds || binary;
  int64_t classes = binary ? 2 : output.rowShape.back();
  Shape numbers(output.rowShape.begin(), output.rowShape.end() - 1), oneHot = numbers;
  oneHot.push_back(classes);

  if (fits(array, numbers)) {
    checkClassNumbers(array, output, classes);
    return {std::move(array), dtype, wantsNumbers ? Conversion::Cast : Conversion::ClassToOneHot,
            classes};
  }
  if (fits(array, oneHot)) {
    checkOneHot(array, output, classes);
    return {std::move(array), dtype, Conversion::OneHotToClass, classes};
  }
  refuseShape(array, std::format("output '{}' takes class numbers of shape {} or one-hot rows of "
                                 "shape {}",
                                 output.name, formatShape(numbers), formatShape(oneHot)));
}

Column bindSampleWeight(Array array, const abi::Output &output) {
  Shape have = withoutUnitAxes(array.rowShape()), losses = withoutUnitAxes(output.lossRowShape);
  bool leadingAxes = std::ranges::mismatch(have, losses).in1 == have.end();
  if (!leadingAxes && !fits(array, losses))
    refuseShape(array, std::format("output '{}' takes one weight for each row{}", output.name,
                                   losses.empty()
                                       ? ""
                                       : ", or rows of shape " + formatShape(output.lossRowShape)));
  checkFinite(array);
  int64_t repeats = abi::elementCount(losses) / abi::elementCount(have);
  return {std::move(array), abi::DType::F32, repeats == 1 ? Conversion::Cast : Conversion::Repeat,
          repeats};
}

} // namespace mlc::data
