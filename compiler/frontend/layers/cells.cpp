#include "compiler/frontend/layers/cells.h"

#include "compiler/frontend/layers/activations.h"
#include "compiler/frontend/layers/sequences.h"
#include "compiler/frontend/layers/spatial.h"
#include "compiler/frontend/training/initializers.h"
#include "compiler/frontend/training/random.h"

namespace mlc::frontend {
namespace {

using Product = std::function<Tensor(Tensor x, Tensor kernel)>;
using Linear = std::function<Tensor(Tensor x)>;

Tensor applyActivation(LayerCall &call, Tensor x, llvm::StringRef key, llvm::StringRef fallback) {
  Tensor y =
      activate(call.settings, x, call.settings.isNone(key) ? "linear" : fallback, key).tensor;
  if (y.shape() != x.shape())
    call.settings.expected(key, "one that keeps the state's shape");
  return y;
}

Tensor squash(LayerCall &call, Tensor x) { return applyActivation(call, x, "activation", "tanh"); }
Tensor gate(LayerCall &call, Tensor x) {
  return applyActivation(call, x, "recurrent_activation", "sigmoid");
}

/// The product with `kernel`, after dropout at the rate that `key` names. Masks of `shape` are
/// drawn once and serve every time step. Each of `draws` equal parts of the kernel has its own.
Linear withDropout(LayerCall &call, llvm::StringRef key, nn::ShapeRef shape, Tensor kernel,
                   int64_t draws, const Product &product = nn::matmul) {
  double rate = call.settings.number(key, 0, kFraction);
  std::optional<int64_t> seed = call.settings.seed();
  if (!call.isTraining() || rate == 0)
    return [=](Tensor x) { return product(x, kernel); };

  Tensors parts = splitGates(kernel, draws), scales;
  for (int64_t draw = 0; draw < draws; ++draw) {
    Tensor noise = nn::uniform(call.randomKey(seed), shape);
    scales.push_back(dropOut(nn::fillLike(noise, 1), noise, rate));
  }
  return [=](Tensor x) {
    Tensors products;
    for (auto [part, scale] : llvm::zip_equal(parts, scales))
      products.push_back(product(x * scale, part));
    return nn::concat(products, -1);
  };
}

/// Keras gives each gate a mask of its own for the input only in what it calls implementation 1.
int64_t inputDraws(Settings &settings, int64_t gates) {
  bool isFirstImplementation = settings.number("implementation", 2) == 1;
  return isFirstImplementation || settings.number("recurrent_dropout", 0, kFraction) > 0 ? gates
                                                                                         : 1;
}

/// What all cells begin with.
struct Kernels {
  /// `window` is the size of a convolution's kernel.
  Kernels(const CellCall &cell, int64_t units, int64_t gates, nn::ShapeRef window = {})
      : inputShape(nn::ShapeRef(cell.sequence.shape()).drop_front()),
        stateShape{inputShape.front(), units} {
    auto kernel = [&](llvm::StringRef name, int64_t inputs, llvm::StringRef initializer,
                      llvm::StringRef prefix) {
      nn::Shape shape(window);
      shape.append({inputs, gates * units});
      return cell.call.weight({name, shape, initializer, prefix, true, cell.sublayer});
    };
    input = kernel("kernel", inputShape.back(), "GlorotUniform", "kernel");
    recurrent = kernel("recurrent_kernel", units, "Orthogonal", "recurrent");
    cell.call.checkSize({cell.sequence.dim(0), inputShape.front(), gates * units});
  }

  nn::Shape inputShape, stateShape; ///< Of one step. The latter only without a window.
  Tensor input, recurrent;
};

Tensor biasOf(const CellCall &cell, nn::Shape shape, Initializer initializer = {}) {
  return cell.call.weightIf("use_bias", {.name = "bias",
                                         .shape = std::move(shape),
                                         .defaultInitializer = "Zeros",
                                         .sublayer = cell.sublayer,
                                         .initializer = std::move(initializer)});
}

Tensor lstmBias(const CellCall &cell, int64_t units) {
  Settings &settings = cell.call.settings;
  if (!settings.flag("unit_forget_bias", true))
    return biasOf(cell, {4 * units});
  Settings given = settings.child("bias_initializer", "Zeros");
  Initializer before = makeInitializer(given, {units}), after = makeInitializer(given, {2 * units});
  return biasOf(cell, {4 * units}, [=](Tensor key) {
    Tensor first = before(nn::deriveKey(key, 0));
    return nn::concat({first, nn::fillLike(first, 1), after(nn::deriveKey(key, 1))}, 0);
  });
}

/// Whether the cell has none of the options that `nn.recur` lacks.
bool isPlain(LayerCall &call) {
  Settings &settings = call.settings;
  auto isDefault = [&](llvm::StringRef key, llvm::StringRef name) {
    return !settings.isNone(key) && !settings.holdsObject(key) &&
           settings.child(key, name).className() == name;
  };
  bool dropsStates = settings.number("recurrent_dropout", 0, kFraction) > 0 && call.isTraining();
  return !dropsStates && isDefault("activation", "tanh") &&
         isDefault("recurrent_activation", "sigmoid");
}

/// The product of the whole sequence with the input kernel, as [batch, time, gates * units].
Tensor projectRows(const CellCall &cell, const Kernels &kernels, int64_t gates) {
  nn::Shape noiseShape{kernels.inputShape.front(), 1, kernels.inputShape.back()};
  Linear project = withDropout(cell.call, "dropout", noiseShape, kernels.input,
                               inputDraws(cell.call.settings, gates));
  return project(nn::moveAxis(cell.sequence, 0, 1));
}

Cell plainCell(decltype(nn::lstm) *run, size_t stateCount, const Kernels &kernels, Tensor projected,
               Tensor bias) {
  auto runAll = [=, kernel = kernels.recurrent](const Tensors &states, Tensor mask, bool reverse) {
    return run({projected, kernel, bias, mask, states, reverse});
  };
  return {.stateCount = stateCount, .stateShape = kernels.stateShape, .runAll = runAll};
}

Cell lstmFrom(LayerCall &call, Tensor projected, const Linear &recurrent, nn::Shape stateShape) {
  auto step = [&call, recurrent](const Tensors &states, Tensor input) -> Tensors {
    Tensors sums = splitGates(input + recurrent(states[0]), 4);
    Tensor written = gate(call, sums[0]), kept = gate(call, sums[1]) * states[1];
    Tensor memory = kept + written * squash(call, sums[2]);
    Tensor shown = gate(call, sums[3]);
    return {shown * squash(call, memory), memory};
  };
  return {projected, step, 2, std::move(stateShape)};
}

} // namespace

Cell simpleCell(const CellCall &cell) {
  LayerCall &call = cell.call;
  int64_t units = call.settings.count("units");
  Kernels kernels(cell, units, 1);
  Tensor bias = biasOf(cell, {units});
  Linear project = withDropout(call, "dropout", kernels.inputShape, kernels.input, 1);
  Linear recur = withDropout(call, "recurrent_dropout", kernels.stateShape, kernels.recurrent, 1);
  auto step = [&call, recur](const Tensors &states, Tensor input) -> Tensors {
    return {squash(call, input + recur(states[0]))};
  };
  return {plusBias(project(cell.sequence), bias), step, 1, kernels.stateShape};
}

Cell lstmCell(const CellCall &cell) {
  LayerCall &call = cell.call;
  int64_t units = call.settings.count("units");
  Kernels kernels(cell, units, 4);
  Tensor bias = lstmBias(cell, units);
  if (isPlain(call))
    return plainCell(nn::lstm, 2, kernels, projectRows(cell, kernels, 4), bias);
  Linear project =
      withDropout(call, "dropout", kernels.inputShape, kernels.input, inputDraws(call.settings, 4));
  Linear recur = withDropout(call, "recurrent_dropout", kernels.stateShape, kernels.recurrent, 4);
  return lstmFrom(call, plusBias(project(cell.sequence), bias), recur, kernels.stateShape);
}

Cell gruCell(const CellCall &cell) {
  LayerCall &call = cell.call;
  int64_t units = call.settings.count("units");
  bool resetsAfter = call.settings.flag("reset_after", true);
  Kernels kernels(cell, units, 3);
  Tensor bias = biasOf(cell, resetsAfter ? nn::Shape{2, 3 * units} : nn::Shape{3 * units});
  Tensor recurrentBias;
  if (bias && resetsAfter) {
    recurrentBias = nn::squeeze(nn::slice(bias, 0, 1, 1), 0);
    bias = nn::squeeze(nn::slice(bias, 0, 0, 1), 0);
  }
  if (resetsAfter && isPlain(call))
    return plainCell(nn::gru, 1, kernels, plusBias(projectRows(cell, kernels, 3), bias),
                     recurrentBias);
  Linear project =
      withDropout(call, "dropout", kernels.inputShape, kernels.input, inputDraws(call.settings, 3));

  // If the reset gate comes first, the candidate's product must wait for it.
  auto productFor = [&](int64_t first, int64_t gates) {
    return withDropout(call, "recurrent_dropout", kernels.stateShape,
                       nn::slice(kernels.recurrent, 1, first * units, gates * units), gates);
  };
  int64_t earlyGates = resetsAfter ? 3 : 2;
  Linear early = productFor(0, earlyGates), late = resetsAfter ? Linear() : productFor(2, 1);

  auto step = [=, &call](const Tensors &states, Tensor input) -> Tensors {
    Tensor state = states[0];
    Tensors fromInput = splitGates(input, 3);
    Tensors fromState = splitGates(plusBias(early(state), recurrentBias), earlyGates);
    Tensor keep = gate(call, fromInput[0] + fromState[0]);
    Tensor reset = gate(call, fromInput[1] + fromState[1]);
    Tensor remembered = resetsAfter ? reset * fromState[2] : late(reset * state);
    Tensor candidate = squash(call, fromInput[2] + remembered), kept = keep * state;
    return {kept + (1 - keep) * candidate};
  };
  return {plusBias(project(cell.sequence), bias), step, 1, kernels.stateShape};
}

Cell convLstmCell(const CellCall &cell) {
  LayerCall &call = cell.call;
  int64_t rank = cell.sequence.rank() - 3, filters = call.settings.count("filters");
  nn::Shape size = call.settings.counts("kernel_size", rank), ones(rank, 1);
  nn::Shape strides = call.settings.counts("strides", rank, {1});
  nn::Shape dilations = call.settings.counts("dilation_rate", rank, {1});
  Kernels kernels(cell, filters, 4, size);
  Tensor bias = lstmBias(cell, filters);

  auto convolveFrames = [&](Tensor sequence, Tensor kernel) {
    Tensor frames = foldTime(nn::moveAxis(sequence, 0, 1));
    nn::Window window = slideWindow(call, frames, size, strides, dilations, 4 * filters);
    Tensor y = nn::conv(frames, kernel, window, dilations);
    return nn::moveAxis(unfoldTime(y, sequence.dim(0)), 1, 0);
  };
  Linear project =
      withDropout(call, "dropout", kernels.inputShape, kernels.input, 4, convolveFrames);
  Tensor projected = plusBias(project(cell.sequence), bias);

  nn::Shape stateShape(nn::ShapeRef(projected.shape()).drop_front());
  stateShape.back() = filters;
  auto convolveState = [=, &call](Tensor state, Tensor kernel) {
    nn::Window window = slideWindow(call, state, size, ones, ones, 4 * filters, Padding::Same);
    return nn::conv(state, kernel, window, ones);
  };
  Linear recur =
      withDropout(call, "recurrent_dropout", stateShape, kernels.recurrent, 4, convolveState);
  return lstmFrom(call, projected, recur, stateShape);
}

} // namespace mlc::frontend
