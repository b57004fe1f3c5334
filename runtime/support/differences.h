#pragma once

#include <map>
#include <string>
#include <vector>

namespace mlc {

/// A setting whose two values are not the same. One that is absent is "not set".
struct Difference {
  std::string name, first, second;
};

/// Sorted by name.
inline std::vector<Difference>
differencesBetween(const std::map<std::string, std::string> &first,
                   const std::map<std::string, std::string> &second) {
  auto valueIn = [](const auto &settings, const std::string &name) -> std::string {
    return settings.contains(name) ? settings.at(name) : "not set";
  };
  std::map<std::string, std::string> either = first;
  either.insert(second.begin(), second.end());
  std::vector<Difference> differences;
  for (const auto &[name, value] : either)
    if (valueIn(first, name) != valueIn(second, name))
      differences.push_back({name, valueIn(first, name), valueIn(second, name)});
  return differences;
}

} // namespace mlc
