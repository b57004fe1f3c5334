#include "runtime/support/pattern.h"

#include "runtime/support/error.h"

// Matching recurses over the states that repetitions unfold to.
#define _GLIBCXX_REGEX_STATE_LIMIT 10000

#include <format>
#include <regex>

namespace mlc {

/// The parser recurses over the text.
static constexpr size_t kMaxLength = 4096;
/// Each one within another multiplies the time by a name's length.
static constexpr int kMaxLookaheads = 4;

static int countLookaheads(std::string_view text) {
  int count = 0;
  for (; !text.empty(); text.remove_prefix(1))
    count += text.starts_with("(?=") || text.starts_with("(?!");
  return count;
}

struct Pattern::Compiled {
  std::regex regex;
};

Pattern::Pattern(std::string_view flag, const std::string &text) {
  if (text.size() > kMaxLength)
    throw InputError(std::format("{}: a pattern may have at most {} characters", flag, kMaxLength));
  if (countLookaheads(text) > kMaxLookaheads)
    throw InputError(
        std::format("{}: a pattern may have at most {} lookaheads", flag, kMaxLookaheads));
  try {
    compiled = std::make_shared<Compiled>(
        std::regex(text, std::regex::ECMAScript | std::regex_constants::__polynomial));
  } catch (const std::regex_error &error) {
    if (error.code() == std::regex_constants::error_space)
      throw InputError(std::format("{}: '{}' repeats too much", flag, text));
    throw InputError(std::format("{}: '{}' is not a regular expression, such as 'block[12]_.*': {}",
                                 flag, text, error.what()));
  }
}

bool Pattern::matchesWhole(const std::string &name) const {
  return std::regex_match(name, compiled->regex);
}

} // namespace mlc
