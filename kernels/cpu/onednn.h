#pragma once

#include "runtime/device/library.h"

/// `abi::kOneDnnLibrarySymbol`. The caller owns the result.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" mlc::abi::Library *mlc_create_onednn_library(void *queue);
