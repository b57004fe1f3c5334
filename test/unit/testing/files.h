// Files and error messages, for the runtime's tests.
#pragma once

#include "runtime/support/error.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

namespace mlc::testing {

/// Runs each test in an empty folder of its own, so that messages hold short file names.
class InFolder : public ::testing::Test {
protected:
  void SetUp() override {
    folder = std::filesystem::temp_directory_path() / "mlc-test-XXXXXX";
    ASSERT_TRUE(mkdtemp(folder.data()));
    std::filesystem::current_path(folder);
  }

  void TearDown() override {
    std::filesystem::current_path(before);
    std::filesystem::remove_all(folder);
  }

private:
  std::filesystem::path before = std::filesystem::current_path();
  std::string folder;
};

/// Returns `path`.
inline std::string write(const std::string &path, std::string_view content) {
  std::ofstream(path, std::ios::binary) << content;
  return path;
}

/// The same, for a file that is written thousands of times. Some file systems wait for the disk
/// after a file is truncated, but not after it is removed.
inline std::string rewrite(const std::string &path, std::string_view content) {
  std::filesystem::remove(path);
  return write(path, content);
}

inline std::string read(const std::string &path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

inline std::vector<std::string> filesHere() {
  std::vector<std::string> names;
  for (const auto &entry : std::filesystem::directory_iterator("."))
    names.push_back(entry.path().filename());
  return names;
}

/// The message of the `InputError` that `function` throws, or "accepted".
template <typename Function>
std::string refusal(Function function) {
  try {
    function();
  } catch (const InputError &error) {
    return error.what();
  }
  return "accepted";
}

template <typename T>
std::string bytesOf(const std::vector<T> &values) {
  return {reinterpret_cast<const char *>(values.data()), values.size() * sizeof(T)};
}

/// A version 1 .npy file with any header.
inline std::string npyWithHeader(const std::string &header, const std::string &elements = "") {
  return std::string("\x93NUMPY\1\0", 8) + bytesOf<uint16_t>({uint16_t(header.size())}) + header +
         elements;
}

inline std::string npy(const std::string &type, const std::string &shape,
                       const std::string &elements) {
  return npyWithHeader(
      "{'descr': '" + type + "', 'fortran_order': False, 'shape': " + shape + ", }\n", elements);
}

inline std::string floatNpy(const std::string &shape, const std::vector<float> &values) {
  return npy("<f4", shape, bytesOf(values));
}

} // namespace mlc::testing
