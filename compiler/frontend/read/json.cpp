#include "compiler/frontend/read/json.h"

#include "compiler/frontend/limits.h"

namespace mlc::frontend {
namespace {

/// "model.json:3:14"
std::string position(llvm::StringRef source, llvm::StringRef text, size_t offset) {
  llvm::StringRef before = text.take_front(offset);
  size_t lineStart = before.rfind('\n') + 1;
  return llvm::formatv("{0}:{1}:{2}", source, before.count('\n') + 1, offset - lineStart + 1);
}

struct StrictText {
  std::string text;
  std::vector<size_t> addedQuotes; ///< Their offsets in `text`.

  size_t originalOffset(size_t offset) const {
    return offset - (llvm::lower_bound(addedQuotes, offset) - addedQuotes.begin());
  }
};

size_t stringLength(llvm::StringRef rest) {
  size_t end = 1;
  while (end < rest.size() && rest[end] != '"')
    end += rest[end] == '\\' ? 2 : 1;
  return std::min(end + 1, rest.size());
}

size_t nonFiniteLength(llvm::StringRef rest) {
  for (llvm::StringRef word : {"NaN", "Infinity", "-Infinity"})
    if (rest.starts_with(word))
      return word.size();
  return 0;
}

/// Quotes Python's non-finite numbers, and enforces the limits before any tree is built.
StrictText makeStrict(llvm::StringRef text, llvm::StringRef source) {
  // Each nested model's reader copies its JSON, so a deep value costs as much as several.
  constexpr int64_t kFreeLevels = 16;
  StrictText strict;
  strict.text.reserve(text.size());
  int64_t depth = 0, values = 0;
  size_t copied = 0;
  for (size_t offset = 0; offset < text.size(); ++offset) {
    switch (text[offset]) {
    case '"': offset += stringLength(text.drop_front(offset)) - 1; continue;
    case ']':
    case '}': --depth; continue;
    case '[':
    case '{': ++depth; break;
    case ',': break;
    case 'N':
    case 'I':
    case '-':
      if (size_t length = nonFiniteLength(text.drop_front(offset))) {
        strict.text += text.slice(copied, offset);
        strict.addedQuotes.push_back(strict.text.size());
        strict.addedQuotes.push_back(strict.text.size() + length + 1);
        strict.text += '"' + text.substr(offset, length).str() + '"';
        copied = offset + length;
        offset = copied - 1;
        break;
      }
      continue;
    default: continue;
    }
    values += std::max<int64_t>(depth - kFreeLevels, 1);
    if (depth > kMaxNesting)
      fail(position(source, text, offset),
           llvm::formatv("the JSON is nested deeper than the limit of {0} levels", kMaxNesting));
    if (values > kMaxJsonValues)
      fail(source, llvm::formatv("the JSON has more than the limit of {0} values", kMaxJsonValues));
  }
  strict.text += text.drop_front(copied);
  return strict;
}

Json *wrappedValue(Json &value) {
  const Json &className = member(value, "class_name");
  if (!className.is_string() || !value.contains("config"))
    return nullptr;
  Json &config = value["config"];
  if (className == "__tuple__" && value.contains("items"))
    return &value["items"];
  if (className == "__tuple__")
    return config.contains("value") ? &config["value"] : &config;
  if (!config.is_object())
    return nullptr;
  if (className == "__numpy__" || className == "__tensor__")
    return &config["value"];
  if (className == "DTypePolicy" || className == "FloatDTypePolicy")
    return &config["name"];
  return nullptr;
}

void unwrap(Json &value) {
  if (!value.is_structured())
    return;
  for (Json &element : value)
    unwrap(element);
  if (Json *wrapped = wrappedValue(value))
    value = Json(std::move(*wrapped));
}

/// The parser's account without its own prefix, or its echo of the input, which may be binary.
std::string reason(const Json::exception &error) {
  llvm::StringRef message = error.what();
  message = message.contains(" - ") ? message.split(" - ").second : message.split("] ").second;
  return message.split("; last read").first.take_front(200).str();
}

} // namespace

Json parseJson(std::string_view text, llvm::StringRef source) {
  StrictText strict = makeStrict(text, source);
  try {
    return Json::parse(strict.text);
  } catch (const Json::parse_error &error) {
    size_t offset = std::min(strict.originalOffset(error.byte - 1), text.size());
    fail(position(source, text, offset),
         "this is not valid JSON: " + reason(error) +
             (offset == text.size() ? "\nnote: it ends too early; was it cut off?" : ""));
  } catch (const Json::out_of_range &error) {
    fail(source, "this is not valid JSON: " + reason(error));
  }
}

Json unwrapped(Json value) {
  unwrap(value);
  return value;
}

const Json &member(const Json &value, std::string_view key) {
  static const Json kNull;
  auto found = value.find(key);
  return found == value.end() ? kNull : *found;
}

llvm::StringRef textOf(const Json &value) {
  return value.is_string() ? llvm::StringRef(value.get_ref<const std::string &>()) : "";
}

Json kerasObject(llvm::StringRef className, Json config) {
  return {{"class_name", className.str()}, {"config", std::move(config)}};
}

std::optional<Object> toObject(const Json &value, const std::string &source) {
  if (value.is_string())
    return Object{value.get<std::string>(), nullptr, source};
  const Json &className = member(value, "class_name"), &config = member(value, "config");
  if (className == "function" && config.is_string())
    return toObject(config, source);
  if (!className.is_string() || !(config.is_object() || config.is_null()))
    return std::nullopt;

  std::string name = className.get<std::string>();
  if (value.contains("module")) {
    std::string module = value["module"].is_string() ? value["module"] : "custom";
    if (module.starts_with("keras.src.ops"))
      name = "keras.ops." + name;
    else if (module != "keras" && !module.starts_with("keras."))
      name = module + "." + name;
  }
  return Object{name, std::make_shared<const Json>(config), source};
}

} // namespace mlc::frontend
