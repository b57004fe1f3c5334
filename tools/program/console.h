#pragma once

#include "runtime/api/mlc.h"
#include "tools/program/progress_line.h"

#include <span>
#include <string>
#include <string_view>

namespace mlc::program {

/// All that the program prints: results to stdout, and notes and progress to stderr.
class Console {
public:
  explicit Console(bool json) : json(json) {}
  Console(const Console &) = delete;
  Console &operator=(const Console &) = delete;
  ~Console() { progress.erase(); }

  bool showsProgress() const { return progress.visible(); }

  void note(std::string_view text);
  /// An `on_note` whose context is a console.
  static void noteTo(void *console, const char *text) {
    static_cast<Console *>(console)->note(text);
  }
  void show(const mlc_event &event);
  void showResults(std::span<const char *const> names, std::span<const double> values);

private:
  void showProgress(const mlc_event &event);
  void showEpoch(const mlc_event &event);
  void showCheckpoint(const mlc_event &event);
  void showStep(const mlc_event &event, const std::string &details);

  bool json;
  ProgressLine progress;
};

} // namespace mlc::program
