// Short vectors for the handwritten kernels, which keep them in registers only if all is inlined.
#pragma once

#define MLC_INLINE [[gnu::always_inline]] inline

namespace mlc::cuda {

template <int Lanes>
using Floats [[clang::ext_vector_type(Lanes)]] = float;
using Float4 = Floats<4>;

} // namespace mlc::cuda
