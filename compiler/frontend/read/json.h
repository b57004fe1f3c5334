// JSON as Python writes it, and objects as Keras serializes them.
#pragma once

#include "compiler/frontend/read/description.h"
#include "compiler/frontend/read/errors.h"
#include "runtime/support/spec.h"

#include <nlohmann/json.hpp>

namespace mlc::frontend {

/// Accepts a byte-order mark. NaN, Infinity and -Infinity become strings of those names.
Json parseJson(std::string_view text, llvm::StringRef source);

/// Keras's wrappers for tuples, arrays and dtype policies give way to what they hold.
Json unwrapped(Json value);

/// Null if `value` is no object or lacks the key.
const Json &member(const Json &value, std::string_view key);
/// Empty unless `value` is a string.
llvm::StringRef textOf(const Json &value);

/// The settings in which a layer holds another layer or a cell, and those in which it holds a list.
inline constexpr const char *kWrappedLayerKeys[] = {"layer", "backward_layer", "cell"};
inline constexpr const char *kLayerListKeys[] = {"layers", "cells"};

/// A `class_name` with its `config`.
Json kerasObject(llvm::StringRef className, Json config);
/// Reads a bare name or a `class_name` with its `config`; nothing if `value` is neither.
std::optional<Object> toObject(const Json &value, const std::string &source);

} // namespace mlc::frontend
