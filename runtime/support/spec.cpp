#include "runtime/support/spec.h"

#include "runtime/support/error.h"
#include "runtime/support/text.h"

#include <nlohmann/json.hpp>

#include <charconv>
#include <format>
#include <functional>

namespace mlc {
namespace {

using Json = nlohmann::json;

constexpr int kMaxNesting = 100;

template <typename Number>
bool parseWhole(std::string_view word, Number &number) {
  word.remove_prefix(word.starts_with('+') ? 1 : 0);
  auto [end, error] = std::from_chars(word.begin(), word.end(), number);
  return error == std::errc() && end == word.end();
}

// Unlike those of <cctype>, these do not depend on the locale of the program that mlc is part of.
bool isSpace(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

bool isInWord(unsigned char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c > 127 ||
         c == '_' || c == '.' || c == '+' || c == '-';
}

class SpecParser {
public:
  SpecParser(std::string_view text, const SpecFlag &flag) : text(text), rest(text), flag(flag) {}

  Json parse() {
    Arguments arguments = parseArguments("");
    if (arguments.named.empty())
      return arguments.positional.size() == 1 ? arguments.positional[0] : arguments.positional;
    if (!arguments.positional.empty())
      fail("either every value or none must be written NAME=VALUE, in " + show(text));
    return arguments.named;
  }

private:
  struct Arguments {
    Json positional = Json::array(), named = Json::object();
  };

  [[noreturn]] void fail(const std::string &problem) const {
    throw InputError(std::format("{}: {}", flag.name, problem));
  }

  [[noreturn]] void expected(std::string_view what) const {
    fail(std::format("expected {} at character {} of {}\nnote: write a name, or a class with plain "
                     "values, such as {}",
                     what, text.size() - rest.size() + 1, show(text), flag.example));
  }

  std::string_view takeWhile(auto isPart) {
    std::string_view taken(rest.begin(), std::ranges::find_if_not(rest, isPart));
    rest.remove_prefix(taken.size());
    return taken;
  }

  void skipSpace() { takeWhile(isSpace); }

  /// The empty token stands for the end of the text.
  bool consume(std::string_view token) {
    skipSpace();
    bool found = token.empty() ? rest.empty() : rest.starts_with(token);
    rest.remove_prefix(found ? token.size() : 0);
    return found;
  }

  void parseUntil(const std::string &closer, const std::function<void()> &parseElement) {
    if (++depth > kMaxNesting)
      expected("less nesting");
    while (!consume(closer)) {
      parseElement();
      if (consume(closer))
        break;
      if (!consume(","))
        expected(closer.empty() ? "',' or the end" : "',' or '" + closer + "'");
    }
    --depth;
  }

  std::string takeWord() {
    skipSpace();
    return std::string(takeWhile(isInWord));
  }

  void add(Json &dictionary, const std::string &key, Json value) const {
    if (!dictionary.emplace(key, std::move(value)).second)
      fail("'" + key + "' is given twice");
  }

  Arguments parseArguments(const std::string &closer) {
    Arguments arguments;
    parseUntil(closer, [&] {
      std::string_view start = rest;
      std::string name = takeWord();
      if (!name.empty() && consume("="))
        return add(arguments.named, name, parseValue());
      rest = start;
      arguments.positional.push_back(parseValue());
    });
    return arguments;
  }

  Json parseList(const std::string &closer) {
    Json list = Json::array();
    parseUntil(closer, [&] { list.push_back(parseValue()); });
    return list;
  }

  Json parseDictionary() {
    Json dictionary = Json::object();
    parseUntil("}", [&] {
      Json key = parseValue();
      if (!key.is_string() || !consume(":"))
        expected("a name and ':'");
      add(dictionary, key, parseValue());
    });
    return dictionary;
  }

  /// Starts at a backslash. As in Python, an escape that means nothing stays as it is.
  std::string parseEscape() {
    constexpr std::string_view kLetters = "tnr\\'\"", kMeanings = "\t\n\r\\'\"";
    // Two of these may stand for one character, so a whole run is decoded at once.
    constexpr size_t kUnicodeEscape = std::string_view("\\u0000").size();
    size_t length = 0;
    while (length + kUnicodeEscape <= rest.size() && rest.substr(length).starts_with("\\u"))
      length += kUnicodeEscape;
    if (length > 0) {
      Json decoded = Json::parse(std::format("\"{}\"", rest.substr(0, length)), nullptr, false);
      if (decoded.is_discarded())
        expected("a character's number");
      rest.remove_prefix(length);
      return decoded;
    }
    size_t known = rest.size() > 1 ? kLetters.find(rest[1]) : kLetters.npos;
    rest.remove_prefix(known == kLetters.npos ? 1 : 2);
    return {known == kLetters.npos ? '\\' : kMeanings[known]};
  }

  Json parseString(char quote) {
    if (rest.find(quote) == rest.npos)
      expected("a closing quote");
    auto takePlain = [&] { return takeWhile([&](char c) { return c != quote && c != '\\'; }); };
    std::string content(takePlain());
    while (rest.starts_with('\\')) {
      content += parseEscape();
      content += takePlain();
    }
    if (!consume({&quote, 1}))
      expected("a closing quote");
    return content;
  }

  /// An inner call, such as a schedule, has other parameters than the flag's own class.
  Json parseCall(const std::string &className) {
    size_t mayBeUnnamed = openCalls == 0 && !flag.firstParameter.empty() ? 1 : 0;
    ++openCalls;
    Arguments arguments = parseArguments(")");
    --openCalls;
    // Python has no other way to write infinity.
    if (double number = 0; className == "float" && arguments.named.empty() &&
                           arguments.positional.size() == 1 &&
                           arguments.positional[0].is_string() &&
                           parseWhole(arguments.positional[0].get<std::string>(), number))
      return number;
    if (arguments.positional.size() > mayBeUnnamed)
      fail("the arguments of " + className +
           " need their names, as in NAME=" + show(arguments.positional.back()));
    if (!arguments.positional.empty())
      add(arguments.named, std::string(flag.firstParameter), arguments.positional[0]);
    return {{"class_name", className}, {"config", arguments.named}};
  }

  Json parseValue() {
    if (consume("["))
      return parseList("]");
    if (consume("("))
      return parseList(")");
    if (consume("{"))
      return parseDictionary();
    for (std::string_view quote : {"'", "\""})
      if (consume(quote))
        return parseString(quote.front());

    std::string word = takeWord();
    if (word.empty())
      expected("a name, a number or a string");
    if (int64_t integer = 0; parseWhole(word, integer))
      return integer;
    if (double number = 0; parseWhole(word, number))
      return number;
    if (std::string lower = toLower(word); lower == "true" || lower == "false")
      return lower == "true";
    if (word == "None" || word == "null")
      return nullptr;
    std::string name = word.substr(word.rfind('.') + 1); // Of `keras.optimizers.Adam`.
    if (consume("("))
      return parseCall(name);
    return flag.takesFileNames && openCalls > 0 ? word : name;
  }

  std::string_view text, rest;
  SpecFlag flag;
  int64_t depth = 0, openCalls = 0;
};

} // namespace

Json parsePythonSpec(std::string_view text, const SpecFlag &flag) {
  return SpecParser(text, flag).parse();
}

std::string show(const Json &value) {
  constexpr size_t kLongest = 80;
  std::string text = value.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
  return text.size() <= kLongest ? text : text.substr(0, kLongest) + "...";
}

} // namespace mlc
