// What every function of the C API does at the boundary between C and C++.
#pragma once

#include "runtime/api/mlc.h"
#include "runtime/support/error.h"
#include "runtime/support/note.h"

#include <cstring>
#include <format>
#include <optional>
#include <string>
#include <vector>

namespace mlc::api {

/// Keeps the message of the exception in flight, and returns its status.
mlc_status currentFailure() noexcept;

template <typename Body>
mlc_status guarded(Body body) noexcept {
  try {
    body();
    return MLC_OK;
  } catch (...) {
    return currentFailure();
  }
}

template <typename T>
T *required(T *pointer, const char *name) {
  if (!pointer)
    throw InputError(std::string(name) + " must not be NULL");
  return pointer;
}

std::vector<std::string> copyTexts(mlc_texts texts, const char *name);

/// OpenMP would end the process if it could not start a thread, so the count has a bound.
int checkedThreads(int32_t threads);

/// For any struct that has `on_note` and its `context`.
template <typename Options>
NoteSink notesTo(const Options &options) {
  return [onNote = options.on_note, context = options.context](const std::string &text) {
    if (onNote)
      onNote(context, text.c_str());
  };
}

/// For any struct that has `timeout_seconds`. Nothing stands for the default.
template <typename Options>
std::optional<double> timeoutOf(const Options &options) {
  if (!(options.timeout_seconds >= 0))
    throw InputError(
        std::format("the timeout must be 0 or more, but is {}", options.timeout_seconds));
  return options.timeout_seconds > 0 ? std::optional(options.timeout_seconds) : std::nullopt;
}

/// The caller's struct, with defaults for the fields that its version of the header lacks.
template <typename Options>
Options withDefaults(const Options *given, Options defaults) {
  if (!given)
    return defaults;
  if (given->struct_size <= sizeof given->struct_size || given->struct_size % alignof(Options) != 0)
    throw InputError("struct_size is not set; start from the struct's _INIT macro");
  if (given->struct_size > sizeof defaults)
    throw InputError("a struct comes from a newer mlc.h than this library's");
  std::memcpy(&defaults, given, given->struct_size);
  return defaults;
}

} // namespace mlc::api
