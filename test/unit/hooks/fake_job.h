#pragma once

#include "runtime/hooks/callbacks/callbacks.h"
#include "test/unit/api/line_model.h"
#include "test/unit/testing/files.h"

#include <map>

namespace mlc::testing {

using Values = std::vector<double>;
using Texts = std::vector<std::string>;

/// A job of training whose logs are given. Each epoch sets the model's one weight to its number.
class FakeJob final : public Job {
public:
  struct Checkpoint {
    int64_t epoch = 0;
    float weight = 0, rate = 0;
    std::map<std::string, std::string> states;
  };

  explicit FakeJob(const Texts &specs, Texts names = {"loss", "val_loss"})
      : names(std::move(names)), hooks(callbacks::create(specs)) {}

  FakeJob &begin() { return call(&Hook::begin); }
  FakeJob &end() { return call(&Hook::end); }

  /// An epoch for each value, which all of its logs have, until a callback stops the job.
  FakeJob &train(const Values &values, int64_t stepsPerEpoch = 1) {
    for (size_t i = 0; i < values.size() && !stopped; ++i) {
      weight() = static_cast<float>(++state.epoch);
      rates.push_back(model.learningRate());
      current.clear();
      for (const std::string &name : names)
        current.emplace_back(name, values[i]);
      for (state.batchesDone = 0; state.batchesDone < stepsPerEpoch && !stopped;) {
        call(&Hook::beforeStep);
        ++state.batchesDone, ++state.step;
        call(&Hook::afterStep);
      }
      call(&Hook::endEpoch);
    }
    return *this;
  }

  FakeJob &run(const Values &values) { return begin().train(values).end(); }

  Checkpoint save() {
    Checkpoint checkpoint{state.epoch, weight(), model.learningRate()};
    for (const auto &hook : hooks)
      if (!hook->stateName().empty())
        checkpoint.states[hook->stateName()] = hook->save(*this);
    return checkpoint;
  }

  FakeJob &resume(const Checkpoint &checkpoint) {
    state.epoch = checkpoint.epoch;
    weight() = checkpoint.weight;
    model.setLearningRate(checkpoint.rate);
    for (const auto &hook : hooks)
      if (checkpoint.states.contains(hook->stateName()))
        hook->restore(checkpoint.states.at(hook->stateName()));
    resumed = true;
    return *this;
  }

  float &weight() { return model.editState()[0].as<float>()[0]; }
  /// 0 if no callback stopped it.
  int64_t stoppedAt() const { return stopped ? state.epoch : 0; }

  Session &session() override { return model; }
  const Progress &progress() const override { return state; }
  const Logs &logs() override { return current; }
  void addLog(const std::string &name, double value) override { current.emplace_back(name, value); }
  Texts logNames() const override { return names; }
  bool isResumed() const override { return resumed; }
  void stop() override { stopped = true; }
  void interrupt() override { ADD_FAILURE() << "no callback interrupts"; }
  void note(const std::string &text) override { notes.push_back(text); }

  Texts notes;
  std::vector<float> rates; ///< Of each epoch.

private:
  FakeJob &call(void (Hook::*event)(Job &)) {
    for (const auto &hook : hooks)
      (*hook.*event)(*this);
    return *this;
  }

  Session model{*lineModel()->code, {.threads = 1}, 0};
  Texts names;
  Hooks hooks;
  Progress state;
  Logs current;
  bool stopped = false, resumed = false;
};

inline std::string refusalOf(const std::string &spec, const Texts &names = {"loss", "val_loss"}) {
  return refusal([&] { FakeJob({spec}, names).begin(); });
}

} // namespace mlc::testing
