#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <utility>

namespace mlc {

/// An open file or folder. Every failure is a `std::system_error`.
class Descriptor {
public:
  Descriptor() = default;
  /// `flags` are those of `open`.
  Descriptor(const std::filesystem::path &path, int flags);
  /// Takes over what a system call has returned, such as a socket.
  explicit Descriptor(int number) : number(number) {}
  /// A new file in `folder`, without a name, so it goes when it is closed.
  static Descriptor temporary(const std::filesystem::path &folder);
  Descriptor(Descriptor &&other) noexcept : number(std::exchange(other.number, -1)) {}
  Descriptor &operator=(Descriptor &&other) noexcept {
    std::swap(number, other.number);
    return *this;
  }
  ~Descriptor();

  int get() const { return number; }

  /// Returns how much was read, which is less than asked only at the end of the file.
  size_t readAt(int64_t offset, std::span<std::byte> into) const;
  void append(std::span<const std::byte> bytes) const;
  /// Returns once the content would survive a loss of power.
  void sync() const;

private:
  int number = -1;
};

/// Makes the names in `folder` durable.
void syncFolder(const std::filesystem::path &folder);

} // namespace mlc
