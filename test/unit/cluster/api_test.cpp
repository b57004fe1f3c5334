// A cluster through the C API, whose worker is a child process.
#include "runtime/api/image.h"
#include "runtime/device/cpu/backend.h"
#include "test/unit/cluster/free_port.h"

#include <gmock/gmock.h>
#include <sys/wait.h>

namespace mlc::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// Two replicas of two rows each. It predicts its input plus 100 times the task's RANK.
const mlc_model_image *image() {
  abi::Command predict{.count = 1,
                       .buffers = {{abi::Space::External, 0}, {abi::Space::External, 2}}};
  static const std::vector<uint8_t> kProgram = abi::serialize(
      {.model = {.batchSize = 4,
                 .batchCapacity = 4,
                 .inputs = {{"x", abi::DType::F32, {1}}},
                 .outputs = {{"y", {1}}}},
       .schedule = {
           .replicas = 2,
           .functions = {
               {abi::entry::kInit, true, {{false, 8}}},
               {abi::entry::kPredict, true, {{true, 8}, {false, 4}}, {{true, 8}}, {predict}}}}});
  static const abi::Kernel kKernel = [](void *const *buffers, int64_t, int64_t) {
    for (int row : {0, 1})
      static_cast<float *>(buffers[1])[row] =
          static_cast<float *>(buffers[0])[row] + 100 * std::stof(std::getenv("RANK"));
  };
  static const abi::Image kImage{.version = abi::kVersion,
                                 .program = kProgram.data(),
                                 .programBytes = kProgram.size(),
                                 .kernels = &kKernel,
                                 .backend = &mlc_cpu_backend};
  static const mlc_model_image kHandle{&kImage};
  return &kHandle;
}

class ClusterApi : public ::testing::Test {
protected:
  void SetUp() override {
    clearenv();
    setenv("WORLD_SIZE", "2", 1);
    setenv("RANK", "0", 1);
    setenv("MLC_CHIEF", ("127.0.0.1:" + std::to_string(freePort())).c_str(), 1);
  }

  void TearDown() override {
    mlc_model_destroy(model);
    mlc_cluster_destroy(cluster);
  }

  bool join() {
    mlc_model_options options = MLC_MODEL_OPTIONS_INIT;
    bool hasJoined = mlc_cluster_join(image(), nullptr, &cluster) == MLC_OK;
    options.cluster = cluster;
    return hasJoined && mlc_model_create(image(), &options, &model) == MLC_OK;
  }

  mlc_status predict() {
    const float x[] = {1, 2, 3};
    const void *inputs[] = {x};
    mlc_batch batch{sizeof batch, 3, inputs};
    float *outputs[] = {y.data()};
    return mlc_model_predict_step(model, &batch, outputs);
  }

  mlc_cluster *cluster = nullptr;
  mlc_model *model = nullptr;
  std::array<float, 3> y{};
};

TEST_F(ClusterApi, AModelIsAloneUnlessItIsGivenACluster) {
  ASSERT_EQ(mlc_model_create(image(), nullptr, &model), MLC_OK);
  ASSERT_EQ(predict(), MLC_OK);
  EXPECT_THAT(y, ElementsAre(1, 2, 3));
  EXPECT_EQ(mlc_serve(model, nullptr, nullptr, nullptr), MLC_BAD_INPUT);
  EXPECT_THAT(mlc_error_message(), HasSubstr("only for the model of a cluster's worker"));
}

TEST_F(ClusterApi, TheChiefsOwnRowsAndItsStatusReachAWorker) {
  pid_t worker = fork();
  if (worker == 0) {
    setenv("RANK", "1", 1);
    bool waitsForOrders = join() && predict() == MLC_BAD_INPUT;
    _exit(waitsForOrders ? mlc_serve(model, nullptr, nullptr, nullptr) : -1);
  }
  ASSERT_TRUE(join()) << mlc_error_message();
  EXPECT_EQ(mlc_cluster_role(cluster), MLC_CHIEF);
  EXPECT_EQ(predict(), MLC_OK) << mlc_error_message();
  EXPECT_THAT(y, ElementsAre(1, 2, 103));
  EXPECT_EQ(mlc_cluster_finish(cluster, MLC_STOPPED, "enough"), MLC_STOPPED);
  EXPECT_NE(predict(), MLC_OK);

  int status = 0;
  waitpid(worker, &status, 0);
  EXPECT_EQ(WEXITSTATUS(status), MLC_STOPPED);
}

} // namespace
} // namespace mlc::testing
