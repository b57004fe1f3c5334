// Hooks and checkpoints around the host's own steps.
#include "runtime/api/mlc_hook.h"
#include "test/unit/api/line_model.h"
#include "test/unit/api/statuses.h"
#include "test/unit/testing/files.h"

#include <format>
#include <functional>

namespace mlc::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// Trains w * x towards 1 at x = 1, where a step adds 2 * rate * (1 - w).
class LoopTest : public InFolder {
protected:
  void SetUp() override {
    InFolder::SetUp();
    renew();
  }

  void TearDown() override {
    mlc_model_destroy(model);
    InFolder::TearDown();
  }

  void renew() {
    mlc_model_destroy(model);
    mlc_model_options options = MLC_MODEL_OPTIONS_INIT;
    options.context = &notes;
    options.on_note = [](void *all, const char *text) { *static_cast<std::string *>(all) += text; };
    EXPECT_OK(mlc_model_create(lineModel(), &options, &model));
  }

  /// With a hook that records each call as "name epoch step", and then does its entry of `actions`.
  mlc_status begin() {
    mlc_hook hook = MLC_HOOK_INIT;
    hook.context = this;
#define RECORD(name)                                                                               \
  hook.name = [](void *test, mlc_hook_job *job) {                                                  \
    static_cast<LoopTest *>(test)->record(#name, job);                                             \
  }
    RECORD(begin);
    RECORD(before_step);
    RECORD(after_step);
    RECORD(after_validation);
    RECORD(end_epoch);
    RECORD(end);
    RECORD(abandon);
    const mlc_hook *hooks[] = {&hook};
    mlc_callbacks all = callbacks;
    all.hooks = hooks;
    all.hook_count = 1;
    return mlc_model_begin_loop(model, &all);
  }

  void record(const std::string &name, mlc_hook_job *job) {
    calls.push_back(
        std::format("{} {} {}", name, job->progress(job)->epoch, job->progress(job)->step));
    if (actions.contains(name))
      actions[name](job);
  }

  mlc_status step(decltype(&mlc_model_train_step) function = mlc_model_train_step) {
    const float one = 1;
    const void *buffers[] = {&one};
    mlc_batch batch{sizeof batch, 1, buffers, buffers};
    return function(model, &batch);
  }

  mlc_status fit(int64_t epochs) {
    write("ones.npy", floatNpy("(8,)", {1, 1, 1, 1, 1, 1, 1, 1}));
    const char *sources[] = {"x=ones.npy", "y=ones.npy"};
    mlc_data_options files{sizeof files, {sources, 2}};
    mlc_data *data = nullptr;
    EXPECT_OK(mlc_data_open(&files, &data));
    mlc_fit_options options = MLC_FIT_OPTIONS_INIT;
    options.epochs = epochs;
    options.model_dir = "run";
    mlc_status status = mlc_fit(model, data, &options, nullptr);
    mlc_data_destroy(data);
    return status;
  }

  float weight() {
    float value = -1;
    EXPECT_OK(mlc_model_read_weight(model, "line/kernel", &value, sizeof value));
    return value;
  }

  std::vector<int64_t> counts() {
    return {mlc_model_epochs_done(model), mlc_model_steps_done(model)};
  }

  mlc_model *model = nullptr;
  mlc_callbacks callbacks = MLC_CALLBACKS_INIT;
  std::map<std::string, std::function<void(mlc_hook_job *)>> actions;
  std::vector<std::string> calls;
  std::string notes;
};

TEST_F(LoopTest, GivesHooksTheCallsOfAJob) {
  actions["end_epoch"] = [](mlc_hook_job *job) {
    EXPECT_EQ(job->metric(job, "loss"), 1);
    EXPECT_NEAR(job->metric(job, "val_loss"), 0.64, 1e-6);
    job->set_learning_rate(job, 0.5);
  };
  EXPECT_OK(begin());
  EXPECT_OK(step());
  EXPECT_OK(step(mlc_model_eval_step));
  EXPECT_OK(mlc_model_end_epoch(model));
  EXPECT_OK(step());
  EXPECT_OK(mlc_model_end_loop(model));
  EXPECT_OK(step());
  EXPECT_THAT(calls, ElementsAre("begin 1 0", "before_step 1 0", "after_step 1 1",
                                 "before_step 1 1", "after_step 1 1", "after_validation 1 1",
                                 "end_epoch 1 1", "before_step 2 1", "after_step 2 2", "end 2 2"));
  EXPECT_FLOAT_EQ(weight(), 1);
  EXPECT_THAT(counts(), ElementsAre(1, 3));
}

TEST_F(LoopTest, LeavesARequestToStopToTheHost) {
  callbacks.progress_seconds = 0;
  callbacks.on_event = [](void *, const mlc_event *event) { return event->step != 2; };
  actions["end_epoch"] = [](mlc_hook_job *job) { job->stop(job); };
  EXPECT_OK(begin());
  EXPECT_OK(step());
  EXPECT_EQ(step(), MLC_STOPPED);
  EXPECT_OK(step());
  EXPECT_EQ(mlc_model_end_epoch(model), MLC_STOPPED);
  EXPECT_THAT(counts(), ElementsAre(1, 3));
  renew();
  EXPECT_EQ(calls.back(), "abandon 1 3");
}

TEST_F(LoopTest, IsAbandonedByAFailureButNotByBadInput) {
  actions["after_step"] = [](mlc_hook_job *job) { job->fail(job, "no"); };
  EXPECT_OK(begin());
  EXPECT_EQ(mlc_model_train_step(model, nullptr), MLC_BAD_INPUT);
  EXPECT_EQ(step(), MLC_FAILED);
  EXPECT_STREQ(mlc_error_message(), "hook 'unnamed': no");
  EXPECT_EQ(calls.back(), "abandon 1 1");
  EXPECT_THAT(badInput(mlc_model_end_loop(model)), HasSubstr("in no loop"));
}

TEST_F(LoopTest, RefusesWhatWouldGoBehindTheHooksBack) {
  actions["before_step"] = actions["abandon"] = [&](mlc_hook_job *) {
    EXPECT_THAT(badInput(step()), HasSubstr("a callback must not"));
    EXPECT_THAT(badInput(mlc_model_end_loop(model)), HasSubstr("a callback must not"));
    EXPECT_GE(weight(), 0);
  };
  EXPECT_OK(begin());
  EXPECT_OK(step());
  for (const std::string &refusal :
       {badInput(begin()), badInput(mlc_model_init(model, 0)),
        badInput(mlc_model_restore_checkpoint(model, "run")), badInput(fit(1))})
    EXPECT_THAT(refusal, HasSubstr("call mlc_model_end_loop first"));
  EXPECT_THAT(counts(), ElementsAre(0, 1));
}

TEST_F(LoopTest, ACheckpointHoldsAllThatTrainingGoesOnFrom) {
  actions["after_step"] = [](mlc_hook_job *job) { job->set_state(job, "kept", 5); };
  EXPECT_OK(mlc_model_set_learning_rate(model, 0.25));
  EXPECT_OK(begin());
  EXPECT_OK(step());
  EXPECT_OK(mlc_model_end_epoch(model));
  EXPECT_OK(mlc_model_set_input_scale(model, 2));
  EXPECT_OK(mlc_model_save_checkpoint(model, "a/run", 0));

  renew();
  EXPECT_OK(mlc_model_restore_checkpoint(model, "a/run/checkpoint-1.mlc"));
  actions["begin"] = [](mlc_hook_job *job) {
    size_t size = 0;
    EXPECT_STREQ(static_cast<const char *>(job->state(job, &size)), "kept");
    EXPECT_TRUE(job->progress(job)->is_resumed);
    EXPECT_EQ(job->metric(job, "loss"), 1);
  };
  EXPECT_OK(begin());
  EXPECT_EQ(calls.back(), "begin 2 1");
  EXPECT_EQ(weight(), 0.5);
  EXPECT_EQ(mlc_model_learning_rate(model), 0.25);
  EXPECT_EQ(mlc_model_input_scale(model), 2);
}

TEST_F(LoopTest, KeepsTheNewestCheckpointsAndPassesOverADamagedOne) {
  EXPECT_EQ(badInput(mlc_model_restore_checkpoint(model, "run")),
            "there is no checkpoint in 'run'");
  for (int i = 0; i < 3; ++i) {
    EXPECT_OK(step());
    EXPECT_OK(mlc_model_save_checkpoint(model, "run", 2));
  }
  EXPECT_FALSE(std::filesystem::exists("run/checkpoint-1.mlc"));
  EXPECT_OK(mlc_model_init(model, 0));
  EXPECT_THAT(badInput(mlc_model_save_checkpoint(model, "run", 2)),
              HasSubstr("cannot save step 0 beside the later 'run/checkpoint-3.mlc'"));

  std::filesystem::resize_file("run/checkpoint-3.mlc", 40);
  EXPECT_EQ(mlc_model_restore_checkpoint(model, "run/checkpoint-3.mlc"), MLC_BAD_INPUT);
  EXPECT_EQ(weight(), 0);
  EXPECT_OK(mlc_model_restore_checkpoint(model, "run"));
  EXPECT_THAT(notes, HasSubstr("using 'checkpoint-2.mlc' instead"));
  EXPECT_FLOAT_EQ(weight(), 0.36F);
  EXPECT_OK(mlc_model_save_checkpoint(model, "run", 2));
}

TEST_F(LoopTest, JobsAndStepsGoOnFromEachOthersCheckpoints) {
  EXPECT_OK(mlc_model_set_learning_rate(model, 0.25));
  EXPECT_OK(step());
  EXPECT_OK(mlc_model_end_epoch(model));
  EXPECT_OK(mlc_model_save_checkpoint(model, "run", 0));
  for (int run = 0; run < 2; ++run) { // The second has nothing left to do.
    renew();
    EXPECT_OK(fit(2));
    EXPECT_THAT(counts(), ElementsAre(2, 3));
  }
  renew();
  EXPECT_OK(mlc_model_restore_checkpoint(model, "run"));
  EXPECT_OK(step());
  EXPECT_THAT(counts(), ElementsAre(2, 4));
  EXPECT_FLOAT_EQ(weight(), 1 - 1.0F / 16);
}

} // namespace
} // namespace mlc::testing
