// Hooks that a host program registers through the C API.
#include "runtime/api/mlc.h"
#include "runtime/api/mlc_hook.h"
#include "test/unit/api/line_model.h"
#include "test/unit/testing/files.h"

#include <cmath>
#include <functional>

namespace mlc::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// Trains w * x towards 1, in three epochs of one step. With x = 1, a step adds 2 * rate * (1 - w).
class UserHook : public InFolder {
protected:
  using Body = std::function<void(mlc_hook_job *)>;

  void SetUp() override {
    InFolder::SetUp();
    write("ones.npy", floatNpy("(4, 1)", {1, 1, 1, 1}));
    const char *sources[] = {"x=ones.npy", "y=ones.npy"};
    mlc_data_options files = MLC_DATA_OPTIONS_INIT;
    files.sources = {sources, 2};
    ASSERT_EQ(mlc_data_open(&files, &data), MLC_OK);
    ASSERT_EQ(mlc_model_create(lineModel(), nullptr, &model), MLC_OK);
    options.epochs = 3;
  }

  ~UserHook() override {
    mlc_model_destroy(model);
    mlc_data_destroy(data);
  }

  mlc_status fit(mlc_hook_function *mlc_hook::*event, Body body) {
    mlc_hook used = hook;
    used.context = &body;
    used.*event = [](void *context, mlc_hook_job *job) { (*static_cast<Body *>(context))(job); };
    const mlc_hook *hooks[] = {&used};
    mlc_callbacks callbacks = MLC_CALLBACKS_INIT;
    callbacks.hooks = hooks;
    callbacks.hook_count = 1;
    return mlc_fit(model, data, &options, &callbacks);
  }

  float weight() {
    float value = NAN;
    mlc_model_read_weight(model, "line/kernel", &value, sizeof value);
    return value;
  }

  mlc_model *model = nullptr;
  mlc_data *data = nullptr;
  mlc_fit_options options = MLC_FIT_OPTIONS_INIT;
  mlc_hook hook = MLC_HOOK_INIT;
};

TEST_F(UserHook, WritesWeightsAndSetsTheRate) {
  auto steer = [](mlc_hook_job *job) {
    const mlc_hook_weight *kernel = job->weight(job, 0);
    EXPECT_THAT(std::vector(kernel->shape, kernel->shape + kernel->rank), ElementsAre(1, 1));
    EXPECT_EQ(job->weight(job, 1), nullptr);
    float value = 5;
    EXPECT_TRUE(job->write_weight(job, kernel->name, &value, kernel->count));
    EXPECT_TRUE(job->set_learning_rate(job, 0.25));
    EXPECT_EQ(job->learning_rate(job), 0.25);
  };
  ASSERT_EQ(fit(&mlc_hook::before_step, steer), MLC_OK);
  EXPECT_EQ(weight(), 3);
}

TEST_F(UserHook, SeesWhatKerasCallbacksLogAndStopsTheJob) {
  const char *specs[] = {"ReduceLROnPlateau"};
  options.callback_specs = {specs, 1};
  options.validation_data = data;
  auto stop = [](mlc_hook_job *job) {
    const mlc_hook_metrics *metrics = job->metrics(job);
    EXPECT_THAT(std::vector<std::string>(metrics->names, metrics->names + metrics->count),
                ElementsAre("loss", "val_loss", "learning_rate"));
    EXPECT_EQ(metrics->values[0], 1);
    EXPECT_NEAR(job->metric(job, "val_loss"), 0.64, 1e-6);
    EXPECT_TRUE(std::isnan(job->metric(job, "accuracy")));
    EXPECT_EQ(job->progress(job)->epochs, 3);
    job->stop(job);
  };
  ASSERT_EQ(fit(&mlc_hook::end_epoch, stop), MLC_OK);
  EXPECT_FLOAT_EQ(weight(), 0.2F);
}

TEST_F(UserHook, APathThatGoesBadAfterAStepIsAFailureAndNotBadInput) {
  const char *specs[] = {"ModelCheckpoint('w.weights.h5')"};
  options.callback_specs = {specs, 1};
  auto block = [](mlc_hook_job *) { std::filesystem::create_directory("w.weights.h5"); };
  EXPECT_EQ(fit(&mlc_hook::after_step, block), MLC_FAILED);
  EXPECT_THAT(mlc_error_message(), HasSubstr("it names a folder"));
}

TEST_F(UserHook, FailsWithItsFirstMessage) {
  hook.name = "mine";
  auto fail = [](mlc_hook_job *job) {
    job->fail(job, "first {} %s");
    job->fail(job, "second");
  };
  EXPECT_EQ(fit(&mlc_hook::begin, fail), MLC_BAD_INPUT);
  EXPECT_EQ(fit(&mlc_hook::after_step, fail), MLC_FAILED);
  EXPECT_STREQ(mlc_error_message(), "hook 'mine': first {} %s");
  EXPECT_FLOAT_EQ(weight(), 0.2F);
}

TEST_F(UserHook, FailsTheJobByAWrongCall) {
  float values[2] = {};
  auto problemOf = [&](const std::function<bool(mlc_hook_job *)> &call) -> std::string {
    EXPECT_EQ(fit(&mlc_hook::after_step, [&](auto *job) { EXPECT_FALSE(call(job)); }), MLC_FAILED);
    return mlc_error_message();
  };
  EXPECT_THAT(problemOf([&](auto *job) { return job->read_weight(job, "bias", values, 1); }),
              HasSubstr("no weight named 'bias'"));
  EXPECT_THAT(
      problemOf([&](auto *job) { return job->write_weight(job, "line/kernel", values, 2); }),
      HasSubstr("a count of 1, not 2"));
  EXPECT_THAT(problemOf([](auto *job) { return job->read_weight(job, "line/kernel", nullptr, 1); }),
              HasSubstr("must not be NULL"));
  EXPECT_THAT(problemOf([](auto *job) { return job->set_learning_rate(job, -1); }),
              HasSubstr("0 or more"));
}

TEST_F(UserHook, IsRefusedIfItIsNewerOrNotSetUp) {
  auto never = [](mlc_hook_job *) { ADD_FAILURE(); };
  ++hook.version;
  EXPECT_EQ(fit(&mlc_hook::begin, never), MLC_BAD_INPUT);
  EXPECT_THAT(mlc_error_message(), HasSubstr("newer mlc_hook.h"));
  hook = {};
  EXPECT_EQ(fit(&mlc_hook::begin, never), MLC_BAD_INPUT);
  EXPECT_THAT(mlc_error_message(), HasSubstr("start from MLC_HOOK_INIT"));
}

} // namespace
} // namespace mlc::testing
