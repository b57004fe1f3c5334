"""--model-dir: a job that is run again, to go further, ends as one that was left alone."""

import json
import re

import numpy as np
import pytest
import resumable
from model_json import layer, sequential
from resumable import PLATEAU, RUN, TRAIN, Running, checkpoints, last_weights, train

DECAY = "ExponentialDecay(initial_learning_rate=0.02, decay_steps=10, decay_rate=0.5)"
SCHEDULE = f"AdamW(learning_rate={DECAY}, weight_decay=0.1)"
SOURCES = [["--weights", "w.weights.h5"], RUN]
everywhere = pytest.mark.parametrize("place", resumable.PLACES)


def rates_in(stderr):
    return [float(rate) for rate in re.findall(r"learning_rate: (\S+)  steps/s", stderr)]


@everywhere
def test_raised_totals_go_on_as_one_long_run(job, place):
    program = job(place, SCHEDULE)
    flags = ["--log-step-count-steps", 1]
    weights, epochs, log = train(program, "--epochs", 3, *flags)
    parts = [train(program, *RUN, "--steps", steps, *flags) for steps in (5, 10, 13, 30)]
    assert parts[-1][0] == weights
    assert [[epoch["step"] for epoch in part[1]] for part in parts] == [[5], [10], [13], [20, 30]]
    assert parts[1][1] + parts[3][1] == epochs
    assert "note: resuming from run/checkpoint-13.mlc, after 13 steps\n" in parts[-1][2]
    assert "changed" not in parts[-1][2]
    rates = [rate for part in parts for rate in rates_in(part[2])]
    assert rates == rates_in(log)
    np.testing.assert_allclose(rates, 0.02 * 0.5 ** (np.arange(1, 31) / 10), rtol=1e-3)


def test_a_job_ends_with_its_averages_but_goes_on_from_its_weights(job):
    program = job(optimizer="Nadam(0.05, use_ema=True, gradient_accumulation_steps=3)")
    parts = {steps: train(program, *RUN, "--steps", steps)[0] for steps in (7, 10, 17)}
    for steps, weights in parts.items():
        assert weights == train(program, "--steps", steps)[0]
    assert train(program, *RUN, "--steps", 17)[:2] == (parts[17], [])
    last, saved = (program.evaluate("rows.npz", *source) for source in SOURCES)
    assert saved == last
    assert train(program, *RUN, "--steps", 20)[0] == train(program, "--steps", 20)[0]


def test_a_schedule_rules_out_another_rate(job):
    program = job(optimizer=SCHEDULE)
    for flags in ["--learning-rate", 0.1], PLATEAU:
        assert "schedule" in program(*TRAIN, *flags, status=2).stderr


def test_a_checkpoint_moves_among_replica_counts_and_targets(job, has_cuda):
    train(job(), "--steps", 25)
    expected = last_weights(job())
    places = ["cpu3", "gpu2" if has_cuda else "cpu3", "cpu1", "cpu3"]
    for place, steps in zip(places, (4, 13, 17, 25), strict=True):
        # Saving the weights also checks that all replicas hold the same values.
        _, _, notes = train(job(place), *RUN, "--steps", steps)
    np.testing.assert_allclose(last_weights(job()), expected, atol=2e-4)
    assert "note: changed since that checkpoint:\n  --replicas: was 1, is 3\n" in notes


def test_each_row_is_seen_once_across_batch_sizes(compiled, tmp_path):
    # Each row has a weight of its own, which stays 0 until the row is seen. Each loss is then 1.
    counter = sequential(
        layer("InputLayer", "row", batch_shape=[None, 23]),
        layer("Dense", "seen", units=1, use_bias=False, kernel_initializer="zeros"),
    )
    np.savez(tmp_path / "rows.npz", x=np.eye(23), y=np.ones(23))
    small, large = (
        compiled(counter, "--loss", "mse", "--optimizer", "sgd", "--batch-size", n, "--replicas", r)
        for n, r in [("3", "1"), ("8", "3")]
    )
    train(small, *RUN, "--steps", 2)
    assert np.count_nonzero(last_weights(small)) == 6
    _, [epoch], notes = train(large, *RUN, "--epochs", 1)
    assert (epoch["epoch"], epoch["step"], epoch["loss"]) == (1, 2 + 3, 1)
    assert np.count_nonzero(last_weights(large)) == 23
    assert "  --batch-size: was 3, is 8\n" in notes
    _, [epoch], _ = train(large, *RUN, "--epochs", 2)
    assert (epoch["epoch"], epoch["step"]) == (2, 5 + 3)


def test_batches_that_are_staged_ahead_resume_and_validate_alike(compiled, tmp_path):
    # From 1 MiB on, another thread gathers the next batch, here from the validation's own source.
    wide = sequential(
        layer("InputLayer", "row", batch_shape=[None, 1 << 15]), layer("Dense", "value", units=1)
    )
    program = compiled(wide, "--loss", "mse", "--batch-size", "8", "--replicas", "2")
    x = np.random.default_rng(0).integers(0, 9, (50, 1 << 15), "uint8")
    np.savez(tmp_path / "rows.npz", x=x, y=x[:, 0])
    weights, epochs, _ = train(program, "--validation-split", 0.3, "--epochs", 2)
    flags = [*RUN, "--validation-split", 0.3, "--validate-every-steps", 2]
    train(program, *flags, "--steps", 3)
    resumed, resumed_epochs, log = train(program, *flags, "--epochs", 2)
    assert (resumed, resumed_epochs) == (weights, epochs)
    assert re.findall(r"Step (\d+)  loss: \S+  val_loss: \S+\n", log) == ["4", "6", "8"]


def test_a_finished_job_has_no_step_left(job, tmp_path):
    flags = [*RUN, "--steps", 15, *PLATEAU]
    weights, _, _ = train(job(), *flags)
    saved = (tmp_path / "run" / "checkpoint-15.mlc").stat()
    (tmp_path / "w.weights.h5").unlink()
    again, epochs, notes = train(job(), *flags)
    assert (again, epochs) == (weights, [])
    assert "note: no step is left: run/checkpoint-15.mlc has 15 steps; to go on, raise" in notes
    assert (tmp_path / "run" / "checkpoint-15.mlc").stat().st_ino == saved.st_ino
    assert train(job(), *RUN, "--steps", 3)[:2] == (weights, [])


def test_a_finished_job_keeps_its_scale(job):
    weights, _, _ = train(job(), *RUN, "--scale", 0.5)
    again, _, notes = train(job(), *RUN, "--scale", 2)
    assert again == weights
    assert "the weights keep the checkpoint's, 0.5" in notes


def test_a_plot_that_does_not_fit_costs_no_weights(job, tmp_path):
    train(job(), *RUN, "--epochs", 9)
    room = (tmp_path / "run" / "learning_curves.svg").stat().st_size - 1
    flags = [*RUN, "--epochs", 9, "--save-weights", "kept"]
    error = job()(*TRAIN, *flags, status=1, max_file_bytes=room).stderr
    assert "error: the job finished, but cannot write 'run/learning_curves.svg'" in error
    assert (tmp_path / "kept.index").exists()


def test_the_weights_may_go_into_a_new_model_folder(job, tmp_path):
    job()(*TRAIN, *RUN, "--save-weights", "run/w.keras")
    assert (tmp_path / "run" / "w.keras").exists()
    refused = job()(*TRAIN, "--model-dir", "new", "--save-weights", "new", status=2)
    assert "names a folder" in refused.stderr
    assert refused.stdout == ""


def test_the_best_file_of_a_short_epoch_is_not_replaced_by_a_worse_one(job, tmp_path):
    # The loss falls, so its maximum comes early.
    flags = [*RUN, "--callback", "ModelCheckpoint('best.h5', mode='max', save_best_only=True)"]
    _, [short], _ = train(job(), *flags, "--steps", 2)
    best = (tmp_path / "best.h5").read_bytes()
    _, epochs, _ = train(job(), *flags, "--epochs", 2)
    assert all(epoch["val_loss"] < short["val_loss"] for epoch in epochs)
    assert (tmp_path / "best.h5").read_bytes() == best


def test_what_hooks_do_as_a_job_ends_is_undone_when_it_goes_on(job, tmp_path):
    best = "EarlyStopping(monitor='val_loss', mode='max', patience=99, restore_best_weights=True)"
    flags = [*PLATEAU, "--callback", best, "--validate-every-steps", 7]
    alone = train(job(), "--steps", 60, *flags, "--callback", "CSVLogger('alone.csv')")
    flags += [*RUN, "--callback", "CSVLogger('log.csv')"]
    for steps in 14, 14, 25, 30, 30, 47, 60:
        weights, epochs, _ = train(job(), "--steps", steps, *flags)
        by_file, by_folder = (job().evaluate("rows.npz", *source) for source in SOURCES)
        assert by_folder == by_file
    assert (weights, epochs) == (alone[0], alone[1][-2:])
    assert (tmp_path / "log.csv").read_text() == (tmp_path / "alone.csv").read_text()


@everywhere
def test_early_stopping_keeps_its_patience(job, place):
    program = job(place)
    stopping = ["--callback", "EarlyStopping(patience=3, min_delta=10)"]
    weights, epochs, _ = train(program, "--epochs", 9, *stopping)
    assert len(epochs) == 4
    train(program, *RUN, "--epochs", 2, *stopping)
    assert train(program, *RUN, "--epochs", 9, *stopping)[:2] == (weights, epochs[2:])

    again, more, notes = train(program, *RUN, "--epochs", 20, *stopping)
    assert (again, more) == (weights, [])
    assert "no step is left: a callback or hook stopped the job after 40 steps" in notes
    assert [epoch["epoch"] for epoch in train(program, *RUN, "--epochs", 5)[1]] == [5]


def test_only_a_new_rate_replaces_the_one_that_a_hook_set(job):
    halving = ["--callback", "ReduceLROnPlateau(patience=1, factor=0.5, min_delta=10)"]

    def rate_in_epoch(epoch, *flags, optimizer=resumable.ADAM):
        _, [logs], _ = train(job(optimizer=optimizer), *RUN, "--epochs", epoch, *halving, *flags)
        return pytest.approx(logs["learning_rate"])

    train(job(), *RUN, "--epochs", 2, *halving, "--learning-rate", 0.08)
    assert rate_in_epoch(3, "--learning-rate", 0.08) == 0.04
    assert rate_in_epoch(4) == 0.02
    assert rate_in_epoch(5, "--learning-rate", 0.08) == 0.01
    assert rate_in_epoch(6, "--learning-rate", 0.06) == 0.06
    assert rate_in_epoch(7, optimizer="Adam(lr=0.002)") == 0.002


def test_a_checkpoint_wins_over_other_weights_and_brings_its_scale(job):
    weights, _, _ = train(job(), "--epochs", 2, "--scale", 0.5)
    train(job(), *RUN, "--scale", 0.5)
    resumed, _, notes = train(job(), *RUN, "--epochs", 2, "--weights", "gone.weights.h5")
    assert resumed == weights
    assert "note: --weights is not used, because run holds a checkpoint\n" in notes

    flags = ["--scale", 2, "--seed", 3, "--no-shuffle", "--warm-start", "gone.keras"]
    _, _, notes = train(job(), *RUN, "--epochs", 3, *flags)
    assert "note: --warm-start is not used, because run holds a checkpoint\n" in notes
    changes = (
        "  --no-shuffle: was not set, is set\n  --scale: was 0.5, is 2\n  --seed: was 0, is 3\n"
    )
    assert changes in notes


def test_a_checkpoint_brings_its_seed(job):
    weights, _, _ = train(job(), "--epochs", 2, "--seed", 5)
    train(job(), *RUN, "--seed", 5)
    resumed, _, notes = train(job(), *RUN, "--epochs", 2)
    assert resumed == weights
    assert "changed" not in notes


def test_another_model_or_optimizer_is_refused(job, tmp_path):
    train(job(), *RUN)
    wider = json.loads(json.dumps(resumable.MODEL).replace('"units": 5', '"units": 6'))
    for what, program in [("model", job(model=wider)), ("optimizer", job(optimizer="sgd"))]:
        error = program(*TRAIN, *RUN, "--epochs", 2, status=2).stderr
        assert f"saved with another {what}" in error
        assert "--warm-start run" in error
    frozen = json.loads(
        json.dumps(resumable.MODEL).replace('"units": 5', '"units": 5, "trainable": false')
    )
    assert "--freeze" in job(model=frozen)(*TRAIN, *RUN, "--epochs", 2, status=2).stderr
    assert checkpoints(tmp_path / "run") == [10]


def test_evaluate_and_predict_read_a_folder_that_is_in_use(job, tmp_path):
    evaluate = ["evaluate", "--data", "rows.npz", *RUN]
    assert "there is no checkpoint in 'run'" in job()(*evaluate, status=2).stderr
    assert not (tmp_path / "run").exists()
    assert "excludes" in job()(*evaluate, *SOURCES[0], status=2).stderr

    _, [epoch], _ = train(job(), *RUN, "--scale", 0.5)
    with Running(job(), *RUN, "--epochs", 99) as running:
        running.reach(11)
        assert "another job" in job()(*TRAIN, *RUN, status=2).stderr
        assert job("cpu3").evaluate("rows.npz", *RUN)["loss"] == pytest.approx(epoch["val_loss"])
        by_file, by_folder = (job().predict("rows.npz", *source)["y"] for source in SOURCES)
        np.testing.assert_array_equal(by_folder, by_file)


def test_checkpoints_go_by_seconds_too(job, tmp_path):
    train(job(), *RUN, "--steps", 12, "--save-checkpoints-secs", 1e-9, "--keep-checkpoint-max", 0)
    assert checkpoints(tmp_path / "run") == list(range(1, 13))


READ_LOSSES = """
import json, sys
sys.modules["tensorboard.compat.notf"] = sys  # Spares the seconds that importing TensorFlow takes.
from tensorboard.backend.event_processing.event_file_loader import EventFileLoader
from tensorboard.util.tensor_util import make_ndarray
from pathlib import Path

def losses(folder):
    files = sorted(Path(folder, "train").iterdir())
    events = (event for file in files for event in EventFileLoader(str(file)).Load())
    return [
        (event.step, float(make_ndarray(value.tensor)))
        for event in events for value in event.summary.value if value.tag == "loss"
    ]

print(json.dumps({folder: losses(folder) for folder in sys.argv[1:]}))
"""


def test_a_thousand_steps_with_summaries_logs_and_checkpoints(
    job, has_cuda, tensorflow_python, tmp_path
):
    flags = ["--steps", 1000, "--save-summary-steps", 1, "--log-step-count-steps", 10]
    flags += ["--save-checkpoints-steps", 100, "--keep-checkpoint-max", 3]
    places = [place for place in resumable.PLACES if has_cuda or "gpu" not in place]
    runs = {place: train(job(place), "--model-dir", place, *flags) for place in places}
    summaries = json.loads(tensorflow_python("-c", READ_LOSSES, *places).stdout)

    line = r"Step (\d+)  loss: (\S+)  accuracy: \S+  learning_rate: 0.01  steps/s: [\d.]+\n"
    for place, (_, epochs, log) in runs.items():
        assert checkpoints(tmp_path / place) == [800, 900, 1000]
        steps, losses = np.array(summaries[place]).T
        np.testing.assert_array_equal(steps, np.arange(1, 1001))
        np.testing.assert_array_equal(losses[9::10], [epoch["loss"] for epoch in epochs])
        logged = np.array(re.findall(line, log), float)
        np.testing.assert_allclose(logged, np.stack([steps, losses], 1)[9::10], atol=1e-4)
        assert losses[-1] < losses[9] / 2
