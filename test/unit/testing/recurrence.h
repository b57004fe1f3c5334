// `nn.recur` and `nn.recur_grad` in plain loops, on their operands and results in order.
#pragma once

#include "runtime/abi/recurrence.h"

#include <cmath>
#include <vector>

namespace mlc::test {

template <typename Number>
class PlainRecurrence {
public:
  using Numbers = std::vector<Number>;
  using Arrays = std::vector<Numbers>;

  explicit PlainRecurrence(const abi::Recurrence &sizes)
      : isLstm(sizes.cell == abi::Recurrence::Cell::Lstm), reverse(sizes.reverse), rows(sizes.rows),
        steps(sizes.steps), units(sizes.units), width((isLstm ? 4 : 3) * units),
        memoryWidth(isLstm ? units : 2 * units) {}

  Arrays forward(const Arrays &operands) const {
    const Numbers &projected = operands[0], &kernel = operands[1], &mask = operands[3];
    Arrays results = {projected, Numbers(rows * steps * memoryWidth),
                      Numbers(rows * steps * units)};
    results.insert(results.end(), operands.begin() + 4, operands.end());
    forEachStep(reverse, [&](int64_t row, int64_t at) {
      Number *h = &results[3][row * units], *last = &results.back()[row * units];
      Numbers sums = operands[2];
      for (int64_t term = 0; term < units; ++term)
        for (int64_t column = 0; column < width; ++column)
          sums[column] += h[term] * kernel[term * width + column];
      for (int64_t unit = 0; unit < units; ++unit) {
        Number *x = &results[0][at * width + unit], *s = &sums[unit];
        Number *memory = &results[1][at * memoryWidth + unit];
        auto open = [&](int64_t gate) {
          return x[gate * units] = 1 / (1 + std::exp(-x[gate * units] - s[gate * units]));
        };
        Number first = open(0), second = open(1), next, nextLast;
        memory[0] = last[unit];
        if (isLstm) {
          x[2 * units] = std::tanh(x[2 * units] + s[2 * units]);
          nextLast = second * last[unit] + first * x[2 * units];
          next = open(3) * std::tanh(nextLast);
        } else {
          memory[units] = s[2 * units];
          x[2 * units] = std::tanh(x[2 * units] + second * s[2 * units]);
          next = nextLast = first * h[unit] + (1 - first) * x[2 * units];
        }
        if (mask[at] != 0) {
          h[unit] = next;
          last[unit] = nextLast;
        }
        results[2][at * units + unit] = h[unit];
      }
    });
    return results;
  }

  Arrays backward(const Arrays &operands) const {
    const Numbers &kernel = operands[1], &mask = operands[3];
    Arrays results = {Numbers(rows * steps * width), Numbers(rows * width)};
    results.insert(results.end(), operands.begin() + 5, operands.end());
    Numbers sumsGrad(rows * steps * width);
    forEachStep(!reverse, [&](int64_t row, int64_t at) {
      Number *dh = &results[2][row * units];
      for (int64_t unit = 0; unit < units; ++unit)
        dh[unit] += operands[4][at * units + unit];
      if (mask[at] == 0)
        return;
      for (int64_t unit = 0; unit < units; ++unit) {
        int64_t place = at * width + unit;
        const Number *gates = &operands[0][place], *memory = &operands[2][at * memoryWidth + unit];
        if (isLstm)
          undoLstm(gates, memory, dh[unit], results[3][row * units + unit], &results[0][place]);
        else
          undoGru(gates, memory, dh[unit], &results[0][place]);
        for (int64_t gate = 0; gate < width; gate += units)
          sumsGrad[place + gate] =
              results[0][place + gate] * (!isLstm && gate == 2 * units ? gates[units] : 1);
      }
      for (int64_t column = 0; column < width; ++column)
        results[1][row * width + column] += sumsGrad[at * width + column];
      for (int64_t unit = 0; unit < units; ++unit)
        for (int64_t column = 0; column < width; ++column)
          dh[unit] += sumsGrad[at * width + column] * kernel[unit * width + column];
    });
    if (!isLstm)
      results.push_back(sumsGrad);
    return results;
  }

private:
  void forEachStep(bool downwards, auto visit) const {
    for (int64_t row = 0; row < rows; ++row)
      for (int64_t step = 0; step < steps; ++step)
        visit(row, row * steps + (downwards ? steps - 1 - step : step));
  }

  void undoLstm(const Number *gates, const Number *memory, Number &dh, Number &dc,
                Number *dx) const {
    Number i = gates[0], f = gates[units], g = gates[2 * units], o = gates[3 * units];
    Number shown = std::tanh(f * memory[0] + i * g);
    dc += dh * o * (1 - shown * shown);
    dx[0] = dc * g * i * (1 - i);
    dx[units] = dc * memory[0] * f * (1 - f);
    dx[2 * units] = dc * i * (1 - g * g);
    dx[3 * units] = dh * shown * o * (1 - o);
    dh = 0;
    dc *= f;
  }

  void undoGru(const Number *gates, const Number *memory, Number &dh, Number *dx) const {
    Number z = gates[0], r = gates[units], n = gates[2 * units];
    dx[0] = dh * (memory[0] - n) * z * (1 - z);
    dx[2 * units] = dh * (1 - z) * (1 - n * n);
    dx[units] = dx[2 * units] * memory[units] * r * (1 - r);
    dh *= z;
  }

  bool isLstm, reverse;
  int64_t rows, steps, units, width, memoryWidth;
};

} // namespace mlc::test
