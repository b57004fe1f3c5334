// What a table may not exceed. docs/limits.md states them.
#pragma once

#include <cstddef>

namespace mlc::data {

inline constexpr size_t kMaxColumns = 1 << 18;
inline constexpr size_t kMaxRowBytes = 16 << 20;
inline constexpr size_t kMaxNameBytes = 1024;     ///< Of a column, a category or a class.
inline constexpr size_t kMaxCategories = 1 << 16; ///< In one column. Also of classes.

} // namespace mlc::data
