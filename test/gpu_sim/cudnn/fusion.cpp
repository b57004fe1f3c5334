#include "test/gpu_sim/cudnn/fusion.h"

#include <algorithm>
#include <cmath>

namespace mlc::sim::cudnn {
namespace {

using Axes = std::span<const Axis>;

struct Value {
  const Array &array;
  std::vector<float> elements; ///< Packed.
};

/// For each element of `axes`, in their order, the sum over the axes of `term(axis, index)`.
std::vector<int64_t> sumOverAxes(Axes axes, auto term) {
  std::vector<int64_t> sums = {0};
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    std::vector<int64_t> deeper;
    deeper.reserve(sums.size() * axes[axis].size);
    for (int64_t outer : sums)
      for (int64_t index = 0; index < axes[axis].size; ++index)
        deeper.push_back(outer + term(axis, index));
    sums = std::move(deeper);
  }
  return sums;
}

/// For each element of `whole`, its place in the packed `part`. Along an axis where that is
/// shorter, equal groups of neighbours share a place.
std::vector<int64_t> placesIn(Axes part, Axes whole) {
  std::vector<int64_t> strides(part.size(), 1);
  for (size_t axis = part.size(); axis-- > 1;)
    strides[axis - 1] = strides[axis] * part[axis].size;
  return sumOverAxes(whole, [&](size_t axis, int64_t index) {
    return index / (whole[axis].size / part[axis].size) * strides[axis];
  });
}

std::vector<float> multiply(const Value &a, const Value &b, const Array &result) {
  auto batchOf = [](const Array &array) { return Axes(array.axes).first(array.axes.size() - 2); };
  const int64_t m = result.axes.end()[-2].size, n = result.axes.back().size;
  const int64_t k = a.array.axes.back().size;
  // Tensor cores take both factors in the narrower of their types.
  const Element factor = a.array.element == Element::F32 ? b.array.element : a.array.element;
  std::vector<float> right = b.elements, sums(result.size());
  for (float &element : right)
    element = roundTo(factor, element);
  const auto inA = placesIn(batchOf(a.array), batchOf(result));
  const auto inB = placesIn(batchOf(b.array), batchOf(result));
  for (int64_t matrix = 0; matrix < std::ssize(inA); ++matrix)
    for (int64_t i = 0; i < m; ++i)
      for (int64_t l = 0; l < k; ++l) {
        const float left = roundTo(factor, a.elements[(inA[matrix] * m + i) * k + l]);
        for (int64_t j = 0; j < n; ++j)
          sums[(matrix * m + i) * n + j] += left * right[(inB[matrix] * k + l) * n + j];
      }
  return sums;
}

std::vector<float> applyPointwise(const Fusion::Step &step, std::span<const Value *> operands,
                                  const Array &result) {
  std::vector<float> arguments[3];
  for (size_t i = 0; i < operands.size(); ++i)
    for (int64_t place : placesIn(operands[i]->array.axes, result.axes))
      arguments[i].push_back(operands[i]->elements[place]);
  auto &[x, b, t] = arguments;
  b.resize(x.size());
  t.resize(x.size());
  for (size_t i = 0; i < x.size(); ++i)
    x[i] = step.function(x[i], b[i], t[i]);
  return x;
}

std::vector<float> reduce(const Fusion::Step &step, const Value &x, const Array &result) {
  std::vector<float> totals(result.size(), step.identity);
  for (size_t i = 0; int64_t place : placesIn(result.axes, x.array.axes))
    totals[place] = step.function(totals[place], x.elements[i++], 0);
  return totals;
}

/// The result is another view of the memory that `x` has, or would have.
std::vector<float> reshape(const Value &x, const Array &result) {
  auto offsetsOf = [](const Array &array) {
    return sumOverAxes(array.axes,
                       [&](size_t axis, int64_t index) { return index * array.axes[axis].stride; });
  };
  const std::vector<int64_t> written = offsetsOf(x.array), read = offsetsOf(result);
  std::vector<float> memory(std::max(written.back(), read.back()) + 1, NAN), elements;
  for (size_t i = 0; i < written.size(); ++i)
    memory[written[i]] = x.elements[i];
  for (int64_t offset : read)
    elements.push_back(memory[offset]);
  return elements;
}

std::vector<float> evaluate(const Fusion::Step &step, std::span<const Value *> operands,
                            const Array &result) {
  using enum Fusion::Step::Kind;
  switch (step.kind) {
  case Matmul: return multiply(*operands[0], *operands[1], result);
  case Pointwise: return applyPointwise(step, operands, result);
  case Reduction: return reduce(step, *operands[0], result);
  case Reshape: return reshape(*operands[0], result);
  case Index: break;
  }
  const std::vector<int64_t> indices = sumOverAxes(
      result.axes, [&](int64_t axis, int64_t index) { return axis == step.axis ? index : 0; });
  return {indices.begin(), indices.end()};
}

} // namespace

bool Fusion::writes(int64_t uid) const { return std::ranges::count(steps, uid, &Step::result); }

void Fusion::run(Memory &memory) const {
  std::map<int64_t, Value> values;
  for (const auto &[uid, tensor] : tensors)
    if (!writes(uid))
      values.emplace(uid, Value{tensor.array, tensor.kind == Tensor::Kind::ByValue
                                                  ? std::vector{scalars.at(uid)}
                                                  : tensor.array.load(memory)});
  for (const Step &step : steps) {
    std::vector<const Value *> operands;
    for (int64_t uid : step.operands)
      operands.push_back(&values.at(uid));
    const Tensor &result = tensors.at(step.result);
    std::vector<float> elements = evaluate(step, operands, result.array);
    for (float &element : elements)
      element = roundTo(result.array.element, element);
    if (result.kind == Tensor::Kind::Stored)
      result.array.store(memory, elements);
    values.emplace(step.result, Value{result.array, std::move(elements)});
  }
}

} // namespace mlc::sim::cudnn
