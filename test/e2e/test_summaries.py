"""Event files, as TensorBoard's own readers find them, and the plot of the learning curves."""

import json
import re
import shutil
import signal
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
import small_models
from weight_files import weights_in

SVG = "{http://www.w3.org/2000/svg}"
EVERY_STEP = ["--save-summary-steps", 1]

# Purging is off, so no reader hides a step that the files hold twice.
READ = """
import json, sys
sys.modules["tensorboard.compat.notf"] = sys  # Spares the seconds that importing TensorFlow takes.
from tensorboard.backend.event_processing import event_accumulator

def read(folder):
    sizes = event_accumulator.STORE_EVERYTHING_SIZE_GUIDANCE
    events = event_accumulator.EventAccumulator(folder, sizes, purge_orphaned_data=False).Reload()
    tags = events.Tags()
    found = {tag: [(e.step, e.value) for e in events.Scalars(tag)] for tag in tags["scalars"]}
    for tag in tags["histograms"]:
        found[tag] = [(e.step, vars(e.histogram_value)) for e in events.Histograms(tag)]
    return found

print(json.dumps([read(folder) for folder in sys.argv[1:]]))
"""


@pytest.fixture
def read_events(tensorflow_python):
    """Returns, for each folder, the (step, value) pairs of each tag."""
    return lambda *folders: json.loads(tensorflow_python("-c", READ, *folders).stdout)


def steps_of(pairs):
    return [step for step, _ in pairs]


def values_of(pairs):
    return [value for _, value in pairs]


class Plot:
    def __init__(self, folder):
        self.text = (folder / "learning_curves.svg").read_text()
        root = ElementTree.fromstring(self.text)
        self.labels = [each.text for each in root.iter(SVG + "text")]
        self.panels = {
            panel.find(SVG + "text").text: {
                curve.get("class"): re.findall(r"[ML]([^ ]+) ([^ML]+)", path.get("d"))
                for curve in panel.findall(SVG + "g")
                for path in curve.findall(SVG + "path")
            }
            for panel in root.findall(SVG + "g")
        }


@pytest.mark.parametrize(("target", "each"), [("cpu", 50), ("cuda", 5)])
def test_summaries_hold_what_the_run_reported(
    target, each, request, compile_model, read_events, tmp_path
):
    if target == "cuda":
        request.getfixturevalue("gpu_sim")
    flags = [*small_models.CLASSIFIER_FLAGS, "--replicas", 3, "--target", target]
    program = compile_model(small_models.CLASSIFIER, *flags)
    job = ["--epochs", 20, "--steps-per-epoch", each, "--validation-split", 0.2]
    job += ["--learning-rate", 0.125, "--save-weights", "w.weights.h5"]
    logs = program.train(small_models.rows(50), *job, "--model-dir", "run", *EVERY_STEP)
    train, validation = read_events("run/train", "run/validation")

    for tag in ["loss", "accuracy", "learning_rate", "steps_per_second"]:
        assert steps_of(train[tag]) == list(range(1, 20 * each + 1))
    assert set(values_of(train["learning_rate"])) == {0.125}
    assert min(values_of(train["steps_per_second"])) > 0
    for name in ["loss", "accuracy"]:
        expected = pytest.approx([epoch[name] for epoch in logs])
        assert values_of(train[name])[each - 1 :: each] == expected
        assert values_of(train["epoch_" + name]) == expected
        expected = pytest.approx([epoch["val_" + name] for epoch in logs])
        assert values_of(validation[name]) == values_of(validation["epoch_" + name]) == expected
        assert steps_of(validation[name]) == list(range(each, 20 * each + 1, each))
        assert steps_of(validation["epoch_" + name]) == list(range(20))

    histograms = train["hidden/kernel/histogram"]
    assert steps_of(histograms) == [*range(16), 17, 19]
    kernel = weights_in(tmp_path / "w.weights.h5")["dense/vars/0"].astype("float64")
    counts, edges = np.histogram(kernel, bins=30)
    last = histograms[-1][1]
    assert last["bucket"] == counts.tolist()
    assert [last["min"], *last["bucket_limit"]] == pytest.approx(edges)
    assert (last["num"], last["sum"]) == (kernel.size, pytest.approx(kernel.sum()))

    plot = Plot(tmp_path / "run")
    assert list(plot.panels) == ["loss", "accuracy"]
    for curves in plot.panels.values():
        assert {style: len(c) for style, c in curves.items()} == {"training": 20, "validation": 20}


def test_a_resumed_job_shows_each_step_once(classifier, read_events, tmp_path):
    np.savez(tmp_path / "rows.npz", **small_models.rows(40))
    job = ["--validation-split", 0.2, *EVERY_STEP]

    def train(folder, steps):
        classifier.train("rows.npz", "--model-dir", folder, "--steps", steps, *job)

    train("whole", 1500)

    # The events run ahead of the checkpoint, which is in mid-epoch, and their last record is torn.
    train("torn", 42)
    shutil.copytree(tmp_path / "torn", tmp_path / "ahead")
    train("ahead", 80)
    for run in ["train", "validation"]:
        shutil.copytree(tmp_path / "ahead" / run, tmp_path / "torn" / run, dirs_exist_ok=True)
    for file in (tmp_path / "torn" / "train").iterdir():
        file.write_bytes(file.read_bytes() + b"\x40\0\0")
    train("torn", 1500)
    train("torn", 1500)

    # The first kill comes before any checkpoint.
    command = [classifier.path, "train", "--data", "rows.npz", "--json", *job]
    command += ["--model-dir", "killed", "--steps", 10**9, "--save-checkpoints-steps"]
    for interval, epochs in [(10**9, 3), (7, 5)]:
        arguments = map(str, [*command, interval])
        narrow = {"stdout": subprocess.PIPE, "pipesize": 4096}  # So that it cannot get far.
        with subprocess.Popen(list(arguments), cwd=tmp_path, **narrow) as process:
            for _ in range(epochs):
                process.stdout.readline()
            process.kill()
        assert process.returncode == -signal.SIGKILL
    train("killed", 1500)

    jobs = ["whole", "torn", "killed"]
    found = read_events(*(f"{job}/{run}" for run in ["train", "validation"] for job in jobs))
    for events in found[:3]:
        assert steps_of(events.pop("steps_per_second")) == list(range(1, 1501))
    assert found[0] == found[1] == found[2]
    assert len(found[0]["kind/bias/histogram"]) == 52  # Of 375 epochs.
    assert found[3] == found[4] == found[5]
    assert Plot(tmp_path / "killed").text == Plot(tmp_path / "whole").text


def test_the_default_interval_and_none(regressor, read_events, tmp_path):
    foreign = tmp_path / "off" / "train" / "events.out.tfevents.1700000000.host.1.0.v2"
    foreign.parent.mkdir(parents=True)
    foreign.touch()
    job = ["--steps", 250, "--steps-per-epoch", 250]
    regressor.train(small_models.rows(), *job, "--model-dir", "default")
    regressor.train(small_models.rows(), *job, "--model-dir", "off", "--save-summary-steps", 0)

    assert steps_of(read_events("default/train")[0]["loss"]) == [100, 200]
    assert not (tmp_path / "default" / "validation").exists()
    assert list(foreign.parent.iterdir()) == [foreign]
    assert len(Plot(tmp_path / "off").panels["loss"]["training"]) == 250


def test_summaries_need_a_folder_and_room(regressor, tmp_path):
    np.savez(tmp_path / "rows.npz", **small_models.rows())
    job = ["train", "--data", "rows.npz", "--steps", 5000, *EVERY_STEP]
    assert "--save-summary-steps needs --model-dir" in regressor(*job, status=2).stderr
    full = regressor(*job, "--model-dir", "run", status=1, max_file_bytes=100_000).stderr
    assert re.search(r"cannot write the summaries to 'run/train/events\S+': File too large", full)
    assert "error: the job finished, but" in full
    assert (tmp_path / "run" / "checkpoint-5000.mlc").exists()


def test_the_plot_of_a_long_job_is_small(regressor, tmp_path):
    job = ["--steps", 40_000, "--steps-per-epoch", 10, "--validation-split", 0.2]
    regressor.train(small_models.rows(), *job, "--model-dir", "run")
    plot = Plot(tmp_path / "run")
    assert len(plot.text) < 30_000
    assert "40000 steps in 4000 epochs" in plot.labels
    across = [float(x) for x, _ in plot.panels["loss"]["validation"]]
    assert max(np.diff(across)) < (across[-1] - across[0]) / 100


def test_the_plot_of_a_job_that_diverged(compile_model, tmp_path):
    model = json.loads(json.dumps(small_models.REGRESSOR))
    model["config"]["name"] = "<b>&amp;\x01é\uffff"
    program = compile_model(model, *small_models.REGRESSOR_FLAGS)
    np.savez(tmp_path / "rows.npz", **small_models.rows())
    job = ["--steps", 200, "--steps-per-epoch", 200, "--learning-rate", 10]
    program("train", "--data", "rows.npz", *job, "--model-dir", "run", status=1)

    plot = Plot(tmp_path / "run")
    assert plot.labels[0] == "<b>&amp;\ufffdé\ufffd"
    assert {"training NaN", "log scale"} <= set(plot.labels)
    points = np.array(plot.panels["loss"]["training"], float)
    assert np.isfinite(points).all()
    assert f"not finite at step {len(points) + 1}" in plot.labels
