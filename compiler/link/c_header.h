#pragma once

#include "runtime/abi/model.h"

#include <string_view>

namespace mlc {

/// Every header starts with this line, which tells it from one that a user wrote.
inline constexpr std::string_view kHeaderMark = "/* Written by mlc compile --emit library. */";

/// The start of a library's C names, made from any `name`: "my_net" for "my-net".
std::string toIdentifier(std::string_view name);

inline std::string imageFunctionOf(const std::string &identifier) { return identifier + "_image"; }

/// Describes `model` and declares its image. A copy of the API follows, so it needs no other file.
std::string writeHeader(const abi::Model &model, const std::string &identifier);

} // namespace mlc
