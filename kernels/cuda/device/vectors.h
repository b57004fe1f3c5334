// Short vectors for the handwritten kernels, which keep them in registers only if all is inlined.
#pragma once

#define MLC_INLINE [[gnu::always_inline]] inline

namespace mlc::cuda {

using Float4 [[clang::ext_vector_type(4)]] = float;

} // namespace mlc::cuda
