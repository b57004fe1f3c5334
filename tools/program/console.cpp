#include "tools/program/console.h"

#include <nlohmann/json.hpp>

#include <unistd.h>

#include <cmath>
#include <format>
#include <iostream>

namespace mlc::program {
namespace {

using Json = nlohmann::ordered_json;
using Names = std::span<const char *const>;
using Values = std::span<const double>;

Names namesOf(const mlc_event &event) { return {event.metric_names, event.metric_count}; }
Values valuesOf(const mlc_event &event) { return {event.metric_values, event.metric_count}; }

std::string formatValue(double value) {
  if (std::isnan(value))
    return "NaN";
  bool ordinary = value == 0 || (std::abs(value) >= 1e-3 && std::abs(value) < 1e6);
  return ordinary ? std::format("{:.4f}", value) : std::format("{:.3e}", value);
}

/// Each metric after two spaces.
std::string formatMetrics(Names names, Values values) {
  std::string text;
  for (size_t i = 0; i < names.size(); ++i)
    text += std::format("  {}: {}", names[i], formatValue(values[i]));
  return text;
}

std::string formatWholeSeconds(double seconds) {
  auto whole = static_cast<int64_t>(std::ceil(std::min(seconds, 1e15)));
  if (whole < 60)
    return std::format("{}s", whole);
  if (whole < 3600)
    return std::format("{}m{:02}s", whole / 60, whole % 60);
  return std::format("{}h{:02}m", whole / 3600, whole / 60 % 60);
}

std::string formatDuration(double seconds) {
  if (seconds < 1)
    return std::format("{:.0f}ms", std::ceil(seconds * 1e3));
  return seconds < 60 ? std::format("{:.1f}s", seconds) : formatWholeSeconds(seconds);
}

/// " 7/20": as wide at the start as at the end.
std::string formatShare(int64_t done, int64_t total) {
  return std::format("{:>{}}/{}", done, std::to_string(total).size(), total);
}

/// JSON has no NaN or infinity, so those become null.
std::string toJson(Json object, Names names, Values values) {
  for (size_t i = 0; i < names.size(); ++i)
    object[names[i]] = values[i];
  return object.dump(-1, ' ', false, Json::error_handler_t::replace);
}

void printResult(const std::string &line) { std::cout << line << '\n' << std::flush; }

} // namespace

void Console::note(std::string_view text) {
  progress.erase();
  std::cerr << std::format("note: {}\n", text);
}

void Console::show(const mlc_event &event) {
  if (event.kind == MLC_EVENT_PROGRESS && progress.visible())
    showProgress(event);
  else if (event.kind == MLC_EVENT_EPOCH_END)
    showEpoch(event);
  else if (event.kind == MLC_EVENT_CHECKPOINT)
    showCheckpoint(event);
  else if (event.kind == MLC_EVENT_VALIDATION)
    showStep(event, "");
  else if (event.kind == MLC_EVENT_STEP_LOG)
    showStep(event, std::format("  learning_rate: {:.4g}  steps/s: {:.{}f}", event.learning_rate,
                                event.steps_per_second, event.steps_per_second < 100 ? 2 : 0));
}

void Console::showStep(const mlc_event &event, const std::string &details) {
  progress.erase();
  std::cerr << std::format("Step {}{}{}\n", event.step,
                           formatMetrics(namesOf(event), valuesOf(event)), details);
}

void Console::showProgress(const mlc_event &event) {
  if (event.batches_done == event.batches_resumed) // Layers are adapting, or it is no chief.
    return;
  std::string title = event.activity == MLC_TRAINING
                          ? "Epoch " + formatShare(event.epoch, event.epochs)
                      : event.activity == MLC_VALIDATING ? "Validating"
                      : event.activity == MLC_EVALUATING ? "Evaluating"
                                                         : "Predicting";
  double share = static_cast<double>(event.batches_done) / static_cast<double>(event.batches);
  double secondsLeft = event.seconds * static_cast<double>(event.batches - event.batches_done) /
                       static_cast<double>(event.batches_done - event.batches_resumed);
  progress.draw(title, share,
                std::format("{}  {} left{}", formatShare(event.batches_done, event.batches),
                            formatWholeSeconds(secondsLeft),
                            formatMetrics(namesOf(event), valuesOf(event))));
}

void Console::showEpoch(const mlc_event &event) {
  progress.erase();
  std::string plain =
      std::format("Epoch {}  {}{}", formatShare(event.epoch, event.epochs),
                  formatDuration(event.seconds), formatMetrics(namesOf(event), valuesOf(event)));
  // Whoever watches the terminal sees the epochs, also when stdout goes to a file.
  if (json && progress.visible() && !isatty(STDOUT_FILENO))
    std::cerr << plain + "\n";
  printResult(
      json ? toJson({{"epoch", event.epoch}, {"step", event.step}, {"seconds", event.seconds}},
                    namesOf(event), valuesOf(event))
           : plain);
}

void Console::showCheckpoint(const mlc_event &event) {
  printResult(json ? toJson({{"step", event.step}}, namesOf(event), valuesOf(event))
                   : std::format("Checkpoint {}{}", event.step,
                                 formatMetrics(namesOf(event), valuesOf(event))));
}

void Console::showResults(Names names, Values values) {
  progress.erase();
  printResult(json ? toJson(Json::object(), names, values)
                   : formatMetrics(names, values).substr(2));
}

} // namespace mlc::program
