// What an attention routine computes, in plain loops that store all of a query's weights.
#pragma once

#include "runtime/abi/attention.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace mlc::test {

template <typename Number>
struct PlainAttention {
  using Numbers = std::vector<Number>;

  /// The output and the statistics.
  std::vector<Numbers> forward() const {
    int64_t count = call.rows * call.heads * call.queries;
    Numbers output(count * call.valueDepth), statistics(count * 2);
    forEachQuery([&](const Query &query) {
      statistics[2 * query.index] = query.largest;
      statistics[2 * query.index + 1] = query.share;
      for (int64_t key = 0; key < call.keys; ++key)
        for (int64_t at = 0; at < call.valueDepth; ++at)
          output[query.outputAt + at] += query.weights[key] * query.gains[key] *
                                         inputs[call.value.input][query.valueAt(key) + at];
    });
    return {output, statistics};
  }

  /// One for each input.
  std::vector<Numbers> gradients(const Numbers &outputGrad) const {
    std::vector<Numbers> results;
    for (const Numbers &input : inputs)
      results.emplace_back(input.size());
    forEachQuery([&](const Query &query) {
      Numbers weightGrads(call.keys);
      Number mean = 0;
      for (int64_t key = 0; key < call.keys; ++key) {
        for (int64_t at = 0; at < call.valueDepth; ++at) {
          Number dy = outputGrad[query.outputAt + at] * query.gains[key];
          weightGrads[key] += dy * inputs[call.value.input][query.valueAt(key) + at];
          results[call.value.input][query.valueAt(key) + at] += dy * query.weights[key];
        }
        mean += weightGrads[key] * query.weights[key];
      }
      for (int64_t key = 0; key < call.keys; ++key) {
        if (query.isMasked[key] && !call.additive)
          continue;
        Number slope = query.weights[key] * (weightGrads[key] - mean) * call.scale;
        for (int64_t at = 0; at < call.depth; ++at) {
          int64_t inQuery = query.queryAt + at, inKey = query.keyAt(key) + at;
          results[call.query.input][inQuery] += slope * inputs[call.key.input][inKey];
          results[call.key.input][inKey] += slope * inputs[call.query.input][inQuery];
        }
      }
    });
    return results;
  }

  abi::Attention call;
  std::vector<Numbers> inputs;
  Numbers mask, kept; ///< Of 0 and 1, if the call has them.
  int64_t validRows = 0;

private:
  struct Query {
    Query(const abi::Attention &call, int64_t row, int64_t head, int64_t step)
        : call(call), row(row), keyHead(head / (call.heads / call.keyHeads)),
          index((row * call.heads + head) * call.queries + step),
          queryAt(call.query.offset + (row * call.queries + step) * call.query.stride +
                  head * call.depth),
          outputAt(((row * call.queries + step) * call.heads + head) * call.valueDepth) {}

    int64_t keyAt(int64_t key) const { return find(call.key, key, call.depth); }
    int64_t valueAt(int64_t key) const { return find(call.value, key, call.valueDepth); }
    int64_t find(const abi::Attention::Part &part, int64_t key, int64_t depth) const {
      return part.offset + (row * call.keys + key) * part.stride + keyHead * depth;
    }

    const abi::Attention &call;
    int64_t row, keyHead, index, queryAt, outputAt;
    Numbers weights, gains;
    std::vector<bool> isMasked;
    Number largest = 0, share = 0;
  };

  Query weigh(int64_t row, int64_t head, int64_t step) const {
    Query query(call, row, head, step);
    int64_t maskAt =
        row * call.maskRowStride + head * call.maskHeadStride + step * call.maskQueryStride;
    for (int64_t key = 0; key < call.keys; ++key) {
      Number score = 0;
      for (int64_t at = 0; at < call.depth; ++at)
        score += inputs[call.query.input][query.queryAt + at] * call.scale *
                 inputs[call.key.input][query.keyAt(key) + at];
      bool isMasked = (call.masks && mask[maskAt + key] == 0) || (call.causal && key > step);
      // What is left of a score beside -1e9 is a matter of float32.
      if (isMasked)
        score = static_cast<float>((call.additive ? score : 0) - 1e9);
      query.isMasked.push_back(isMasked);
      query.weights.push_back(score);
      query.gains.push_back(call.drops ? kept[query.index * call.keys + key] * call.gain : 1);
    }
    query.largest = std::ranges::max(query.weights);
    Number total = 0;
    for (Number &weight : query.weights)
      total += weight = std::exp(weight - query.largest);
    query.share = 1 / total;
    for (Number &weight : query.weights)
      weight *= query.share;
    return query;
  }

  void forEachQuery(const auto &visit) const {
    for (int64_t row = 0; row < std::min(call.rows, validRows); ++row)
      for (int64_t head = 0; head < call.heads; ++head)
        for (int64_t step = 0; step < call.queries; ++step)
          visit(weigh(row, head, step));
  }
};

/// Sets the call's `inputs` and parts, for inputs that hold that many heads each.
inline void placeParts(abi::Attention &call, const std::vector<int64_t> &headsOfInputs) {
  call.inputs = std::ssize(headsOfInputs);
  int64_t input = 0, firstHead = 0;
  for (abi::Attention::Part *part : {&call.query, &call.key, &call.value}) {
    int64_t depth = part == &call.value ? call.valueDepth : call.depth;
    *part = {input, firstHead * depth, headsOfInputs[input] * depth};
    firstHead += part == &call.query ? call.heads : call.keyHeads;
    if (firstHead == headsOfInputs[input]) {
      ++input;
      firstHead = 0;
    }
  }
}

/// Gives the call a mask of [rows, heads, queries, keys], where a length of 1 serves for all.
inline void placeMask(abi::Attention &call, int64_t rows, int64_t heads, int64_t queries) {
  call.masks = true;
  call.maskQueryStride = queries > 1 ? call.keys : 0;
  call.maskHeadStride = heads > 1 ? queries * call.keys : 0;
  call.maskRowStride = rows > 1 ? heads * queries * call.keys : 0;
}

} // namespace mlc::test
