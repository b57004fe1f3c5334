#pragma once

#include "runtime/device/library.h"

/// `abi::kCpuLibrarySymbol`. The caller owns the result.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" mlc::abi::Library *mlc_create_cpu_library(void *queue);
