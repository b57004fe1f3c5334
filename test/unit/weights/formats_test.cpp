#include "runtime/data/zip.h"
#include "runtime/weights/keras/hdf5_writer.h"
#include "runtime/weights/layers.h"
#include "runtime/weights/read.h"
#include "test/unit/testing/files.h"
#include "test/unit/weights/sample.h"

#include <random>

namespace mlc::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Names = std::vector<std::string>;

/// Each weight as "layer/name".
Names namesIn(const std::string &path) {
  Names names;
  weights::withContents(path, {}, [&](const weights::Contents &file) {
    for (const weights::FileLayer &layer : layersOf(file))
      for (const weights::FileWeight &weight : layer.weights)
        names.push_back(layer.label() + "/" + weight.name);
  });
  return names;
}

/// Three layers of one shape, the first two of them nested.
Sample nested(const std::string &prefix, float unit) {
  Sample sample;
  int64_t base = sample.nest(prefix + "base");
  sample.dense(prefix + "a", unit, base).dense(prefix + "b", 2 * unit, base);
  sample.dense(prefix + "head", 3 * unit);
  return sample;
}

std::vector<float> loaded(Sample sample, const std::string &path) {
  weights::load(path, sample.model, sample.state);
  return sample.values();
}

const std::vector<float> kValues = nested("", 1).values();

class EveryFormatTest : public InFolder, public ::testing::WithParamInterface<const char *> {};

INSTANTIATE_TEST_SUITE_P(, EveryFormatTest,
                         ::testing::Values("m.weights.h5", "m.h5", "m.hdf5", "m.keras", "m"));

TEST_P(EveryFormatTest, LoadsByPositionWithTheScale) {
  Sample own = nested("other_", 0);
  EXPECT_EQ(weights::load(nested("", 1).save(GetParam(), 0.25), own.model, own.state).scale, 0.25);
  EXPECT_EQ(own.values(), kValues);
}

TEST_P(EveryFormatTest, LoadsWhateverIsFrozenOnEitherSide) {
  Sample saved = nested("", 1), own = nested("", 0);
  own.freeze("a");
  EXPECT_EQ(loaded(std::move(own), saved.save(GetParam())), kValues);
  saved.freeze("a");
  EXPECT_EQ(loaded(nested("", 0), saved.save(GetParam())), kValues);
  own = nested("other_", 0);
  own.freeze("other_a");
  EXPECT_EQ(loaded(std::move(own), GetParam()), kValues);
}

TEST_P(EveryFormatTest, NeedsExactlyTheModelsLayers) {
  Sample longer = nested("", 1);
  longer.dense("more", 4).save(GetParam());
  EXPECT_THAT(refusal([] { loaded(nested("", 0), GetParam()); }), HasSubstr("--warm-start"));
  nested("", 1).save(GetParam());
  EXPECT_THAT(refusal([&] { loaded(std::move(longer), GetParam()); }), HasSubstr("--warm-start"));
}

TEST_P(EveryFormatTest, WritesTheSameBytesAgain) {
  for (std::string folder : {"a/", "b/"}) {
    std::filesystem::create_directory(folder);
    nested("", 1).save(folder + GetParam());
  }
  for (const auto &entry : std::filesystem::directory_iterator("a"))
    EXPECT_EQ(read(entry.path()), read("b" / entry.path().filename()));
}

class FormatsTest : public InFolder {
protected:
  /// A weights-only .h5 file with one group.
  static std::string writeLegacy(const std::string &layer, const Names &weightNames) {
    Sample sample;
    sample.dense("", 1);
    weights::keras::Hdf5Writer file;
    file.setAttribute("", "layer_names", Names{layer});
    file.setAttribute(layer, "weight_names", weightNames);
    for (const std::string &name : weightNames)
      if (name != "../missing")
        file.addWeight(layer + "/" + name, sample.model.variables[0], sample.state[0]);
    return write("m.h5", file.bytes());
  }
};

TEST_F(FormatsTest, KnowsEachGenerationsNamesInAnH5File) {
  EXPECT_THAT(namesIn(writeLegacy("conv1", {"conv1_W_1:0", "conv1_b_1:0"})),
              ElementsAre("conv1/W", "conv1/b"));
  EXPECT_THAT(namesIn(writeLegacy("base", {"bn_1_gamma", "dense_1_W", "bn_1_running_std"})),
              ElementsAre("base/bn_1/gamma", "base/bn_1/running_std", "base/dense_1/W"));
  EXPECT_THAT(namesIn(writeLegacy("conv1/conv", {"conv1/conv_2/kernel:0"})),
              ElementsAre("conv1/conv/kernel"));
  EXPECT_THAT(namesIn(writeLegacy("rnn", {"model/rnn/simple_rnn_cell_4/kernel:0"})),
              ElementsAre("rnn/kernel"));
  EXPECT_THAT(namesIn(writeLegacy("base", {"model/base/dense/kernel"})),
              ElementsAre("base/dense/kernel"));
  EXPECT_THAT(namesIn(writeLegacy("mlc", {"param_0"})), ElementsAre("mlc/param_0"));
  EXPECT_THAT(refusal([] { namesIn(writeLegacy("a", {"../missing"})); }),
              HasSubstr("it lists a weight 'a/../missing', but does not hold it"));
}

TEST_F(FormatsTest, SplitsLongListsOfNames) {
  Sample sample;
  int64_t base = sample.nest("base");
  for (int i = 0; i < 2100; ++i)
    sample.dense("dense_" + std::to_string(i), 1, base);
  Names names = namesIn(sample.save("m.h5"));
  EXPECT_EQ(names.size(), 4200);
  EXPECT_EQ(names.back(), "base/dense_2099/bias");
}

TEST_F(FormatsTest, NamesAnArchivesLayersFromItsConfig) {
  Sample sample;
  sample.dense("", 1);
  weights::keras::Hdf5Writer file;
  file.addWeight("_layer_checkpoint_dependencies\\functional\\_layer_checkpoint_dependencies\\"
                 "conv2d_transpose_1/vars/0",
                 sample.model.variables[0], sample.state[0]);
  std::string image = file.bytes();
  auto writeArchive = [&](std::string_view config, const char *member = "model.weights.h5") {
    OutputFile output("m.keras");
    data::writeZip(output, {{"config.json", config}, {member, std::string_view(image)}});
    output.commit();
    return "m.keras";
  };
  EXPECT_THAT(namesIn(writeArchive(R"({"config": {"layers": [7,
      {"class_name": "Functional", "config": {"name": "base", "layers": [
        {"class_name": "Conv2DTranspose", "config": {"name": "first"}},
        {"class_name": "Conv2DTranspose", "config": {"name": "second"}}]}}]}})")),
              ElementsAre("base/second/"));
  EXPECT_THAT(namesIn(writeArchive(std::string(1 << 18, '['))),
              ElementsAre("layers/functional/layers/conv2d_transpose_1/"));
  EXPECT_THAT(refusal([&] { namesIn(writeArchive("{}", "x.npy")); }),
              HasSubstr("not a .keras file: it has no model.weights.h5"));
}

TEST_F(FormatsTest, RefusesNamesThatNearlyHaveASuffix) {
  std::filesystem::create_directory("folder");
  write("notes", "");
  for (auto [name, reason] : std::map<std::string, std::string>{{"m.H5", "lower case"},
                                                                {"m.Keras", "lower case"},
                                                                {"m.index", "without .index"},
                                                                {"m.mlc", "--model-dir"},
                                                                {"m.h5/", "names a folder"},
                                                                {"folder", "names a folder"},
                                                                {"notes", "is a file itself"},
                                                                {"no/m", "does not exist"}})
    EXPECT_THAT(refusal([&] { weights::checkCanSave(name); }), HasSubstr(reason));
  EXPECT_EQ(filesHere().size(), 2);
}

TEST_F(FormatsTest, SaysWhatAFileIsNot) {
  auto problem = [](const std::string &path) { return refusal([&] { namesIn(path); }); };
  EXPECT_THAT(problem("."), HasSubstr("is a folder without a checkpoint"));
  EXPECT_THAT(problem("missing"), HasSubstr("No such file"));
  EXPECT_THAT(problem(write("m.h5", "")), HasSubstr("is empty"));
  EXPECT_THAT(problem(write("m.h5", "{}")), HasSubstr("is not a file of weights"));
  EXPECT_THAT(problem(write("m.h5", "version https://git-lfs")), HasSubstr("Git LFS pointer"));
}

TEST_F(FormatsTest, ReadsOrRefusesDamagedFiles) {
  std::mt19937 random(1);
  for (const char *path : {"m.h5", "m.keras"}) {
    std::string whole = read(nested("", 1).save(path));
    auto problem = [](std::string_view content) {
      return refusal([&] { loaded(nested("", 0), rewrite("damaged", content)); });
    };
    for (size_t size = 4; size < whole.size(); size += 397)
      EXPECT_THAT(problem(whole.substr(0, size)), HasSubstr("cut off"));
    for (size_t sector = 0; sector + 512 <= whole.size(); sector += 512)
      EXPECT_NO_THROW(problem(std::string(whole).replace(sector, 512, 512, '\0')));
    for (int trial = 0; trial < 200; ++trial) {
      std::string damaged = whole;
      damaged[random() % damaged.size()] = static_cast<char>(random());
      EXPECT_NO_THROW(problem(damaged));
    }
  }
}

} // namespace
} // namespace mlc::testing
