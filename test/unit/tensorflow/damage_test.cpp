// Checksums catch accidents. So most of these files have the right checksums over wrong content.
#include "runtime/support/masked_crc.h"
#include "runtime/weights/tensorflow/table.h"
#include "runtime/weights/tensorflow/variables.h"
#include "test/unit/tensorflow/sample.h"

#include <random>

namespace mlc::weights::tensorflow {
namespace {

using namespace std::string_literals;
using testing::rewrite;

std::string varint(uint64_t number) {
  std::string bytes;
  for (; number >= 128; number >>= 7)
    bytes += static_cast<char>(number | 128);
  return bytes + static_cast<char>(number);
}

/// A field of a protobuf message.
std::string field(int number, int64_t value) { return varint(number << 3) + varint(value); }
std::string field(int number, const std::string &value) {
  return varint(number << 3 | 2) + varint(value.size()) + value;
}

std::string word(uint32_t number) { return testing::bytesOf<uint32_t>({number}); }

std::string child(int object, const std::string &name) {
  return field(1, field(1, object) + field(2, name));
}

/// An entry's type and shape.
std::string floats(const abi::Shape &shape) {
  std::string axes;
  for (int64_t length : shape)
    axes += field(2, field(1, length));
  return field(1, 1) + field(2, axes);
}

std::string mutated(std::string bytes, std::mt19937 &random) {
  for (int edits = 1 + static_cast<int>(random() % 3); edits > 0; --edits) {
    size_t at = random() % bytes.size();
    switch (random() % 4) {
    case 0: bytes[at] = static_cast<char>(random()); break;
    case 1: bytes[at] ^= static_cast<char>(1 << random() % 8); break;
    case 2: bytes.replace(at, 1, varint(~uint64_t{0} >> random() % 64)); break;
    default: bytes.insert(at, bytes.substr(random() % bytes.size(), random() % 24));
    }
  }
  return bytes;
}

/// A table whose only block of data is `block`.
std::string tableAround(const std::string &block) {
  auto sealed = [](const std::string &bytes) {
    return bytes + '\0' + word(maskedCrc(bytes + '\0'));
  };
  std::string place = varint(0) + varint(block.size()), file = sealed(block);
  std::string index = "\0\1"s + varint(place.size()) + "~" + place + word(0) + word(1);
  std::string footer = "\0\0"s + varint(file.size()) + varint(index.size());
  footer.resize(40);
  return file + sealed(index) + footer + "\x57\xfb\x80\x8b\x24\x75\x47\xdb";
}

class TensorFlowDamage : public testing::InFolder {
protected:
  void SetUp() override {
    InFolder::SetUp();
    save("w");
    index = testing::read(kIndex);
    shard = testing::read(kShard);
    records = decodeTable(index, kIndex);
  }

  static std::string outcome() {
    return refusal([] { load("w"); });
  }

  static std::string outcomeOf(const Records &changed) {
    rewrite(kIndex, encodeTable(changed));
    return outcome();
  }

  /// Keeps the sample's weights. Unlike `writeBundle`, it does not wait for the disk.
  std::string outcomeOfGraph(const std::string &graph) {
    EncodedString encoded = encodeString(graph);
    rewrite(kShard, shard + encoded.bytes);
    records[kObjectGraphKey] = field(1, 7) + field(4, std::ssize(shard)) +
                               field(5, std::ssize(encoded.bytes)) + "\x35" +
                               word(encoded.checksum);
    return outcomeOf(records);
  }

  /// A vector of four, in slices that each have their start and length.
  static Records partitioned(const std::vector<std::pair<int, int>> &slices) {
    std::string values = testing::bytesOf<float>({0, 1, 2, 3, 4, 5});
    rewrite(kShard, values);
    Records result{{"", field(1, 1)}, {"v", floats({4})}};
    for (auto [start, length] : slices) {
      result["v"] += field(7, field(1, field(1, start) + field(2, length)));
      result["\0v\0\1\1\1"s + char(128 + start) + char(128 + length)] =
          floats({length}) + field(4, 4 * start) + field(5, 4 * length) + "\x35" +
          word(maskedCrc(values.substr(4 * start, 4 * length)));
    }
    return result;
  }

  static void expectCalm(const std::string &result) {
    EXPECT_TRUE(result == "accepted" || result.starts_with("w.")) << result;
  }

  std::string index, shard;
  Records records;
  std::mt19937 random{1};
};

TEST_F(TensorFlowDamage, NoChangedByteGivesOtherValues) {
  for (const auto &[name, content] : {std::pair(kIndex, index), std::pair(kShard, shard)}) {
    for (size_t i = 0; i < content.size(); ++i) {
      std::string changed = content;
      changed[i] ^= static_cast<char>(1 << random() % 8);
      rewrite(name, changed);
      if (std::string result = outcome(); result == "accepted")
        EXPECT_TRUE(name == kIndex && load("w") == saved()) << i; // A table has unused bytes.
      else
        EXPECT_THAT(result, ::testing::StartsWith(name));
    }
    rewrite(name, content);
  }
}

TEST_F(TensorFlowDamage, AFileThatIsCutOffIsNamed) {
  for (const auto &[name, content] : {std::pair(kIndex, index), std::pair(kShard, shard)}) {
    for (size_t length = 0; length < content.size(); ++length) {
      rewrite(name, content.substr(0, length));
      EXPECT_THAT(outcome(), HasSubstr(name + " is cut off"s));
    }
    rewrite(name, content);
  }
}

TEST_F(TensorFlowDamage, FilesOfTwoSavesDoNotLoad) {
  save("w", 1);
  rewrite(kIndex, index);
  EXPECT_THAT(outcome(), HasSubstr("is damaged, or is from another save than w.index"));
}

TEST_F(TensorFlowDamage, TheFooterMayClaimAnySize) {
  for (uint64_t size : {1ULL << 31, 1ULL << 46, 1ULL << 63, -6ULL, -5ULL, -2ULL, -1ULL}) {
    std::string footer = "\0\0\0"s + varint(size);
    footer.resize(40);
    rewrite(kIndex, std::string(index).replace(index.size() - 48, 40, footer));
    EXPECT_EQ(outcome(), "w.index is damaged: a block lies outside the file");
  }
}

TEST_F(TensorFlowDamage, LengthsInABlockMayOverflowTogether) {
  rewrite(kIndex, tableAround("\0"s + varint(0xffffffff) + "\2ab" + word(0) + word(1)));
  EXPECT_EQ(outcome(), "w.index is damaged: an entry lies outside its block");
}

TEST_F(TensorFlowDamage, SharedKeysCannotFillTheMemory) {
  constexpr int kShared = 100'000;
  std::string block = "\0"s + varint(kShared) + '\0' + std::string(kShared, 'k');
  for (uint32_t i = 0; i < kShared; ++i)
    block += varint(kShared) + "\4\0"s + word(i);
  rewrite(kIndex, tableAround(block + word(0) + word(1)));
  EXPECT_THAT(outcome(), HasSubstr("w.index is too large: mlc reads an index of up to 16.0 MiB"));
}

TEST_F(TensorFlowDamage, TinyItemsCannotFillTheMemory) {
  std::string graph;
  Records many;
  for (int i = 0; i <= kMaxItems; ++i) {
    graph += field(1, "");
    many[word(i)];
  }
  EXPECT_THAT(outcomeOfGraph(graph), HasSubstr("a graph of up to 250000 objects"));
  EXPECT_THAT(outcomeOf(many), HasSubstr("and 250000 records"));
}

TEST_F(TensorFlowDamage, OtherKindsOfBundleAreExplained) {
  EXPECT_THAT(outcomeOf({{"", field(1, 1) + field(2, 1)}}), HasSubstr("big-endian machine"));
  EXPECT_THAT(outcomeOf({{"", field(1, 1) + field(3, field(2, 2))}}),
              HasSubstr("needs a reader of version 2"));
  EXPECT_THAT(outcomeOf({{"v", floats({})}}), HasSubstr("it has no valid header"));
  writeBundle("w", {{"_MLC/version", {dataType("int64"), {}, testing::bytesOf<int64_t>({2})}}});
  EXPECT_THAT(outcome(), HasSubstr("version 2 of mlc's format"));
}

TEST_F(TensorFlowDamage, AnEntryMustFitItsShard) {
  auto with = [](const std::string &entry) { return outcomeOf({{"", field(1, 1)}, {"v", entry}}); };
  EXPECT_THAT(with(floats({-1})), HasSubstr("'v' has an impossible shape"));
  EXPECT_THAT(with(floats({1LL << 31, 1LL << 31})), HasSubstr("'v' has an impossible shape"));
  EXPECT_THAT(with(floats({2}) + field(5, 4)), HasSubstr("has 4 bytes, which does not fit"));
  EXPECT_THAT(with(floats({1LL << 40}) + field(5, 1LL << 42)), HasSubstr("ends before 'v' does"));
  EXPECT_THAT(with(floats({}) + field(4, INT64_MAX) + field(5, 4)), HasSubstr("ends before"));
  EXPECT_THAT(with(floats({}) + field(3, 1)), HasSubstr("'v' has an impossible place"));
}

TEST_F(TensorFlowDamage, SlicesMustTileTheirTensor) {
  EXPECT_EQ(outcomeOf(partitioned({{1, 3}, {0, 1}})), "accepted");
  EXPECT_EQ(load("w"), testing::bytesOf<float>({0, 1, 2, 3}));
  EXPECT_THAT(outcomeOf(partitioned({{0, 3}})), HasSubstr("do not cover it"));
  EXPECT_THAT(outcomeOf(partitioned({{0, 3}, {2, 2}})), HasSubstr("overlap"));
  EXPECT_THAT(outcomeOf(partitioned({{0, 2}, {1, 2}})), HasSubstr("overlap"));
  EXPECT_THAT(outcomeOf(partitioned({{0, 2}, {3, 2}})), HasSubstr("lies outside it"));
  Records lacking = partitioned({{0, 2}, {2, 2}});
  lacking.erase(std::next(lacking.begin()));
  EXPECT_THAT(outcomeOf(lacking), HasSubstr("lacks one of its slices"));
}

TEST_F(TensorFlowDamage, TheGraphMayLoopButNotDangleOrGoOnForever) {
  EXPECT_EQ(outcomeOfGraph(field(1, child(1, "a")) + field(1, child(0, "b") + child(1, "c"))),
            "accepted");
  EXPECT_THAT(outcomeOfGraph(field(1, child(1, "a"))), HasSubstr("an object that it lacks"));
  EXPECT_THAT(outcomeOfGraph(""), HasSubstr("its object graph cannot be parsed"));
  for (auto [name, problem] :
       {std::pair("a", "nested too deeply"), std::pair("", "without a name")}) {
    std::string chain;
    for (int i = 1; i < 100'000; ++i)
      chain += field(1, child(i, name));
    EXPECT_THAT(outcomeOfGraph(chain + field(1, "")), HasSubstr(problem));
  }
}

TEST_F(TensorFlowDamage, MutatedBlocksAreReadOrRefused) {
  std::string entries;
  for (const auto &[key, value] : records)
    entries += '\0' + varint(key.size()) + varint(value.size()) + key + value;
  std::string block = entries + word(0) + word(1);
  rewrite(kIndex, tableAround(block));
  ASSERT_EQ(load("w"), saved());
  for (int i = 0; i < 2000; ++i) {
    rewrite(kIndex, tableAround(mutated(block, random)));
    expectCalm(outcome());
  }
}

TEST_F(TensorFlowDamage, MutatedRecordsAreReadOrRefused) {
  for (bool isSliced : {false, true}) {
    Records valid = isSliced ? partitioned({{0, 1}, {1, 3}}) : records;
    for (int i = 0; i < 2000; ++i) {
      Records changed = valid;
      std::string &record = std::next(changed.begin(), random() % changed.size())->second;
      record = mutated(record, random);
      expectCalm(outcomeOf(changed));
    }
  }
}

TEST_F(TensorFlowDamage, MutatedGraphsAreReadOrRefused) {
  std::string graph(openBundle("w").at(kObjectGraphKey).text());
  ASSERT_EQ(outcomeOfGraph(graph), "accepted");
  for (int i = 0; i < 2000; ++i)
    expectCalm(outcomeOfGraph(mutated(graph, random)));
}

} // namespace
} // namespace mlc::weights::tensorflow
