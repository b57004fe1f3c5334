"""The benchmark's method, on scripted contestants, and one short real run. No speed is asserted."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass, replace
from xml.etree import ElementTree

import pytest

from tools.bench import report
from tools.bench.contestants import Peer, Plan
from tools.bench.plot import write_plot
from tools.bench.race import Result, race, race_in_a_hurry
from tools.bench.trainer import Trainer
from tools.bench.workloads import DEFAULT_WORKLOADS, Workload

WORKLOAD = Workload("toy", (1,), 2, batch_size=1, steps_per_epoch=10)

# It claims 1 s for an epoch, and 1000 s for the first and for each one that a pause cut in two.
STEADY = """
import itertools, json, signal, time
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCONT])
for epoch in itertools.count(1):
    time.sleep(0.1)
    disturbed = signal.sigtimedwait([signal.SIGCONT], 0) or epoch == 1
    print(json.dumps({"seconds": 1000 if disturbed else 1, "loss": 1 / epoch}), flush=True)
"""


@dataclass
class Scripted:
    name: str
    script: str

    def launch(self, workload, folder, log):
        return Trainer([sys.executable, "-c", self.script], {}, log), None


def test_first_and_paused_epochs_are_not_timed(tmp_path):
    for result in race(WORKLOAD, [Scripted("a", STEADY), Scripted("b", STEADY)], tmp_path, 3, 0):
        assert result.step_seconds == [0.1] * 3
        assert result.learned
        assert result.peak_bytes > 1e6


def test_a_long_epoch_counts_without_its_pause(tmp_path, monkeypatch):
    monkeypatch.setattr("tools.bench.trainer.LONG_EPOCH_SECONDS", 0.05)
    # Each epoch after the first waits out a pause, and claims too little to have begun before it.
    script = STEADY.replace("time.sleep(0.1)", "epoch > 1 and signal.sigwait([signal.SIGCONT])")
    script = script.replace("    disturbed =", "    time.sleep(0.1)\n    disturbed =")
    [result] = race(WORKLOAD, [Scripted("a", script.replace("else 1,", "else 0,"))], tmp_path, 2, 0)
    assert result.last_loss == 1 / 3
    assert len(result.step_seconds) == 2 and min(result.step_seconds) >= 0.01


class ScriptedPeer(Peer):
    def launch(self, workload, folder, log):
        return Scripted(self.name, self.module).launch(workload, folder, log)


def test_a_peer_that_cannot_set_the_pace_gets_one_turn(tmp_path):
    def taking(seconds):
        return STEADY.replace("else 1,", f"else {seconds},")

    peers = [ScriptedPeer(f"peer{it}", "", taking(it)) for it in (1, 1.4, 1.6)]
    results = race(WORKLOAD, [Scripted("mlc", taking(9)), *peers], tmp_path, 2, 0)
    assert [len(result.step_seconds) for result in results] == [2, 2, 2, 1]
    assert all(result.learned for result in results)


@pytest.mark.parametrize(
    ("script", "error"),
    [
        ("raise MemoryError('too large')", "ended with status 1: MemoryError: too large"),
        (STEADY.replace("itertools.count(1)", "[1, 2, 3]"), "ended"),
        ("print('hello')", "printed b'hello"),
        ('print(\'{"seconds": 1, "loss": NaN}\')', "the loss became nan"),
    ],
    ids=["crash", "early end", "noise", "nan"],
)
def test_a_failure_is_reported_and_the_rest_go_on(tmp_path, script, error):
    bad, good = race(WORKLOAD, [Scripted("bad", script), Scripted("good", STEADY)], tmp_path, 2, 0)
    assert error in bad.error
    assert good.learned and len(good.step_seconds) == 2
    assert f"- bad on toy: {bad.error}" in report.as_markdown({"toy": [bad, good]}, "a toy")


def test_the_ratio_is_to_the_fastest_peer_that_learned(tmp_path):
    results = {
        "toy": [
            Result("mlc", False, [0.001, 0.002, 0.009], 0.5, 0.25, 20e6, 2, 1, None, 0.75),
            Result("slow", True, [0.008], None, 4, 300e6, 2, 1),
            Result("fast", True, [0.006], None, 9, 500e6, 2, 1),
            Result("stuck", True, [0.001], first_loss=2, last_loss=2),
            Result("broken", True, error="no memory"),
        ]
    }
    table = report.as_markdown(results, "a toy")
    assert "| toy | mlc | 2.00 | 1.50 to 5.50 | 3.00x | 75% | 0.50 | 0.25 | 20 | 2 to 1 |" in table
    assert "2 to 2: **did not fall**" in table
    records = json.loads(report.as_json(results, "a toy"))["results"]
    speedups = [record["speedup"] for record in records]
    assert speedups == pytest.approx([3, 0.75, 1, 6, None])

    assert report.as_brief_markdown(results).splitlines()[2:] == [
        "| `toy` | 2.00 | 8.00 | **6.00** | failed | failed | 3.00x | 75% | 0.2 | 4.0 | 20 | 300 |"
    ]
    write_plot(results, tmp_path / "speed.svg")
    labels = set(ElementTree.parse(tmp_path / "speed.svg").getroot().itertext())
    assert labels >= {"toy", "mlc", "slow", "fast", "3.0x"}
    assert not labels & {"stuck", "broken"}


def test_the_summary_is_read_in_its_units():
    summary = "Training step:  {}, in 3 launches\nPlanned memory: 9 B (1 B of state, {} of scratch)"
    assert Plan.read(summary.format("1.5 kFLOP", "2.0 MiB")) == Plan(1500, 2 << 20)
    assert Plan.read(summary.format("12 FLOP", "64 B")) == Plan(12, 64)


def test_the_default_is_every_model_once():
    assert len(DEFAULT_WORKLOADS) == 9 and "recommender-large" not in DEFAULT_WORKLOADS


def test_the_mean_is_geometric_and_says_how_many_workloads_count():
    def rivals(seconds, last_loss=1):
        return [
            Result("mlc", False, [seconds], first_loss=2, last_loss=last_loss),
            Result("peer", True, [8], first_loss=2, last_loss=1),
        ]

    table = report.as_markdown({"a": rivals(1), "b": rivals(4), "c": rivals(1, 3)}, "a toy")
    assert (
        "mlc has 4.00 times the speed of the fastest peer, as the geometric mean of 2 of 3" in table
    )


def test_a_hurried_race_leaves_the_late_behind(tmp_path):
    late, good = Scripted("late", "import time; time.sleep(300)"), Scripted("good", STEADY)
    workloads = [WORKLOAD, replace(WORKLOAD, name="other")]
    for workload in workloads:
        (tmp_path / workload.name).mkdir()
    now = time.monotonic()
    *_, results = race_in_a_hurry(workloads, [late, good], tmp_path, 2, 0, now + 3, now + 300)
    assert list(results) == ["toy", "other"]
    for of_late, of_good in results.values():
        assert "finished no epoch in time" in of_late.error
        assert of_good.step_seconds == [0.1] * 2


def bench(root, *args):
    command = [sys.executable, "-m", "tools.bench", *args]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, timeout=300)


def test_a_real_run_with_variants(root, tmp_path):
    process = bench(
        root,
        *("tabular", "--peers", "jax", "--rounds", "1", "--seconds", "0", "--output", tmp_path),
        *("--variant", "sgd=--optimizer sgd", "--variant", "broken=--no-such-flag"),
    )
    assert process.returncode == 1, process.stderr
    *working, broken, jax = json.loads((tmp_path / "results.json").read_text())["results"]
    assert [record["contestant"] for record in working] == ["mlc", "mlc-sgd"]
    for record in [*working, jax]:
        assert record["error"] is None
        assert record["last_loss"] < record["first_loss"]
        assert record["first_step_seconds"] > 0 and record["matmul_share"] > 0
        assert f"| tabular | {record['contestant']} |" in process.stdout
    assert "mlc compile failed" in broken["error"]
    assert "| `tabular` | " in process.stdout and "GFLOP/s" in process.stdout
    assert (tmp_path / "speed.svg").exists()


def test_ten_times_the_batch_needs_ten_times_the_arena(root, tmp_path):
    flags = ["--batch-scaling", "--rounds", "1", "--seconds", "0", "--output", tmp_path]
    process = bench(root, "tabular", *flags)
    assert process.returncode == 0, process.stderr
    cells = process.stdout.splitlines()[-1].strip("| ").split(" | ")
    assert cells[:3] == ["tabular", "mlc", "32 to 320"]
    assert 2 < float(cells[-1].removesuffix("x")) < 11


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it needs two cores")
def test_two_processes_are_timed_against_one(root, tmp_path):
    flags = ["--cluster", "--peers", "none", "--rounds", "1", "--seconds", "0"]
    process = bench(root, "tabular", *flags, "--output", tmp_path)
    assert process.returncode == 0, process.stderr
    assert "| tabular | mlc | " in process.stdout
    assert "2 tasks have met" in (tmp_path / "tabular" / "mlc-together.log").read_text()


def test_saves_and_restores_are_timed(root, tmp_path):
    process = bench(root, "tabular", "--checkpoints", "--rounds", "1", "--output", tmp_path)
    assert process.returncode == 0, process.stderr
    for row in ["Training is held up by a save", "A restore from the disk"]:
        assert f"| {row} | " in process.stdout


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["lenet"], "unknown workload 'lenet'; choose from tabular"),
        (["--peers", "caffe"], "unknown peer 'caffe'"),
        (["--variant", "fast"], "expected NAME=FLAGS"),
        (["--target", "cuda", "--peers", "tensorflow"], "unknown peer 'tensorflow'"),
        (["--precision", "tf32"], "need --target cuda"),
        (["--checkpoints", "--peers", "jax"], "--checkpoints has no peers"),
        (["--batch-scaling", "--peers", "jax"], "--batch-scaling has no peers"),
        (["--rounds", "0"], "--rounds must be at least 1"),
    ],
)
def test_bad_usage(root, args, message):
    process = bench(root, *args)
    assert process.returncode == 2
    assert message in process.stderr
