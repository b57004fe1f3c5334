#pragma once

#include "compiler/frontend/import/layer_call.h"

namespace mlc::frontend {

/// Applies the function, or the activation layer without weights, that is the class of `settings`.
LayerValue applyActivation(Settings &settings, const LayerValue &x);
/// Applies the setting `key` of `owner`: a function's name, or an activation layer.
LayerValue activate(Settings &owner, const LayerValue &x, llvm::StringRef fallback = "linear",
                    llvm::StringRef key = "activation");
/// The same for a layer's own activation, which may also be a layer with weights.
LayerValue activate(LayerCall &call, const LayerValue &x);

/// What a masked logit becomes, so that a softmax gives it nothing.
inline constexpr double kMaskedLogit = -1e9;
/// Two terms whose sum is log(1 + exp(x)): max(x, 0), and a remainder of at most log 2.
std::pair<Tensor, Tensor> softplusTerms(Tensor x);
/// log(exp(a) + exp(b)), without overflow.
Tensor logAddExp(nn::Operand a, nn::Operand b);

/// 0 within `threshold` of 0. Beyond it, the soft one is moved towards 0 by as much.
Tensor hardShrink(Tensor x, double threshold);
Tensor softShrink(Tensor x, double threshold);
inline constexpr double kShrinkThreshold = 0.5;

} // namespace mlc::frontend
