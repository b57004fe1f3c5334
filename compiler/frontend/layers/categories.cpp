// Layers that turn numbers into categories, and categories into vectors.
#include "compiler/frontend/layers/layers.h"
#include "compiler/frontend/layers/lookup.h"
#include "dialects/nn/bins.h"

namespace mlc::frontend {
namespace {

llvm::StringRef readOutputMode(Settings &settings, llvm::ArrayRef<llvm::StringRef> modes) {
  // mlc's tensors are dense, with the same values.
  settings.ignore({"sparse"});
  return settings.text("output_mode", "") == "binary" ? "multi_hot"
                                                      : settings.choice("output_mode", modes);
}

constexpr llvm::StringRef kModes[] = {"int", "one_hot", "multi_hot", "count"};

/// An i32 id outside [0, depth) is in no category. `weights` may be null.
Tensor encode(LayerCall &call, Tensor ids, llvm::StringRef mode, int64_t depth,
              Tensor weights = {}) {
  if (mode == "int")
    return ids;
  if (mode == "one_hot" && ids.rank() > 1 && ids.dim(-1) == 1)
    ids = nn::squeeze(ids, -1);
  nn::Shape shape = ids.shape();
  shape.push_back(depth);
  call.checkSize(shape);
  if (mode == "one_hot")
    return nn::oneHot(ids, depth);

  if (ids.rank() == 1)
    call.failOnInputs("would count the rows of a batch together, since they have no axis",
                      "give its input the shape (1,), or use output_mode=\"one_hot\"");
  weights =
      weights ? nn::broadcastTo(weights, ids.shape()) : nn::fill(ids.builder(), ids.shape(), 1);
  weights = nn::moveAxis(weights, 1, -1);
  Tensor counts = nn::sumIntoBins(weights, nn::moveAxis(ids, 1, -1), depth);
  return mode == "count" ? counts : nn::minimum(counts, 1);
}

LayerValues categoryEncoding(LayerCall &call) {
  int64_t depth = call.settings.count("num_tokens");
  llvm::StringRef mode = readOutputMode(call.settings, {"multi_hot", "one_hot", "count"});
  Tensor ids = call.ids(depth);
  Tensor weights = mode == "count" ? call.keywordInput("count_weights") : Tensor();
  if (weights && nn::broadcastShapes(weights.shape(), ids.shape()) != ids.shape())
    call.failOnInputs("needs 'count_weights' of its input's shape, but they have " +
                      nn::toString(weights.shape()));
  return {encode(call, ids, mode, depth, weights)};
}

LayerValues discretization(LayerCall &call) {
  Tensor x = call.input();
  call.checkSize(nn::expandDims(x, -1).shape());
  std::vector<float> boundaries = call.settings.numbers("bin_boundaries", NAN);
  if (std::isnan(boundaries.front()))
    call.settings.fail("has no 'bin_boundaries'\nnote: call its adapt() in Keras, and save the "
                       "model again");
  if (!llvm::is_sorted(boundaries))
    call.settings.expected("bin_boundaries", "in ascending order");
  call.settings.ignore({"num_bins", "epsilon"}); // They served `adapt`.
  ConstantTable table(call.builder(), boundaries);
  Tensor bins = table.countUpTo(x);
  return {encode(call, bins, readOutputMode(call.settings, kModes), std::ssize(boundaries) + 1)};
}

std::optional<int64_t> readToken(Settings &settings, llvm::StringRef key) {
  Settings::Integers token = settings.integers(key, INT32_MIN);
  if (token.size() > 1)
    settings.expected(key, "one whole number");
  return token.empty() ? std::nullopt : std::optional(token.front());
}

/// Indices go to the mask, if the output is an index, then to unknown tokens, and then to these.
struct Vocabulary {
  Vocabulary(Settings &settings, llvm::StringRef mode)
      : tokens(settings.integers("vocabulary", INT32_MIN)), mask(readToken(settings, "mask_token")),
        unknown(readToken(settings, "oov_token").value_or(-1)), firstUnknown(mask && mode == "int"),
        unknowns(readToken(settings, "num_oov_indices").value_or(1)),
        firstKnown(firstUnknown + unknowns) {
    if (unknowns < 0 || firstKnown + std::ssize(tokens) > kMaxLength)
      settings.expected("num_oov_indices", "a count of indices");
    auto isSpecial = [&](int64_t i) { return tokens[i] == (i < firstUnknown ? *mask : unknown); };
    if (firstKnown <= std::ssize(tokens) && llvm::all_of(llvm::seq(firstKnown), isSpecial))
      tokens.erase(tokens.begin(), tokens.begin() + firstKnown);
    if (tokens.empty())
      settings.fail("has no vocabulary in its settings\nnote: make the layer again with "
                    "vocabulary=layer.get_vocabulary(), and save the model");
    if (llvm::DenseSet<int64_t>(tokens.begin(), tokens.end()).size() != tokens.size())
      settings.expected("vocabulary", "free of repeats");
  }

  Tensor tokenAt(Tensor index) const {
    Tensor place = index - static_cast<double>(firstKnown);
    Tensor isKnown = place >= 0;
    isKnown = nn::logicalAnd(isKnown, place < static_cast<double>(tokens.size()));
    Tensor token = ConstantTable(index.builder(), tokens)[place];
    token = nn::select(isKnown, token, static_cast<double>(unknown));
    return mask ? nn::select(nn::equal(index, 0), static_cast<double>(*mask), token) : token;
  }

  /// The mask's is -1 where it has none.
  Tensor indexOf(Tensor token) const {
    nn::Builder &builder = token.builder();
    auto order = llvm::to_vector(llvm::seq<int64_t>(std::ssize(tokens)));
    std::ranges::sort(order, {}, [&](int64_t place) { return tokens[place]; });
    ConstantTable sorted(builder, llvm::map_to_vector(order, [&](int64_t i) { return tokens[i]; }));
    Tensor rank = nn::maximum(sorted.countUpTo(token) - 1, 0);
    Tensor known = ConstantTable(builder, order)[rank] + static_cast<double>(firstKnown);
    Tensor other = modulo(token, unknowns) + static_cast<double>(firstUnknown);
    Tensor index = nn::select(nn::equal(sorted[rank], token), known, other);
    return mask ? nn::select(nn::equal(token, static_cast<double>(*mask)),
                             static_cast<double>(firstUnknown - 1), index)
                : index;
  }

  Settings::Integers tokens;
  std::optional<int64_t> mask;
  int64_t unknown, firstUnknown, unknowns, firstKnown;
};

LayerValues integerLookup(LayerCall &call) {
  Settings &settings = call.settings;
  Tensor x = nn::toInteger(call.inputValue().tensor);
  call.checkSize(nn::expandDims(x, -1).shape());
  llvm::StringRef mode = readOutputMode(settings, kModes);
  Vocabulary vocabulary(settings, mode);
  int64_t size = vocabulary.firstKnown + std::ssize(vocabulary.tokens);
  int64_t room = settings.count("max_tokens", size);
  if (room < size)
    settings.expected("max_tokens", llvm::formatv("at least the vocabulary's {0}", size));
  int64_t depth = settings.flag("pad_to_max_tokens", false) ? room : size;
  settings.ignore(
      {"vocabulary_dtype", "vocabulary_size", "has_input_vocabulary", "oov_method", "salt"});
  if (settings.flag("invert", false)) {
    settings.choice("output_mode", {"int"});
    return {vocabulary.tokenAt(x)};
  }
  if (vocabulary.unknowns == 0)
    settings.fail("has num_oov_indices=0, but mlc cannot stop at a value that its vocabulary "
                  "lacks\nnote: give it num_oov_indices=1");
  if (vocabulary.unknowns > 1)
    settings.choiceOrNone("oov_method", {"floormod"});
  return {encode(call, vocabulary.indexOf(x), mode, depth)};
}

} // namespace

LayerFamily categoryLayers() {
  return {{"CategoryEncoding", categoryEncoding},
          {"Discretization", discretization},
          {"IntegerLookup", integerLookup}};
}

} // namespace mlc::frontend
