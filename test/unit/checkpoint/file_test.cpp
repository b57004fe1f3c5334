#include "test/unit/checkpoint/sample.h"

#include <crc32c/crc32c.h>
#include <sys/stat.h>

namespace mlc::checkpoint {
namespace {

using testing::bytesOf;

class File : public Sample {
protected:
  std::string savedBytes() {
    run.hooks = {{"EarlyStopping", "best"}};
    save({7});
    return testing::read(fileName(7));
  }

  /// Reads all of a file with these bytes.
  static std::string damageIn(const std::string &bytes) {
    try {
      Reader reader(testing::rewrite("copy", bytes));
      for (size_t i = 0; i < reader.manifest().model.variables.size(); ++i)
        reader.read(i);
      reader.readRun();
    } catch (const DamagedError &error) {
      return error.what();
    }
    return "none";
  }

  /// A file with right checksums around any manifest.
  std::string around(const std::string &manifest) const {
    return preamble + bytesOf<uint32_t>({uint32_t(manifest.size()), crc32c::Crc32c(manifest)}) +
           manifest;
  }

  const std::string preamble{"\x89MLCKPT\n\1\0\0\0\x0b\xdc\x78\xa2", 16};
};

TEST_F(File, HoldsTheWholeRun) {
  run = {.epochsDone = 1,
         .stepsInEpoch = 2,
         .pass = 3,
         .rowInPass = int64_t{1} << 40,
         .validatedStep = 5,
         .reportedStep = 6,
         .stoppedByHook = true,
         .seed = ~uint64_t{0},
         .learningRate = 0.1,
         .preprocessing = {.scale = 1. / 255},
         .settings = {{"--data", "not UTF-8: \xff"}, {"--seed", ""}},
         .hooks = {{"binary", std::string("\0\xff\0", 3)}, {"empty", ""}}};
  save({7});
  auto fields = [](const checkpoint::Run &r) {
    return std::tuple(r.epochsDone, r.stepsInEpoch, r.pass, r.rowInPass, r.validatedStep,
                      r.reportedStep, r.stoppedByHook, r.seed, r.learningRate,
                      r.preprocessing.scale, r.settings, r.hooks);
  };
  EXPECT_EQ(fields(Reader(fileName(7)).readRun()), fields(run));
  EXPECT_EQ(resumedStep(), 7);
}

TEST_F(File, DescribesItsModel) {
  save({7});
  Reader reader(fileName(7));
  const abi::Model &saved = reader.manifest().model;
  EXPECT_EQ(reader.version(), 1);
  EXPECT_EQ(std::tie(saved.name, saved.optimizer, saved.metrics),
            std::tie(model.name, model.optimizer, model.metrics));
  auto layer = [](const abi::Layer &l) {
    return std::tie(l.name, l.className, l.path, l.parent, l.isModel);
  };
  EXPECT_TRUE(std::ranges::equal(saved.layers, model.layers, {}, layer, layer));
  auto variable = [](const abi::Variable &v) {
    return std::tie(v.layer, v.name, v.path, v.role, v.dtype, v.shape, v.owner, v.isTrained);
  };
  EXPECT_TRUE(std::ranges::equal(saved.variables, model.variables, {}, variable, variable));
}

TEST_F(File, ReadsOnlyWhatIsAskedFor) {
  save({7});
  flipLastBit(7);
  Reader reader(fileName(7));
  EXPECT_EQ(reader.read(kKernel).size(), 24);
  EXPECT_THAT(refusal([&] { reader.read(kLossTotal); }),
              HasSubstr("'loss/total' does not match its checksum"));
}

TEST_F(File, LargeAndEmptyTensorsComeBack) {
  model.variables[kKernel].shape = model.variables[kMomentum].shape = {2049, 1025};
  model.variables[kBias].shape = {0, 3};
  save({1, 2});
  EXPECT_EQ(resumedStep(), 2);
  // Whichever thread reads it, the damage reaches the caller.
  std::fstream(fileName(2), std::ios::in | std::ios::out).seekp(-100, std::ios::end).put('\x7f');
  EXPECT_EQ(resumedStep(), 1);
}

TEST_F(File, EveryFlippedBitIsDamage) {
  std::string bytes = savedBytes();
  ASSERT_EQ(damageIn(bytes), "none");
  for (size_t bit = 0; bit < bytes.size() * 8; ++bit) {
    std::string flipped = bytes;
    flipped[bit / 8] ^= char(1 << bit % 8);
    ASSERT_THAT(damageIn(flipped), StartsWith("the checkpoint 'copy' is damaged")) << bit;
  }
}

TEST_F(File, EveryOtherLengthIsDamage) {
  std::string bytes = savedBytes();
  EXPECT_THAT(damageIn(""), EndsWith("it is empty"));
  for (size_t length = 1; length < bytes.size(); ++length)
    ASSERT_THAT(damageIn(bytes.substr(0, length)), HasSubstr("it is cut short")) << length;
  EXPECT_THAT(damageIn(bytes.substr(0, bytes.size() - 1)), EndsWith("hook 'EarlyStopping'"));
  EXPECT_THAT(damageIn(bytes + "ab"), EndsWith("it has 2 bytes too many"));
  EXPECT_THAT(damageIn(std::string(bytes.size(), '\0')), HasSubstr("does not begin as"));
}

TEST_F(File, ANewerVersionIsNotDamage) {
  save({7});
  setVersion(7, 2);
  EXPECT_THAT(refusal([] { damageIn(testing::read(fileName(7))); }),
              HasSubstr("has version 2 of the format, but this mlc reads only up to version 1"));
}

TEST_F(File, IgnoresFieldsThatItDoesNotKnow) {
  EXPECT_EQ(damageIn(around(encodeManifest(run, {}, {}) + "\xf8\x07\x01")), "none");
}

TEST_F(File, RefusesAbsurdManifests) {
  EXPECT_THAT(damageIn(preamble + bytesOf<uint32_t>({~0U, 0})), HasSubstr("claims 4.0 GiB"));
  EXPECT_THAT(damageIn(around("")), HasSubstr("cannot be parsed"));
  EXPECT_THAT(damageIn(around("\xff\xff")), HasSubstr("cannot be parsed"));

  State state = allocateState(model);
  auto with = [&](auto change) {
    abi::Model changed = model;
    change(changed, changed.variables[kKernel]);
    return damageIn(around(encodeManifest(run, changed, state)));
  };
  auto withShape = [&](const abi::Shape &shape) {
    return with([&](auto &, auto &kernel) { kernel.shape = shape; });
  };
  EXPECT_THAT(withShape({-1}), HasSubstr("impossible shape"));
  EXPECT_THAT(withShape({1L << 32, 1L << 32}), HasSubstr("impossible shape"));
  EXPECT_THAT(withShape({1L << 40}), HasSubstr("cut short"));
  EXPECT_THAT(withShape(abi::Shape(33, 1)), HasSubstr("too many axes"));
  EXPECT_THAT(with([](auto &, auto &kernel) { kernel.owner = 2; }), HasSubstr("to no layer"));
  EXPECT_THAT(with([](auto &, auto &kernel) { kernel.path = "dense/1"; }), HasSubstr("twice"));
  EXPECT_THAT(with([](auto &all, auto &) { all.layers[1].parent = 1; }), HasSubstr("comes before"));
  run.rowInPass = -1;
  EXPECT_THAT(withShape({}), HasSubstr("out of range"));
}

TEST_F(File, IsToldByContentOrByName) {
  EXPECT_TRUE(isCheckpoint(testing::write("best", savedBytes())));
  EXPECT_TRUE(isCheckpoint(testing::write("checkpoint-8.mlc", "")));
  EXPECT_FALSE(isCheckpoint(testing::write("model.h5", "\x89HDF\r\n\x1a\n")));
  EXPECT_FALSE(isCheckpoint("."));
  EXPECT_FALSE(isCheckpoint("absent"));
}

TEST_F(File, DoesNotWaitForAPipe) {
  ASSERT_EQ(mkfifo("pipe", 0600), 0);
  EXPECT_FALSE(isCheckpoint("pipe"));
  EXPECT_THAT(refusal([] { Reader("pipe"); }), HasSubstr("not a regular file"));
}

} // namespace
} // namespace mlc::checkpoint
