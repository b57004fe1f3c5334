// The layers that run cells over time.
#include "compiler/frontend/layers/cells.h"
#include "compiler/frontend/layers/layers.h"
#include "compiler/frontend/layers/masks.h"
#include "compiler/frontend/layers/sequences.h"
#include "compiler/frontend/layers/spatial.h"

#include "llvm/ADT/StringMap.h"

namespace mlc::frontend {
namespace {

/// One call of a recurrent layer, whose cells run one after the other, each over the whole
/// sequence.
class Recurrence {
public:
  Recurrence(LayerCall &call, int64_t spatialRank)
      : call(call), channelsFirst(spatialRank > 0 && isChannelsFirst(call.settings)),
        backwards(call.settings.flag("go_backwards", false)),
        returnsSequences(call.settings.flag("return_sequences", false)),
        zeroesMasked(call.settings.flag("zero_output_for_mask", false)),
        isStateful(call.settings.flag("stateful", false)) {
    call.settings.ignore({"unroll"});
    SequenceInputs inputs(call);
    Tensor x = nn::toFloat(inputs.sequence.tensor);
    if (x.rank() != spatialRank + 3)
      call.failOnInputs(
          llvm::formatv("needs an input of {0} axes, the batch included, but it has {1}",
                        spatialRank + 3, x.rank()),
          x.rank() == spatialRank + 2 ? "a recurrent layer before it needs return_sequences=True"
                                      : "a Reshape layer before it can add or merge axes");
    sequence = nn::moveAxis(channelsFirst ? nn::moveAxis(x, 2, -1) : x, 1, 0);
    givenStates = inputs.states;
    outputMask = inputs.outputMask;
    if (inputs.stepMask)
      stepMask = nn::moveAxis(inputs.stepMask, 1, 0);
  }

  /// Runs a cell over the layer's input, or over what the cell before it gave.
  void run(CellFunction makeCell, LayerCall &owner, llvm::StringRef sublayer, bool isLast = true) {
    Cell cell = makeCell({owner, sublayer, sequence});
    Tensors states;
    for (size_t index = 0; index < cell.stateCount; ++index)
      states.push_back(initialState(lastStates.size() + index, cell.stateShape));
    if (cell.runAll)
      runAtOnce(cell, states);
    else
      runInSteps(cell, states, returnsSequences || !isLast);
  }

  LayerValues finish() {
    if (givenStates.size() > lastStates.size())
      failOnStateCount();
    // Adapting comes before training, and must not show in it.
    if (isStateful && !call.forwardPass().isAdapting)
      for (auto [index, state] : llvm::enumerate(lastStates))
        call.forwardPass().function.write(call.rowState(index, state.shape()), state);

    LayerValues results{returnsSequences ? sequenceOutput() : restoreFormat(lastOutput, 1)};
    if (call.settings.flag("return_state", false))
      for (Tensor state : lastStates)
        results.push_back(restoreFormat(state, 1));
    return results;
  }

private:
  void runAtOnce(const Cell &cell, const Tensors &states) {
    Tensor mask = stepMask ? nn::moveAxis(stepMask, 0, 1) : Tensor();
    auto [outputs, last] = cell.runAll(states, mask, backwards);
    lastStates.append(last);
    lastOutput = last.front();
    if (mask) {
      Tensor shown = zeroesMasked ? mask : fromFirstStep(mask);
      Tensor atEnd = nn::squeeze(nn::slice(shown, 1, backwards ? 0 : mask.dim(1) - 1, 1), 1);
      outputs = nn::select(spreadMask(shown, outputs.shape()), outputs, 0);
      lastOutput = nn::select(spreadMask(atEnd, lastOutput.shape()), lastOutput, 0);
    }
    sequence = nn::moveAxis(outputs, 1, 0);
  }

  /// Holds from the first step that `mask` lets run. Before it, there is no output to repeat.
  Tensor fromFirstStep(Tensor mask) const {
    Tensor order = nn::iota(call.builder(), mask.shape(), 1) * (backwards ? -1 : 1);
    return order >= nn::min(nn::select(mask, order, static_cast<double>(mask.dim(1))), 1, true);
  }

  void runInSteps(const Cell &cell, Tensors carries, bool stacks) {
    Tensors sequences{cell.projected};
    // Under a mask the output need not be the first state, so it is carried too.
    if (stepMask) {
      carries.push_back(nn::fillLike(carries.front(), 0));
      sequences.push_back(stepMask);
    }

    auto outputOf = [&](const Tensors &carried) { return stepMask ? carried.back() : carried[0]; };
    auto step = [&](const Tensors &carried, const Tensors &slices) -> nn::ScanResult {
      Tensors next = cell.step(carried, slices.front());
      if (stepMask)
        next = skipIfMasked(slices.back(), carried, next);
      return {next, stacks ? Tensors{outputOf(next)} : Tensors{}};
    };
    auto [last, outputs] =
        nn::scan(call.builder(), sequence.dim(0), carries, sequences, backwards, step);
    llvm::append_range(lastStates, llvm::ArrayRef(last).take_front(cell.stateCount));
    lastOutput = outputOf(last);
    sequence = stacks ? outputs.front() : Tensor();
  }

  Tensor initialState(size_t index, nn::ShapeRef shape) const {
    if (givenStates.empty() && isStateful)
      return nn::stopGradient(call.forwardPass().function.read(call.rowState(index, shape)));
    Tensor zeros = nn::fill(call.builder(), shape, 0);
    if (givenStates.empty())
      return zeros;
    if (index >= givenStates.size())
      failOnStateCount();
    Tensor state = nn::toFloat(givenStates[index].tensor);
    if (nn::Shape wanted = restoreFormat(zeros, 1).shape(); state.shape() != wanted)
      call.settings.fail("needs an initial state of shape " + nn::toString(wanted) +
                         ", but it has " + nn::toString(state.shape()));
    return channelsFirst ? nn::moveAxis(state, 1, -1) : state;
  }

  [[noreturn]] void failOnStateCount() const {
    call.settings.fail(llvm::formatv("needs one initial state for each of its states, but has {0}\n"
                                     "note: an LSTM has two states, and other cells have one",
                                     givenStates.size()));
  }

  /// A masked step keeps the states, and repeats the output before it or gives zeros.
  Tensors skipIfMasked(Tensor mask, Tensors before, Tensors next) const {
    Tensor counts = spreadMask(mask, next.front().shape()), output = next.front();
    next.push_back(output);
    if (zeroesMasked)
      before.back() = nn::fillLike(output, 0);
    for (auto [value, old] : llvm::zip_equal(next, before))
      value = nn::select(counts, value, old);
    return next;
  }

  /// Keras returns the outputs in the order in which they were computed, but the mask as it came.
  LayerValue sequenceOutput() const {
    Tensor y = restoreFormat(nn::moveAxis(sequence, 0, 1), 2);
    LayerValue output = backwards ? nn::reverse(y, 1) : y;
    output.mask = outputMask;
    return output;
  }

  Tensor restoreFormat(Tensor y, int64_t axis) const {
    return channelsFirst ? nn::moveAxis(y, -1, axis) : y;
  }

  LayerCall &call;
  bool channelsFirst, backwards, returnsSequences, zeroesMasked, isStateful;
  Tensor sequence, stepMask; ///< Time comes first in both.
  Tensor outputMask, lastOutput;
  LayerValues givenStates;
  Tensors lastStates;
};

/// A layer whose settings include those of its one cell.
template <CellFunction makeCell, int64_t spatialRank = 0>
LayerValues withCell(LayerCall &call) {
  Recurrence recurrence(call, spatialRank);
  call.settings.ignore({"use_cudnn"});
  recurrence.run(makeCell, call, "cell");
  return recurrence.finish();
}

struct CellEntry {
  const char *name;
  const char *group; ///< What a weights file calls it in a stack.
  CellFunction make;
};

constexpr CellEntry kCells[] = {{"GRUCell", "gru_cell", gruCell},
                                {"LSTMCell", "lstm_cell", lstmCell},
                                {"SimpleRNNCell", "simple_rnn_cell", simpleCell}};

const CellEntry &findCell(const Settings &settings) {
  for (const CellEntry &entry : kCells)
    if (settings.className() == entry.name)
      return entry;
  settings.failUnknownClass(kCells);
}

void runStack(Recurrence &recurrence, LayerCall &stack) {
  std::vector<Settings> cells = stack.settings.children("cells");
  llvm::StringMap<int64_t> earlier;
  for (const Settings &settings : cells) {
    const CellEntry &entry = findCell(settings);
    int64_t number = earlier[entry.group]++;
    std::string group = entry.group + (number > 0 ? "_" + std::to_string(number) : "");
    LayerCall cell = stack.sublayer(settings, "cells/" + group, {});
    recurrence.run(entry.make, cell, "", &settings == &cells.back());
    cell.finish();
  }
}

LayerValues rnn(LayerCall &call) {
  Recurrence recurrence(call, 0);
  if (!call.settings.holdsObject("cell"))
    call.settings.expected("cell", "a Keras cell");
  LayerCall cell = call.sublayer(call.settings.child("cell", ""), "cell", {});
  if (cell.settings.className() == "StackedRNNCells")
    runStack(recurrence, cell);
  else
    recurrence.run(findCell(cell.settings).make, cell, "");
  cell.finish();
  return recurrence.finish();
}

} // namespace

LayerFamily recurrentLayers() {
  return {{"ConvLSTM1D", withCell<convLstmCell, 1>},
          {"ConvLSTM2D", withCell<convLstmCell, 2>},
          {"ConvLSTM3D", withCell<convLstmCell, 3>},
          {"GRU", withCell<gruCell>},
          {"LSTM", withCell<lstmCell>},
          {"RNN", rnn},
          {"SimpleRNN", withCell<simpleCell>}};
}

bool isRecurrent(llvm::StringRef className) {
  return llvm::any_of(recurrentLayers(),
                      [&](const LayerEntry &entry) { return className == entry.className; });
}

} // namespace mlc::frontend
