#include "runtime/hooks/profile/profile.h"
#include "runtime/support/text.h"

#include <algorithm>
#include <format>
#include <map>

namespace mlc::profile {
namespace {

using Milliseconds = std::chrono::duration<double, std::milli>;

constexpr size_t kMostLayers = 10;

struct Row {
  std::string name;
  Milliseconds time{}; ///< In all steps, on the average device.
};

/// The costliest layers, then the rest together, and then the collectives.
std::vector<Row> deviceRows(const Profile &profile) {
  const Timeline &timeline = profile.timeline;
  std::map<std::string, Milliseconds> layers;
  Row collectives{"(collectives)"};
  for (const Timeline::Track &device : timeline.devices)
    for (const Timeline::Span &span : device.spans)
      (isCollective(*span.command) ? collectives.time
                                   : layers[profile.labelOf(*span.command).layer]) +=
          Milliseconds(span.end - span.begin) / timeline.devices.size();

  std::vector<Row> rows;
  for (const auto &[name, time] : layers)
    rows.push_back({name, time});
  std::ranges::stable_sort(rows, std::greater(), &Row::time);
  if (rows.size() > kMostLayers + 1) {
    Row rest{std::format("({} more layers)", rows.size() - kMostLayers)};
    for (; rows.size() > kMostLayers; rows.pop_back())
      rest.time += rows.back().time;
    rows.push_back(rest);
  }
  rows.push_back(collectives);
  return rows;
}

std::string heading(const Profile &profile) {
  int64_t first = profile.steps.front().number, last = profile.steps.back().number;
  return std::format("profile of {}{}, with {} on {}:",
                     first == last ? std::format("step {}", first)
                                   : std::format("steps {} to {}", first, last),
                     profile.includesWarmUp ? " (not warmed up)" : "",
                     formatCount(profile.timeline.schedule->replicas, "replica"),
                     formatCount(std::ssize(profile.timeline.devices), "device"));
}

} // namespace

std::string report(const Profile &profile) {
  std::vector<Row> rows = deviceRows(profile);
  Row &input = rows.emplace_back("(waiting for input)");
  for (const Profile::Step &step : profile.steps)
    input.time += step.gotInput - step.begin;
  Milliseconds total{};
  for (const Row &row : rows)
    total += row.time;

  std::string text = heading(profile) + "\n     ms/step   share  layer";
  for (const auto &[name, time] : rows)
    text += std::format("\n  {:10.4f}  {:5.1f}%  {}", (time / profile.steps.size()).count(),
                        total.count() > 0 ? 100 * time / total : 0, name);
  return text;
}

} // namespace mlc::profile
