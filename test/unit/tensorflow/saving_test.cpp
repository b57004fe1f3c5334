#include "runtime/weights/layers.h"
#include "runtime/weights/weights_file.h"
#include "test/unit/tensorflow/sample.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

namespace {
/// Runs before each rename, and returns whether it is to fail.
std::function<bool()> beforeRename;
bool hasHardLinks = true;
} // namespace

// These take the place of the C library's.
extern "C" int rename(const char *from, const char *to) noexcept {
  if (beforeRename && beforeRename())
    return errno = ENOSPC, -1;
  return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

extern "C" int link(const char *from, const char *to) noexcept {
  if (!hasHardLinks)
    return errno = EPERM, -1;
  return linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
}

namespace mlc::weights::tensorflow {
namespace {

using ::testing::AnyOf;
using ::testing::ElementsAre;
using ::testing::UnorderedElementsAre;

class TensorFlowSaving : public testing::InFolder {
  void TearDown() override {
    beforeRename = nullptr;
    hasHardLinks = true;
    InFolder::TearDown();
  }
};

TEST_F(TensorFlowSaving, KeepsLayersNamesAndPreprocessing) {
  save("w");
  Contents contents = read("w").value();
  std::vector<std::string> weights;
  for (const StoredTensor &tensor : contents.tensors)
    weights.push_back(fullName(contents, tensor.layer) + " " + tensor.name + " " + tensor.key);
  EXPECT_THAT(weights,
              ElementsAre("base/rnn kernel layer_with_weights-0/layer_with_weights-0/cell/kernel"
                          "/.ATTRIBUTES/VARIABLE_VALUE",
                          "head kernel layer_with_weights-1/kernel/.ATTRIBUTES/VARIABLE_VALUE",
                          "head bias layer_with_weights-1/bias/.ATTRIBUTES/VARIABLE_VALUE"));
  EXPECT_EQ(contents.preprocessing.value().scale, 0.5);
  EXPECT_EQ(load("w"), saved());
}

TEST_F(TensorFlowSaving, KeepsTheCountOfEachNormalizationAsAnInteger) {
  abi::Model model;
  model.layers = {{"first", "Normalization", "layers/normalization"},
                  {"second", "Normalization", "layers/normalization_1"}};
  for (int64_t owner : {0, 1})
    model.variables.push_back({.layer = model.layers[owner].name,
                               .name = "count",
                               .path = model.layers[owner].path + "/vars/0",
                               .owner = owner,
                               .adapts = true});
  State state = allocateState(model);
  state[0].as<float>().front() = 150;
  state[1].as<float>().front() = 7;
  write("w", model, state, {});

  Contents contents = read("w").value();
  std::vector<int64_t> counts;
  for (const StoredTensor &tensor : contents.tensors) {
    ASSERT_EQ(tensor.dtype, "int64");
    tensor.read(std::as_writable_bytes(std::span(&counts.emplace_back(), 1)));
  }
  EXPECT_THAT(counts, ElementsAre(150, 7));
}

TEST_F(TensorFlowSaving, GivesTheSameFilesWhateverWasThere) {
  auto files = [] {
    return testing::read(kIndex) + testing::read(kShard) + testing::read("checkpoint");
  };
  save("w");
  std::string first = files();
  save("w", 7);
  testing::write("w.data-00001-of-00002", "of an earlier save");
  testing::write("w2.data-00001-of-00002", "of another checkpoint");
  save("w");
  EXPECT_EQ(files(), first);
  EXPECT_THAT(testing::filesHere(),
              UnorderedElementsAre(kIndex, kShard, "checkpoint", "w2.data-00001-of-00002"));

  testing::write(kIndex, "damaged");
  save("w");
  EXPECT_EQ(files(), first);
}

TEST_F(TensorFlowSaving, LeavesAWholeSaveWhereverItIsKilled) {
  for (bool links : {true, false}) {
    hasHardLinks = links;
    save("w", 1);
    std::vector<std::string> seen;
    beforeRename = [&] { return seen.push_back(load("w")), false; };
    save("w", 2);
    beforeRename = nullptr;
    // The last rename is the state file's.
    std::vector<std::string> expected(links ? 3 : 4, saved(1));
    expected.push_back(saved(2));
    EXPECT_EQ(seen, expected);
  }
}

TEST_F(TensorFlowSaving, SurvivesOneFailureAfterAnother) {
  auto saveUntil = [](int failing, float first) {
    beforeRename = [&] { return failing-- == 0; };
    try {
      save("w", first);
    } catch (const std::runtime_error &error) {
      EXPECT_THAT(error.what(), HasSubstr("No space left on device"));
    }
    beforeRename = nullptr;
  };
  for (int first = 0; first < 4; ++first)
    for (int second = 0; second < 4; ++second) {
      save("w", 1);
      EXPECT_THAT(testing::filesHere(), UnorderedElementsAre(kIndex, kShard, "checkpoint"));
      saveUntil(first, 2);
      std::string before = load("w");
      EXPECT_EQ(before, saved(first < 3 ? 1 : 2));
      saveUntil(second, 3);
      EXPECT_THAT(load("w"), AnyOf(before, saved(3)));
    }
}

TEST_F(TensorFlowSaving, ChangesNothingIfTheShardDoesNotFit) {
  save("w", 1);
  auto saveOnAFullDisk = [] {
    rlimit limit{100, 100};
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &limit);
    try {
      save("w", 2);
    } catch (const std::runtime_error &error) {
      std::fputs(error.what(), stderr);
    }
    _exit(0);
  };
  EXPECT_EXIT(saveOnAFullDisk(), ::testing::ExitedWithCode(0),
              "cannot write 'w.data-00000-of-00001': File too large");
  EXPECT_EQ(load("w"), saved(1));
  EXPECT_THAT(testing::filesHere(), UnorderedElementsAre(kIndex, kShard, "checkpoint"));
}

TEST_F(TensorFlowSaving, WritesTheStateFileAsTensorFlowDoes) {
  save("w");
  EXPECT_EQ(testing::read("checkpoint"),
            "model_checkpoint_path: \"w\"\nall_model_checkpoint_paths: \"w\"\n");
}

TEST_F(TensorFlowSaving, KeepsWhatACheckpointManagerRecorded) {
  std::string kept = "all_model_checkpoint_paths: \"ckpt-3\"\n"
                     "all_model_checkpoint_timestamps: 1700000000.5\n"
                     "last_preserved_timestamp: 1600000000.0\n";
  testing::write("checkpoint", "model_checkpoint_path: \"ckpt-3\"\n" + kept);
  save("w");
  EXPECT_EQ(testing::read("checkpoint"),
            "model_checkpoint_path: \"w\"\n" + kept + "all_model_checkpoint_paths: \"w\"\n");
}

TEST_F(TensorFlowSaving, APrefixMayHaveTheStateFilesName) {
  save("checkpoint", 1);
  EXPECT_NO_THROW(checkCanSave("checkpoint"));
  save("checkpoint", 2);
  EXPECT_EQ(load("checkpoint"), saved(2));
}

TEST_F(TensorFlowSaving, LeavesAnotherFileOfThatNameAlone) {
  testing::write("checkpoint", "my notes: keep");
  save("w");
  EXPECT_EQ(testing::read("checkpoint"), "my notes: keep");
  EXPECT_EQ(load("."), saved());
}

} // namespace
} // namespace mlc::weights::tensorflow
