#pragma once

#include "runtime/hooks/summaries/histogram.h"
#include "runtime/training/hook.h"

#include <filesystem>
#include <fstream>

namespace mlc::summaries {

/// Writes one of TensorBoard's runs: a folder of event files, which it reads in the order of their
/// names. A file is never reopened, because a live reader would not see it being cut and regrown.
class EventWriter {
public:
  /// A place in the folder's files. The default lies before all of them.
  struct Mark {
    int64_t stamp = 0; ///< In the file's name.
    int64_t bytes = 0;
  };

  explicit EventWriter(std::filesystem::path folder) : folder(std::move(folder)) {}

  /// Removes all that mlc has written to the folder after `mark`, and has a live reader forget the
  /// steps from `firstStep` on. Comes before any event.
  void rewind(Mark mark, int64_t firstStep);

  // Both only fill a buffer.
  void addScalars(int64_t step, const Logs &values, std::string_view prefix = "");
  void addHistogram(int64_t step, const std::string &tag, const Histogram &histogram);

  bool hasUnflushed() const { return !buffer.empty(); }
  void flush();
  /// Of what has been flushed.
  Mark end() const { return written; }

private:
  std::filesystem::path pathOf(int64_t stamp) const;
  void add(const std::string &event);
  void startFile();

  std::filesystem::path folder;
  Mark written;
  int64_t firstStep = 0, newestStamp = 0;
  std::ofstream file;
  std::string buffer;
};

} // namespace mlc::summaries
