// The calls that each back end's attention routines are held against plain loops on.
#pragma once

#include "runtime/abi/library_call.h"
#include "test/unit/testing/plain_attention.h"

#include <gtest/gtest.h>

#include <cstring>
#include <functional>
#include <random>
#include <span>

namespace mlc::test {

struct AttentionCase {
  const char *name;
  abi::Attention call;
  std::vector<int64_t> headsOfInputs;
  abi::Shape mask;         ///< Empty, or its rows, heads and queries.
  int64_t invalidRows = 0; ///< They hold NaN.
};

// NOLINTNEXTLINE(readability-identifier-naming)
inline void PrintTo(const AttentionCase &test, std::ostream *stream) { *stream << test.name; }

inline std::vector<AttentionCase> attentionCases() {
  // clang-format off
  return {
      {"transformer", {.queries = 128, .keys = 128, .heads = 4, .keyHeads = 4, .depth = 32,
                       .valueDepth = 32, .scale = 0.18F}, {12}},
      {"one_of_each", {}, {1, 1, 1}},
      {"odd_sizes", {.rows = 2, .queries = 70, .keys = 131, .depth = 5, .valueDepth = 19}, {1, 1, 1}},
      {"groups", {.rows = 2, .queries = 17, .keys = 9, .heads = 6, .keyHeads = 2, .depth = 8,
                  .valueDepth = 8}, {6, 4}},
      {"causal", {.queries = 150, .keys = 150, .depth = 12, .valueDepth = 3, .causal = true}, {2, 1}},
      {"causal_few_queries", {.queries = 66, .keys = 140, .heads = 2, .depth = 4, .valueDepth = 4,
                              .causal = true}, {2, 2}},
      {"causal_few_keys", {.queries = 140, .keys = 65, .depth = 7, .causal = true}, {1, 1, 1}},
      {"masked_keys", {.rows = 3, .queries = 10, .keys = 100, .heads = 2, .keyHeads = 2, .depth = 16,
                       .valueDepth = 16}, {2, 4}, {3, 1, 1}},
      {"causal_and_masked", {.queries = 75, .keys = 75, .heads = 2, .depth = 9, .valueDepth = 9,
                             .causal = true}, {4}, {1, 2, 75}},
      {"additive", {.rows = 2, .queries = 33, .keys = 67, .depth = 6, .valueDepth = 10,
                    .causal = true, .additive = true}, {1, 1, 1}, {2, 1, 33}},
      {"dropout", {.rows = 2, .queries = 67, .keys = 69, .heads = 2, .depth = 8, .valueDepth = 8,
                   .drops = true, .gain = 1.5F}, {2, 2}, {1, 1, 67}},
      {"short_batch", {.rows = 4, .queries = 20, .keys = 20, .heads = 2, .depth = 8,
                       .valueDepth = 8}, {4}, {4, 2, 20}, 3},
      {"large_scores", {.queries = 30, .keys = 200, .depth = 4, .valueDepth = 4, .scale = 50}, {1, 2}},
      {"depth_64", {.queries = 65, .keys = 80, .heads = 2, .depth = 64, .valueDepth = 33,
                    .scale = 0.3F}, {2, 1, 1}},
      {"depth_128", {.queries = 70, .keys = 66, .depth = 31, .valueDepth = 128, .causal = true,
                     .scale = 0.3F}, {1, 1, 1}},
      {"depth_100", {.queries = 20, .keys = 70, .depth = 100, .valueDepth = 24, .scale = 0.2F},
       {1, 1, 1}},
  };
  // clang-format on
}

/// Holds both routines against the plain loops.
class AttentionCheck {
public:
  using Buffers = std::vector<std::vector<std::byte>>;
  /// Returns the results, which start out as the last argument.
  using Run = std::function<Buffers(const abi::LibraryCall &, const Buffers &, const Buffers &)>;

  /// The operands are exact in `factorType`.
  explicit AttentionCheck(const AttentionCase &test, abi::DType factorType = abi::DType::F32)
      : factorType(factorType) {
    abi::Attention &call = plain.call = test.call;
    placeParts(call, test.headsOfInputs);
    plain.validRows = call.rows - test.invalidRows;
    for (int64_t input = 0; input < call.inputs; ++input)
      plain.inputs.push_back(draw(input == call.query.input ? call.queries * call.query.stride
                                  : input == call.key.input ? call.keys * call.key.stride
                                                            : call.keys * call.value.stride));
    outputGrad = draw(call.queries * call.heads * call.valueDepth);
    if (!test.mask.empty()) {
      placeMask(call, test.mask[0], test.mask[1], test.mask[2]);
      plain.mask = drawFlags(abi::elementCount(test.mask));
    }
    if (call.drops)
      plain.kept = drawFlags(call.rows * call.heads * call.queries);
  }

  /// Returns the results of both.
  Buffers expectRight(const Run &run) const {
    Buffers operands;
    for (const Numbers &input : plain.inputs)
      operands.push_back(bytesOf<float>(input));
    operands.push_back(bytesOf<int32_t>({static_cast<double>(plain.validRows)}));
    for (const Numbers *flags : {&plain.mask, &plain.kept})
      if (!flags->empty())
        operands.push_back(bytesOf<uint8_t>(*flags));
    Buffers results = check(run, abi::LibraryCall::Kind::Attention, operands, plain.forward());
    operands.insert(operands.end(), {results[0], results[1], bytesOf<float>(outputGrad)});
    for (auto &gradient :
         check(run, abi::LibraryCall::Kind::AttentionGrad, operands, plain.gradients(outputGrad)))
      results.push_back(gradient);
    return results;
  }

private:
  using Numbers = std::vector<double>;

  Numbers draw(int64_t perRow) {
    Numbers numbers(plain.call.rows * perRow, NAN);
    std::generate_n(numbers.begin(), plain.validRows * perRow, [&] {
      float number = std::uniform_real_distribution<float>(-1, 1)(random);
      return factorType == abi::DType::BF16 ? std::round(number * 128) / 128 : number;
    });
    return numbers;
  }

  /// Every third query has none of its keys.
  Numbers drawFlags(int64_t queries) {
    Numbers flags;
    for (int64_t index = 0; index < queries * plain.call.keys; ++index)
      flags.push_back(index / plain.call.keys % 3 != 2 && random() % 3 != 0);
    return flags;
  }

  template <typename Element>
  static std::vector<std::byte> bytesOf(const Numbers &numbers) {
    std::vector<Element> elements(numbers.begin(), numbers.end());
    auto bytes = std::as_bytes(std::span(elements));
    return {bytes.begin(), bytes.end()};
  }

  Buffers check(const Run &run, abi::LibraryCall::Kind kind, const Buffers &operands,
                const std::vector<Numbers> &expected) const {
    Buffers results;
    for (const Numbers &numbers : expected)
      results.push_back(bytesOf<float>(Numbers(numbers.size(), NAN)));
    results =
        run({.kind = kind, .attention = plain.call, .factorType = factorType}, operands, results);
    // The rounding of a score grows with it, and a gradient has the scale as a factor too.
    double tolerance = 4e-6 * std::max(1.0F, plain.call.scale * plain.call.scale / 10);
    bool rounds = factorType == abi::DType::BF16;
    // With bfloat16, only the gradient need understand the statistics.
    size_t checked = rounds && kind == abi::LibraryCall::Kind::Attention ? 1 : expected.size();
    for (size_t result = 0; result < checked; ++result) {
      auto [least, most] = std::ranges::minmax(expected[result]);
      double rounding = 0x1p-7 * std::max(-least, most) * std::max(1.0F, plain.call.scale / 10);
      for (size_t index = 0; index < expected[result].size(); ++index) {
        float actual = 0;
        std::memcpy(&actual, &results[result][4 * index], 4);
        double wanted = expected[result][index];
        if (std::abs(actual - wanted) <= (rounds ? rounding : tolerance * (1 + std::abs(wanted))))
          continue;
        ADD_FAILURE() << "element " << index << " of "
                      << (kind == abi::LibraryCall::Kind::Attention ? "result " : "gradient ")
                      << result << " is " << actual << " and not " << wanted;
        break;
      }
    }
    return results;
  }

  abi::DType factorType;
  std::mt19937 random;
  PlainAttention<double> plain;
  Numbers outputGrad;
};

} // namespace mlc::test
