#include "runtime/data/array_file.h"

#include "test/unit/data/archives.h"
#include "test/unit/testing/files.h"

#include <zlib.h>

#include <cmath>
#include <random>

namespace mlc::testing {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ArrayFileTest = InFolder;

const std::string kIdx = "\0\0\x08\2\0\0\0\2\0\0\0\3\1\2\3\4\5\xff"s;

std::vector<data::StoredArray> openFile(const std::string &path) {
  data::DataFile file{path, data::readFile(path)};
  if (data::Format format = formatOf(file); format != data::Format::Arrays)
    throw InputError(describe(format));
  return openArrayFile(file);
}

data::Array arrayIn(const std::string &content) {
  return openFile(rewrite("f", content)).front().read();
}

std::vector<double> valuesOf(const data::Array &array) {
  std::vector<double> values(abi::elementCount(array.shape));
  for (int64_t i = 0; i < std::ssize(values); ++i)
    values[i] = array.at(i);
  return values;
}

std::vector<double> valuesIn(const std::string &content) { return valuesOf(arrayIn(content)); }

std::string refusalOf(const std::string &content) {
  return refusal([&] { arrayIn(content); });
}

std::string gzip(const std::string &content) {
  gzFile file = gzopen("packed", "wb");
  gzwrite(file, content.data(), content.size());
  gzclose(file);
  return read("packed");
}

template <typename T>
void expectBothByteOrders(const std::string &code, T first, T second) {
  std::string little = bytesOf<T>({first, second}), big(little.rbegin(), little.rend());
  EXPECT_THAT(valuesIn(npy("<" + code, "(2,)", little)), ElementsAre(first, second)) << code;
  EXPECT_THAT(valuesIn(npy(">" + code, "(2,)", big)), ElementsAre(second, first)) << code;
}

TEST_F(ArrayFileTest, ReadsEveryNumericType) {
  expectBothByteOrders<uint8_t>("b1", 1, 0);
  expectBothByteOrders<uint8_t>("u1", 255, 2);
  expectBothByteOrders<uint16_t>("u2", 65000, 2);
  expectBothByteOrders<uint32_t>("u4", 4000000000, 2);
  expectBothByteOrders<uint64_t>("u8", uint64_t{1} << 63, 2);
  expectBothByteOrders<int8_t>("i1", -100, 2);
  expectBothByteOrders<int16_t>("i2", -30000, 2);
  expectBothByteOrders<int32_t>("i4", -70000, 2);
  expectBothByteOrders<int64_t>("i8", -5000000000, 2);
  expectBothByteOrders<float>("f4", -0.25, 2);
  expectBothByteOrders<double>("f8", 0.1, 2);
  expectBothByteOrders<long double>("f16", 0.5, 2);
}

TEST_F(ArrayFileTest, ReadsFloat16) {
  std::string halves = bytesOf<uint16_t>({0x3c00, 0xc100, 0x7bff, 0x0001, 0xfc00, 0x7e00});
  EXPECT_THAT(valuesIn(npy("<f2", "(6,)", halves)),
              ElementsAre(1, -2.5, 65504, 0x1p-24, -INFINITY, ::testing::IsNan()));
}

TEST_F(ArrayFileTest, ReordersFortranArrays) {
  std::string header = "{'descr': '|u1', 'fortran_order': True, 'shape': (2, 3, 2)}";
  EXPECT_THAT(
      valuesIn(npyWithHeader(header, bytesOf<uint8_t>({0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11}))),
      ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11));
}

TEST_F(ArrayFileTest, ReadsEveryHeaderVersionAndSpelling) {
  std::string header = R"({"shape":(1L,2L),"fortran_order":False,"descr":"|u1"})";
  EXPECT_THAT(valuesIn(npyWithHeader(header, "\7\6")), ElementsAre(7, 6));
  auto inVersion = [&](char version) {
    return "\x93NUMPY"s + version + '\0' + bytesOf<uint32_t>({uint32_t(header.size())}) + header +
           "\7\6";
  };
  EXPECT_THAT(valuesIn(inVersion(2)), ElementsAre(7, 6));
  EXPECT_THAT(valuesIn(inVersion(3)), ElementsAre(7, 6));
  EXPECT_EQ(refusalOf(inVersion(4)), "f has .npy version 4, and mlc reads versions 1 to 3");
}

TEST_F(ArrayFileTest, ReadsIdx) {
  EXPECT_THAT(arrayIn(kIdx).shape, ElementsAre(2, 3));
  EXPECT_THAT(valuesIn(kIdx), ElementsAre(1, 2, 3, 4, 5, 255));
  EXPECT_THAT(valuesIn("\0\0\x0b\1\0\0\0\2\1\2\xff\xfe"s), ElementsAre(258, -2));
}

TEST_F(ArrayFileTest, ReadsGzipOfOneOrManyMembers) {
  EXPECT_EQ(valuesIn(gzip(kIdx)), valuesIn(kIdx));
  EXPECT_EQ(valuesIn(gzip(kIdx.substr(0, 5)) + gzip(kIdx.substr(5))), valuesIn(kIdx));
  EXPECT_THAT(valuesIn(gzip(floatNpy("(1,)", {3}))), ElementsAre(3));
}

TEST_F(ArrayFileTest, ReadsArchivesStoredOrCompressed) {
  for (int compression : {ZIP_CM_STORE, ZIP_CM_DEFLATE}) {
    writeArchive("a", {{"x", floatNpy("(2,)", {1, 2})}, {"odd", floatNpy("(1,)", {3})}},
                 compression);
    auto arrays = openFile("a");
    ASSERT_EQ(arrays.size(), 2U);
    EXPECT_EQ(arrays[1].name, "x");
    EXPECT_THAT(valuesOf(arrays[1].read()), ElementsAre(1, 2));
    EXPECT_THAT(valuesOf(arrays[0].read()), ElementsAre(3));
  }
}

TEST_F(ArrayFileTest, MapsAStoredArray) {
  auto arrays = openFile(writeArchive("a", {{"x", floatNpy("(1,)", {1})}}));
  EXPECT_EQ(arrays[0].read().elements.data(), arrays[0].read().elements.data());
}

TEST_F(ArrayFileTest, ChecksChecksums) {
  std::string archive = read(writeArchive("a", {{"x", npy("|u1", "(4,)", "abcd")}}));
  archive[archive.find("abcd")] = 'z';
  EXPECT_EQ(refusalOf(archive), "f: array 'x' is damaged: its checksum is wrong");
  std::string packed = gzip(kIdx);
  packed[packed.size() - 5] ^= 1;
  EXPECT_EQ(refusalOf(packed), "f is damaged: incorrect data check");
}

TEST_F(ArrayFileTest, RefusesWhatIsNotOneArrayOfNumbers) {
  EXPECT_THAT(refusalOf(npy("|O", "(1,)", "\x80\4")), HasSubstr("pickled Python objects"));
  EXPECT_THAT(refusalOf(npy("<U3", "(0,)", "")), HasSubstr("holds text"));
  EXPECT_THAT(refusalOf(npy("<c8", "(0,)", "")), HasSubstr("complex numbers"));
  EXPECT_THAT(refusalOf(npy("<M8[s]", "(0,)", "")), HasSubstr("not a number"));
  EXPECT_THAT(refusalOf(npyWithHeader("{'descr': [('a', '<f4')]}")), HasSubstr("named fields"));
  EXPECT_THAT(refusalOf(npyWithHeader("{'descr': '<f4'}")), HasSubstr("header cannot be read"));
  EXPECT_THAT(refusalOf(kIdx + kIdx), HasSubstr("goes on after its array of shape (2, 3)"));
}

TEST_F(ArrayFileTest, RefusesAbsurdShapesAtOnce) {
  EXPECT_THAT(refusalOf(npy("<f4", "(4294967296, 4294967296)", "")), HasSubstr("impossible shape"));
  EXPECT_THAT(refusalOf(npy("<f4", "(-1,)", "")), HasSubstr("impossible shape"));
  EXPECT_THAT(refusalOf(gzip(npy("<f4", "(1000000000000,)", ""))), HasSubstr("is cut off"));
  EXPECT_THAT(refusalOf("\0\0\x08\x40"s + std::string(256, '\0')), HasSubstr("has 64 axes"));
}

TEST_F(ArrayFileTest, NamesOtherFormats) {
  std::string record = "\3\0\0\0\0\0\0\0CRC!\x0a\1\0CRC!"s;
  EXPECT_THAT(refusalOf(""), HasSubstr("empty"));
  EXPECT_THAT(refusalOf("a,b\r\n1,2\r\n"), HasSubstr("a table"));
  EXPECT_THAT(refusalOf(record), HasSubstr("TFRecord"));
  EXPECT_THAT(refusalOf(gzip(record)), HasSubstr("TFRecord"));
  EXPECT_THAT(refusalOf("\x89PNG\r\n\x1a\n"), HasSubstr("an image"));
  EXPECT_THAT(refusalOf("\x80\4\x95\1"), HasSubstr("pickle"));
}

std::vector<std::string> samples() {
  std::string array = floatNpy("(2, 2)", {1, 2, 3, 4});
  return {array, kIdx, gzip(kIdx), read(writeArchive("a", {{"x", array}})),
          read(writeArchive("a", {{"x", array}}, ZIP_CM_DEFLATE))};
}

TEST_F(ArrayFileTest, RefusesEveryCutOffFile) {
  for (const std::string &whole : samples())
    for (size_t size = 1; size < whole.size(); ++size)
      EXPECT_THAT(refusalOf(whole.substr(0, size)), HasSubstr("f is cut off")) << size;
}

TEST_F(ArrayFileTest, ReadsOrRefusesRandomDamage) {
  std::mt19937 random(1);
  for (const std::string &whole : samples())
    for (int trial = 0; trial < 400; ++trial) {
      std::string damaged = whole;
      for (int change = 0; change <= trial % 3; ++change)
        damaged[random() % damaged.size()] = static_cast<char>(random());
      EXPECT_NO_THROW(refusal([&] { valuesIn(damaged); }));
    }
}

} // namespace
} // namespace mlc::testing
