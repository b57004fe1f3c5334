// TensorFlow's three ways to slice all become a GetItem.
#include "compiler/frontend/limits.h"
#include "compiler/frontend/read/tensorflow/call.h"

namespace mlc::frontend {
namespace {

Json slice(const Json &start, const Json &stop, const Json &step) {
  return kerasObject("__slice__", {{"start", start}, {"stop", stop}, {"step", step}});
}

Json ellipsis() { return kerasObject("__ellipsis__", Json::object()); }

/// Python's own subscript, in which tf.keras wrote a slice as a dictionary.
Json subscriptKey(TensorFlowCall &call) {
  Json key = call.takeConstant("slice_spec");
  if (!key.is_array())
    key = Json::array({std::move(key)});
  for (Json &entry : key) {
    if (member(entry, "class_name") == "__ellipsis__")
      entry = ellipsis();
    else if (entry.contains("start"))
      entry = slice(entry["start"], member(entry, "stop"), member(entry, "step"));
  }
  return key;
}

/// A list of `count` of them, if that is given.
std::vector<int64_t> takeIntegers(TensorFlowCall &call, const char *key,
                                  std::optional<size_t> count = std::nullopt,
                                  const Json &fallback = nullptr) {
  Json list = call.takeConstant(key, fallback);
  auto isInteger = [](const Json &value) {
    return value.is_number_integer() && value >= -kMaxLength && value <= kMaxLength;
  };
  if (!list.is_array() || !llvm::all_of(list, isInteger) || list.size() > 2 * kMaxRank ||
      list.size() != count.value_or(list.size()))
    call.fail(llvm::formatv("needs '{0}' to be a whole number for each axis, but it is {1}", key,
                            show(list)));
  return list;
}

Json blockKey(TensorFlowCall &call) {
  std::vector<int64_t> starts = takeIntegers(call, "begin");
  Json key = Json::array();
  for (auto [start, size] : llvm::zip_equal(starts, takeIntegers(call, "size", starts.size())))
    key.push_back(slice(start, size == -1 ? Json() : Json(start + size), nullptr));
  return key;
}

/// Bit i of each mask speaks of entry i of the subscript.
Json stridedKey(TensorFlowCall &call) {
  std::vector<int64_t> starts = takeIntegers(call, "begin");
  size_t count = starts.size();
  std::vector<int64_t> stops = takeIntegers(call, "end", count);
  std::vector<int64_t> steps = takeIntegers(call, "strides", count, std::vector<int64_t>(count, 1));
  auto takeMask = [&](const char *key) {
    Json mask = call.takeConstant(key, 0);
    if (!mask.is_number_integer())
      call.fail(llvm::formatv("needs '{0}' to be a whole number, but it is {1}", key, show(mask)));
    return [bits = mask.get<uint64_t>()](size_t entry) { return (bits >> entry & 1) != 0; };
  };
  auto lacksStart = takeMask("begin_mask"), lacksStop = takeMask("end_mask");
  auto isEllipsis = takeMask("ellipsis_mask"), isNew = takeMask("new_axis_mask");
  auto isIndex = takeMask("shrink_axis_mask");

  Json key = Json::array();
  for (size_t i = 0; i < count; ++i) {
    if (isEllipsis(i))
      key.push_back(ellipsis());
    else if (isNew(i))
      key.push_back(nullptr);
    else if (isIndex(i))
      key.push_back(starts[i]);
    else
      key.push_back(slice(lacksStart(i) ? Json() : Json(starts[i]),
                          lacksStop(i) ? Json() : Json(stops[i]), steps[i]));
  }
  return key;
}

} // namespace

bool translateSlicing(TensorFlowCall &call) {
  Json key;
  if (call.function() == "getitem")
    key = subscriptKey(call);
  else if (call.function() == "slice")
    key = blockKey(call);
  else if (call.function() == "strided_slice")
    key = stridedKey(call);
  else
    return false;
  call.addOperation("GetItem", {call.takeOperand("x"), key});
  return true;
}

} // namespace mlc::frontend
