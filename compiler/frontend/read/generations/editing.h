// Edits of JSON that may have any shape: where a value is not of the expected type, they do
// nothing.
#pragma once

#include "compiler/frontend/read/json.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"

namespace mlc::frontend {

struct Renaming {
  llvm::StringRef from, to;
};
using Names = llvm::ArrayRef<llvm::StringRef>;

std::string classOf(const Json &object);
/// A layer's name, which a graph has beside its settings.
std::string nameOf(const Json &layer);
bool isOneOf(llvm::StringRef name, Names names);
/// `name` itself if `table` lacks it.
std::string renamed(llvm::StringRef name, llvm::ArrayRef<Renaming> table);
/// Keras 3 allows no slash in a name.
std::string withoutSlashes(llvm::StringRef name);

/// Null if there is no such key.
Json *findKey(Json &object, std::string_view key);
/// Removes the key, and returns its value or null.
Json takeKey(Json &object, std::string_view key);
void eraseKeys(Json &object, Names keys);
/// Erases the key if it has that value.
void eraseDefault(Json &object, std::string_view key, const Json &value);
void renameKeys(Json &object, llvm::ArrayRef<Renaming> table);

/// False if its module, or the package before its class, says that it is the user's.
bool isKerasOwn(const Json &object);
/// Tells Keras 3 where to find the class, and drops what only served an older loader.
void setModule(Json &object, llvm::StringRef module);

/// A model's list of layers, which once was the whole of a Sequential's `config`.
const Json &layersOf(const Json &model);
bool isModel(const Json &layer);

} // namespace mlc::frontend
