// TensorFlow's tensor bundle: named tensors in data shards, and an index that says where each is.
#pragma once

#include "runtime/abi/model.h"
#include "runtime/data/bytes.h"
#include "runtime/weights/tensorflow/layout.h"

#include <span>

namespace mlc::weights::tensorflow {

/// A box within a tensor, and where its elements are. A partitioned variable has several.
struct Piece {
  abi::Shape start, shape;
  std::string shard; ///< The file, for messages.
  data::Bytes bytes;
  uint32_t checksum = 0;
};

/// Its methods throw `InputError` if the data is damaged.
struct BundledTensor {
  std::string key;
  std::string index; ///< The file, for messages.
  DataType type;
  abi::Shape shape;
  std::vector<Piece> pieces;

  /// `elements` has just the tensor's size.
  void read(std::span<std::byte> elements) const;
  /// The value of a string scalar.
  std::string_view text() const;
  /// The value of an int32 or int64 scalar, or nothing for any other tensor.
  std::optional<int64_t> integer() const;
};

using Bundle = std::map<std::string, BundledTensor>;

/// Checks the index, and maps the shards. Throws `InputError` if they do not go together.
Bundle openBundle(const std::filesystem::path &prefix);

struct TensorToWrite {
  DataType type;
  abi::Shape shape;
  std::string_view bytes; ///< For a string, which must be a scalar, its text.
};

/// Writes one shard and its index. Whenever it fails or is killed, `prefix` holds a whole bundle if
/// it did before: either that one or the new one.
void writeBundle(const std::filesystem::path &prefix,
                 const std::map<std::string, TensorToWrite> &tensors);

} // namespace mlc::weights::tensorflow
