// What tasks tell each other. They run the same program, so values travel as they lie in memory.
#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace mlc::cluster {

enum class Topic : uint8_t {
  // The handshake, in this order.
  Greeting,
  Hello,
  Welcome,

  // The watch answers these itself.
  Beat,
  Roll, ///< Who is still missing.
  StopRequest,
  Complaint, ///< A worker's failure.
  Verdict,

  /// A task's part in an exchange, or a worker's answer to an order.
  Data,

  // The chief's orders to an engine.
  Prepare,
  Call,
  Fingerprint,
  StartTiming,
  StopTiming,
  Finish,

  // Its orders about data.
  OpenRows,
  OpenFeed,
  Load,
  CloseFeed,
};

/// Values are taken in the order in which they were put.
class Message {
public:
  template <typename... Values>
  explicit Message(Topic topic, const Values &...values) : topic(topic) {
    (put(values), ...);
  }

  template <typename T>
    requires std::is_trivially_copyable_v<T> && (!std::is_pointer_v<T>)
  void put(const T &value) {
    putBytes(&value, sizeof value);
  }
  void put(const std::string &text) {
    put(text.size());
    body += text;
  }
  template <typename T>
  void put(const std::vector<T> &values) {
    put(values.size());
    for (const T &value : values)
      put(value);
  }
  template <typename Key, typename T>
  void put(const std::map<Key, T> &entries) {
    put(entries.size());
    for (const auto &[key, value] : entries)
      put(key), put(value);
  }
  void putBytes(const void *from, size_t bytes) {
    body.append(static_cast<const char *>(from), bytes);
  }

  /// These throw if the message is too short.
  template <typename T>
  T take() {
    T value{};
    takeInto(value);
    return value;
  }
  void takeBytes(void *to, size_t bytes) { advance(bytes).copy(static_cast<char *>(to), bytes); }

  Topic topic;
  std::string body;

private:
  template <typename T>
    requires std::is_trivially_copyable_v<T>
  void takeInto(T &value) {
    takeBytes(&value, sizeof value);
  }
  void takeInto(std::string &text) { text = advance(take<size_t>()); }
  template <typename T>
  void takeInto(std::vector<T> &values) {
    for (auto count = take<size_t>(); count > 0; --count)
      values.push_back(take<T>());
  }
  template <typename Key, typename T>
  void takeInto(std::map<Key, T> &entries) {
    for (auto count = take<size_t>(); count > 0; --count)
      takeInto(entries[take<Key>()]);
  }

  std::string_view advance(size_t bytes) {
    if (bytes > body.size() - taken)
      throw std::runtime_error("a message from another task is malformed");
    taken += bytes;
    return std::string_view(body).substr(taken - bytes, bytes);
  }

  size_t taken = 0;
};

} // namespace mlc::cluster
