#pragma once

#include "runtime/abi/model.h"
#include "runtime/data/bytes.h"
#include "runtime/data/element_type.h"

#include <bit>
#include <functional>
#include <string>

namespace mlc::data {

inline constexpr int kMaxRank = 32;

/// Numbers in their stored type, in C order and this machine's byte order.
struct Array {
  std::string origin; ///< For messages: "labels.npy" or "data.npz: array 'y'".
  ElementType type = ElementType::F32;
  abi::Shape shape;
  Bytes elements;
  /// Says where a flat index came from, such as "a.csv, line 7, column 'age'". May be empty.
  std::function<std::string(int64_t index)> locate;

  int64_t rows() const { return shape.front(); }
  abi::Shape rowShape() const { return {shape.begin() + 1, shape.end()}; }
  /// The element at a flat index. For messages; loops use `dispatch`.
  double at(int64_t index) const;
};

/// What a file's header says of the array that follows it.
struct ArrayHeader {
  ElementType type = ElementType::F32;
  abi::Shape shape;
  std::endian byteOrder = std::endian::native;
  bool fortranOrder = false;
  int64_t headerBytes = 0;

  /// The size of the whole file. Refuses a shape that no file could hold.
  int64_t fileBytes(const std::string &origin) const;
};

/// The array in `file`. Shares its bytes, unless they have to be reordered.
Array makeArray(const ArrayHeader &header, const Bytes &file, const std::string &origin);

/// The rows of all of `parts`, one after another.
Array joinArrays(const std::vector<Array> &parts, const std::string &origin);

} // namespace mlc::data
