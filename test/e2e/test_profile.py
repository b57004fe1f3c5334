"""--profile: the trace, the report, and that neither changes the job."""

import itertools
import json
import re
import signal
import subprocess

import numpy as np
import pytest
import small_models
from model_json import input_layer, layer, sequential

HEAD = 'he"ad\\ é'
MODEL = sequential(
    input_layer(5, dtype="int32"),
    layer("Embedding", "words", input_dim=30, output_dim=4),
    layer("Flatten", "flatten"),
    layer("BatchNormalization", "norm"),
    layer("Dense", HEAD, units=1),
)
ROWS = {"x": np.arange(200).reshape(40, 5) % 30, "y": np.linspace(0, 1, 40)}


def read_trace(path):
    """Returns the spans of each track, by the track's name up to its device."""
    events = json.loads(path.read_text())["traceEvents"]
    names = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    tracks = {name.split(" (")[0]: [] for name in names.values()}
    for event in events:
        if event["ph"] == "X":
            tracks[names[event["tid"]].split(" (")[0]].append(event)
    for spans in tracks.values():
        assert all(span["dur"] >= 0 for span in spans)
        assert all(a["ts"] + a["dur"] <= b["ts"] + 1e-3 for a, b in itertools.pairwise(spans))
    return tracks


def steps_in(tracks):
    return [span["args"]["step"] for span in tracks["host"] if span["cat"] == "step"]


def layers_in(spans):
    return {span["args"]["layer"] for span in spans if span["cat"] == "kernel"}


@pytest.mark.parametrize(
    ("target", "devices"),
    [
        ("cpu", ["--threads", 2]),
        ("cuda", ["--devices", "gpu:0"]),
        ("cuda", ["--devices", "gpu:0,1"]),
    ],
)
def test_every_job_has_a_track_for_each_replica(target, devices, request, compiled, tmp_path):
    program = compiled(
        MODEL, "--loss", "mse", "--batch-size", "8", "--replicas", "3", "--target", target
    )
    if target == "cuda":
        program.env = request.getfixturevalue("gpu_sim")
    np.savez(tmp_path / "rows.npz", **ROWS)
    common = ["--data", "rows.npz", *devices]
    train = ["train", *common, "--steps", 60, "--validation-split", 0.2, "--save-weights"]
    program(*train, "plain.weights.h5")
    report = program(*train, "timed.weights.h5", "--profile", "train.json").stderr
    plain, timed = (tmp_path / f"{name}.weights.h5" for name in ("plain", "timed"))
    assert timed.read_bytes() == plain.read_bytes()

    tracks = read_trace(tmp_path / "train.json")
    assert list(tracks) == ["host", "replica 0", "replica 1", "replica 2"]
    assert steps_in(tracks) == list(range(4, 54))
    assert sum(span["cat"] == "input" for span in tracks.pop("host")) == 50
    names = [[span["name"] for span in spans] for spans in tracks.values()]
    assert names[0] == names[1] == names[2] == 50 * names[0][: len(names[0]) // 50]
    assert {"start all-reduce", "wait for all-reduce"} <= set(names[0])
    assert {"words", "norm", HEAD} <= layers_in(tracks["replica 2"])

    assert "profile of steps 4 to 53, with 3 replicas on" in report
    shares = {name: float(share) for share, name in re.findall(r"([\d.]+)%  (.+)", report)}
    assert {"words", HEAD, "(collectives)", "(waiting for input)"} <= set(shares)
    assert sum(shares.values()) == pytest.approx(100, abs=1)

    common += ["--weights", "plain.weights.h5", "--json"]
    assert (
        program("evaluate", *common, "--profile", "evaluate.json").stdout
        == program("evaluate", *common).stdout
    )
    program("predict", *common, "--output", "y.npy", "--profile", "predict.json")
    for job in ["evaluate", "predict"]:
        tracks = read_trace(tmp_path / f"{job}.json")
        assert steps_in(tracks) == [4, 5]
        assert HEAD in layers_in(tracks["replica 1"])


@pytest.mark.parametrize(("steps", "timed"), [(0, []), (1, [1]), (3, [1, 2, 3]), (4, [4])])
def test_a_short_job_gets_a_trace(steps, timed, regressor, tmp_path):
    np.savez(tmp_path / "rows.npz", **small_models.rows())
    report = regressor("train", "--data", "rows.npz", "--steps", steps, "--profile", "p").stderr
    assert steps_in(read_trace(tmp_path / "p")) == timed
    assert ("not warmed up" in report) == (1 in timed)


def test_the_path_is_checked_before_the_first_step(regressor, tmp_path):
    np.savez(tmp_path / "rows.npz", **small_models.rows())
    result = regressor("train", "--data", "rows.npz", "--json", "--profile", "no/p", status=2)
    assert "cannot write 'no/p': the folder" in result.stderr
    assert result.stdout == ""


def test_a_trace_that_does_not_fit_leaves_no_file(regressor, tmp_path):
    np.savez(tmp_path / "rows.npz", **small_models.rows())
    job = ["train", "--data", "rows.npz", "--steps", 99, "--profile", "p"]
    result = regressor(*job, "--json", status=1, max_file_bytes=2000)
    assert json.loads(result.stdout.splitlines()[-1])["step"] == 99
    assert "error: the job finished, but cannot write 'p'" in result.stderr
    assert [file.name for file in tmp_path.iterdir()] == ["rows.npz"]


def test_no_output_replaces_the_data_or_another_output(regressor, tmp_path):
    for name in "rows.npz", "held.npz":
        np.savez(tmp_path / name, **small_models.rows())
    train = ["train", "--data", "rows.npz", "--validation-data", "held.npz"]
    predict = ["predict", "--data", "rows.npz", "--weights", "w.h5", "--output", "o.csv"]
    regressor(*train, "--save-weights", "w.h5")
    for job, error in [
        ([*train, "--profile", "./rows.npz"], "holds the data"),
        ([*train, "--callback", "CSVLogger('held.npz')"], "holds the data"),
        ([*train, "--callback", "CSVLogger('p')", "--profile", "p"], "two outputs"),
        ([*predict, "--profile", "./o.csv"], "two outputs"),
    ]:
        assert error in regressor(*job, status=2).stderr


def test_a_job_that_fails_within_the_window_gets_a_trace(regressor, tmp_path):
    np.savez(tmp_path / "rows.npz", **small_models.rows())
    job = ["--data", "rows.npz", "--epochs", 99, "--learning-rate", 1000, "--profile", "p"]
    assert "diverged" in regressor("train", *job, status=1).stderr
    assert 0 < len(steps_in(read_trace(tmp_path / "p"))) < 50


def test_an_interrupted_job_gets_a_trace_a_report_and_a_plot(regressor, tmp_path):
    np.savez(tmp_path / "rows.npz", **small_models.rows())
    job = ["train", "--data", "rows.npz", "--epochs", "1000000000", "--json", "--profile", "p"]
    job += ["--model-dir", "run"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([regressor.path, *job], cwd=tmp_path, **pipes) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGTERM)
        assert "(waiting for input)" in process.communicate(timeout=60)[1]
    assert process.returncode == 75
    assert (tmp_path / "run" / "learning_curves.svg").exists()
    assert steps_in(read_trace(tmp_path / "p"))
