"""--hook, with test/unit/hooks/recorder.c and the example."""

import json
import shutil
from typing import NamedTuple

import numpy as np
import pytest
from small_models import BATCH, layer, rows, sequential

MODEL = sequential(
    layer("InputLayer", "ids", batch_shape=[None, 4], dtype="int32"),
    layer("Embedding", "table", input_dim=10, output_dim=3),
    layer("Flatten", "flatten"),
    layer("Dense", "value", units=1),
)
TRAINING, VALIDATING, EVALUATING, PREDICTING = range(4)


class Call(NamedTuple):
    function: str
    activity: int
    step: int
    loss: float
    weight_sum: float


def calls_in(process):
    lines = [line.split()[2:] for line in process.stderr.splitlines() if "recorded" in line]
    return [Call(name, int(a), int(s), float(x), float(w)) for name, a, s, x, w in lines]


def functions_in(process):
    return [call.function for call in calls_in(process)]


def batches(activity, count):
    return [("before_step", activity), ("after_step", activity)] * count


@pytest.fixture
def recorder(root):
    return root / "build" / "test" / "unit" / "hooks" / "recorder.so"


@pytest.fixture
def train(regressor, tmp_path):
    """Runs epochs of three steps."""
    np.savez(tmp_path / "rows.npz", **rows())
    return lambda *flags, **options: regressor("train", "--data", "rows.npz", *flags, **options)


@pytest.fixture
def build_hook(command, root, tmp_path):
    """Builds C source with the documented command."""

    def build(source):
        (tmp_path / "hook.c").write_text(source)
        command(root / "build" / "envs" / "toolchain" / "bin" / "clang")(
            *["-shared", "-fPIC", "-I", root / "build" / "include", "hook.c", "-o", "hook.so"],
            "-fuse-ld=lld",
        )
        return "./hook.so"

    return build


@pytest.mark.parametrize("target", ["cpu", "cuda"])
def test_a_hook_and_the_profiler_are_called_once_at_any_replica_count(
    compiled, recorder, request, tmp_path, target
):
    env = request.getfixturevalue("gpu_sim") if target == "cuda" else {}
    ids = np.random.default_rng(0).integers(0, 10, (20, 4))
    np.savez(tmp_path / "ids.npz", x=ids, y=ids[:, 0] / 10)

    def run(program, job, *flags):
        flags = ["--data", "ids.npz", "--hook", recorder, "--profile", "trace.json", *flags]
        process = program(job, "--json", *flags)
        events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
        # On a GPU the lookup shares a kernel with the dense layer, which is credited with it.
        expected = "value" if target == "cuda" else "table"
        assert any(event["name"].startswith(f"{expected}: ") for event in events)
        (tmp_path / "trace.json").unlink()
        return calls_in(process), [json.loads(line) for line in process.stdout.splitlines()]

    def run_all(*flags, env):
        program = compiled(MODEL, *BATCH, "--loss", "mse", *flags)
        program.env = env
        weights = "model.weights.h5"
        options = ["--epochs", 2, "--validation-split", 0.2, "--save-weights", weights]
        trained, epochs = run(program, "train", *options)
        evaluated, [results] = run(program, "evaluate", "--weights", weights)
        predicted, _ = run(program, "predict", "--weights", weights, "--output", "y.npy")
        losses = [call.loss for call in trained if call.function == "end_epoch"]
        assert losses == pytest.approx([epoch["loss"] for epoch in epochs])
        assert evaluated[-1].loss == pytest.approx(results["loss"])
        return trained + evaluated + predicted

    epoch = [
        *batches(TRAINING, 2),
        *batches(VALIDATING, 1),
        ("after_validation", VALIDATING),
        ("end_epoch", TRAINING),
    ]
    expected = [("begin", TRAINING), *epoch, *epoch, ("end", TRAINING)]
    for activity in (EVALUATING, PREDICTING):
        expected += [("begin", activity), *batches(activity, 3), ("end", activity)]

    alone = run_all(env={})
    replicated = run_all("--target", target, "--replicas", "4", env=env)
    assert [call[:2] for call in replicated] == expected
    np.testing.assert_allclose(
        [call[1:] for call in replicated], [call[1:] for call in alone], atol=1e-5
    )


def test_a_hook_stops_or_fails_the_job(train, recorder, tmp_path):
    flags = ["--epochs", 5, "--hook", recorder, "--json", "--save-weights", "end.weights.h5"]
    failed = train(*flags, env={"HOOK_FAIL_AT": "after_step 2"}, status=1)
    assert "hook 'recorder.so': as asked" in failed.stderr
    assert functions_in(failed)[-2:] == ["after_step", "abandon"]
    assert functions_in(train(*flags, env={"HOOK_FAIL_AT": "begin 1"}, status=2)) == ["begin"]
    assert not (tmp_path / "end.weights.h5").exists()

    stopped = train(*flags, env={"HOOK_STOP_AT": "after_step 4"})
    assert [json.loads(line)["step"] for line in stopped.stdout.splitlines()] == [3, 4]
    assert functions_in(stopped)[-3:] == ["after_step", "end_epoch", "end"]
    assert (tmp_path / "end.weights.h5").exists()


def test_an_evaluation_of_no_batch_has_no_loss(train, regressor, recorder):
    train("--save-weights", "w.h5")
    job = ["evaluate", "--data", "rows.npz", "--weights", "w.h5", "--json", "--hook", recorder]
    assert json.loads(regressor(*job, env={"HOOK_STOP_AT": "begin 1"}).stdout)["loss"] is None
    assert json.loads(regressor(*job).stdout)["loss"] > 0


def test_the_example_warms_up_and_keeps_its_state(train, recorder, root, tmp_path):
    shutil.copy(root / "build" / "examples" / "hook" / "warm_up.so", tmp_path)

    def run(name, steps):
        return train(
            *["--hook", "warm_up.so", "--hook", recorder, "--steps", steps, "--model-dir", name],
            *["--save-weights", f"{name}.weights.h5"],
            env={"WARM_UP_STEPS": "5"},
        )

    whole = run("whole", 6)
    assert "warmed up to a learning rate of 0.01;" in whole.stderr
    run("broken", 2)
    assert "warmed up to a learning rate of 0.01;" in run("broken", 6).stderr
    saved = [(tmp_path / f"{name}.weights.h5").read_bytes() for name in ("whole", "broken")]
    assert saved[0] == saved[1]

    slow = train("--hook", recorder, "--steps", 1, "--learning-rate", 0.002)
    assert calls_in(whole)[2].weight_sum == pytest.approx(calls_in(slow)[2].weight_sum)


def test_files_that_are_no_hooks_are_refused(train, build_hook):
    def refusal(file):
        return train("--hook", file, status=2).stderr

    assert "--hook './none.so': No such file" in refusal("./none.so")
    assert "the library path is not searched" in refusal("libm.so.6")
    assert "not a regular file" in refusal("./")
    assert "does not export the function mlc_hook_entry" in refusal(build_hook("int other;"))
    assert "cc -shared" in refusal("hook.c")

    entry = '#include "mlc_hook.h"\nconst mlc_hook *mlc_hook_entry(void) { %s }'
    assert "returned NULL" in refusal(build_hook(entry % "return NULL;"))
    newer = "static mlc_hook hook = MLC_HOOK_INIT; ++hook.version; return &hook;"
    assert "newer mlc_hook.h" in refusal(build_hook(entry % newer))
