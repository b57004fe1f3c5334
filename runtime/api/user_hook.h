// Hooks that users write in C, against mlc_hook.h.
#pragma once

#include "runtime/api/mlc_hook.h"
#include "runtime/training/hook.h"

namespace mlc::api {

inline constexpr const char *kUnnamedHook = "unnamed";

/// Each throws `InputError` unless this version of mlc can run the hook.
std::unique_ptr<Hook> adoptHook(const mlc_hook &hook, const abi::Model &model);
std::unique_ptr<Hook> loadHook(const std::string &file, const abi::Model &model);

} // namespace mlc::api
