"""The generated program's commands, flags and output."""

import contextlib
import os
import pty
import re
import signal
import subprocess

import numpy as np
import pytest
from small_models import rows


@pytest.fixture
def data(tmp_path):
    np.savez(tmp_path / "data.npz", **rows())
    return "data.npz"


def trained_bytes(program, *flags):
    program.train(rows(), "--epochs", 3, "--save-weights", "w.weights.h5", *flags)
    return (program.folder / "w.weights.h5").read_bytes()


def test_one_seed_gives_the_same_bits_and_another_gives_others(classifier):
    first = trained_bytes(classifier, "--seed", 5)
    assert trained_bytes(classifier, "--seed", 5) == first
    assert trained_bytes(classifier, "--seed", 6) != first
    assert trained_bytes(classifier) == trained_bytes(classifier, "--seed", 0)


def test_the_seed_shuffles_unless_told_not_to(regressor):
    regressor.train(rows(), "--steps", 0, "--save-weights", "start.weights.h5")

    def run(*flags):
        return trained_bytes(regressor, "--weights", "start.weights.h5", *flags)

    assert run("--seed", 1) != run("--seed", 2)
    assert run("--seed", 1, "--no-shuffle") == run("--seed", 2, "--no-shuffle")


def test_it_learns(classifier):
    logs = classifier.train(rows(400), "--epochs", 10, "--learning-rate", 0.02)
    assert logs[-1]["loss"] < 0.6 * logs[0]["loss"]
    assert logs[-1]["accuracy"] > 0.75


@pytest.mark.parametrize(
    ("flags", "steps"),
    [
        ("", [3]),
        ("--steps 7", [3, 6, 7]),
        ("--steps 7 --epochs 2", [3, 6]),
        ("--steps-per-epoch 5 --epochs 2", [5, 10]),
        ("--validation-split 0.25", [2]),
    ],
)
def test_epochs_and_steps(classifier, flags, steps):
    logs = classifier.train(rows(), *flags.split())
    assert [(line["epoch"], line["step"]) for line in logs] == list(enumerate(steps, 1))
    assert all(line["seconds"] > 0 for line in logs)


def test_every_way_to_validate_agrees_with_evaluate(classifier, tmp_path):
    whole = rows()
    head = {name: array[:10] for name, array in whole.items()}
    tail = {name: array[10:] for name, array in whole.items()}
    np.savez(tmp_path / "tail.npz", **tail)
    parts = {"x_train": head["x"], "y_train": head["y"], "x_test": tail["x"], "y_test": tail["y"]}

    def validation(data, *flags):
        (logs,) = classifier.train(data, "--save-weights", "w.weights.h5", *flags)
        assert logs.keys() > {"loss", "accuracy"}
        return {"loss": logs["val_loss"], "accuracy": logs["val_accuracy"]}

    def evaluation(data):
        return classifier.evaluate(data, "--weights", "w.weights.h5")

    split = validation(whole, "--validation-split", 0.5)
    assert split == evaluation(tail) == evaluation(parts)
    assert split == validation(head, "--validation-data", "tail.npz") == validation(parts)
    first_batch = {name: array[:8] for name, array in tail.items()}
    assert validation(parts, "--validation-steps", 1) == evaluation(first_batch)


def test_class_weights_are_sample_weights_for_training_only(classifier):
    data = rows()
    (by_class,) = classifier.train(data, "--class-weight", "0=0.5,2=3", "--validation-split", 0.2)
    data["sample_weight"] = np.array([0.5, 1, 3])[data["y"]]
    (everywhere,) = classifier.train(data, "--validation-split", 0.2)
    data["sample_weight"][16:] = 1
    (by_row,) = classifier.train(data, "--validation-split", 0.2)
    assert by_class["loss"] == by_row["loss"] == everywhere["loss"]
    assert by_class["val_loss"] == by_row["val_loss"] != everywhere["val_loss"]


def test_using_the_weights_that_were_compiled_in_is_noted(classifier, compile_model, data):
    classifier.train(data, "--save-weights", "w.keras")
    program = compile_model(classifier.folder / "w.keras")
    arguments = "evaluate", "--data", data
    assert "note: using the weights that were compiled in" in program(*arguments).stderr
    assert "compiled in" not in program(*arguments, "--weights", "w.keras").stderr


def test_the_scale_is_saved_with_the_weights(classifier, data):
    classifier.train(data, "--scale", "1/16", "--save-weights", "w.weights.h5")
    weights = ["--weights", "w.weights.h5"]
    said = classifier("evaluate", "--data", data, *weights).stderr
    assert said == "note: scaling the inputs by 1/16, as saved with the weights\n"
    said = classifier("evaluate", "--data", data, *weights, "--scale", 2).stderr
    assert said == "note: scaling the inputs by 2, not by the 1/16 saved with the weights\n"

    x = rows()["x"]
    np.testing.assert_array_equal(
        classifier.predict({"x": x}, *weights)["y"],
        classifier.predict({"x": x / 16}, *weights, "--scale", 1)["y"],
    )


def test_predictions_are_the_same_in_every_format(classifier, data, tmp_path):
    classifier.train(data, "--save-weights", "w.weights.h5")
    for name in "out.npz", "out.npy", "out.csv":
        classifier("predict", "--data", data, "--weights", "w.weights.h5", "--output", name)

    values = np.load(tmp_path / "out.npy")
    assert (values.shape, values.dtype) == ((20, 3), np.float32)
    np.testing.assert_array_equal(np.load(tmp_path / "out.npz")["y"], values)
    header, *lines = (tmp_path / "out.csv").read_text().splitlines()
    assert header == "class,y_0,y_1,y_2"
    table = np.loadtxt(lines, delimiter=",", dtype="float32")
    np.testing.assert_array_equal(table, np.column_stack([values.argmax(axis=1), values]))


def test_a_pipe_gets_one_plain_line_for_each_epoch(classifier, data):
    result = classifier("train", "--data", data, "--epochs", 2, "--save-weights", "w.weights.h5")
    line = r"Epoch {}/2  [\d.]+m?s  loss: [\d.]+  accuracy: [\d.]+\n"
    assert re.fullmatch(line.format(1) + line.format(2), result.stdout)
    assert result.stderr == "note: saved the weights to w.weights.h5\n"


def test_the_note_names_the_files_of_a_tensorflow_checkpoint(classifier, data, tmp_path):
    result = classifier("train", "--data", data, "--steps", 0, "--save-weights", "w.pt")
    files = re.search(r"to a TensorFlow checkpoint: (\S+) and (\S+)\n", result.stderr).groups()
    assert {path.name for path in tmp_path.glob("w.pt*")} == set(files)


def test_a_loss_that_diverges_fails_in_valid_json(regressor, data, tmp_path):
    (tmp_path / "w.weights.h5").write_text("earlier weights")
    flags = ["--learning-rate", "1e30", "--epochs", 5, "--save-weights", "w.weights.h5", "--json"]
    result = regressor("train", "--data", data, *flags, status=1)
    assert re.fullmatch(r'\{"epoch":1,"step":3,"seconds":[\d.e-]+,"loss":null\}\n', result.stdout)
    assert "error: training diverged: the loss became" in result.stderr
    assert (tmp_path / "w.weights.h5").read_text() == "earlier weights"


def test_weights_that_diverge_in_the_last_step_are_not_saved(regressor, tmp_path):
    (tmp_path / "w.weights.h5").write_text("earlier weights")
    np.savez(tmp_path / "far.npz", x=rows()["x"], y=rows()["y"] + 1e6)
    flags = ["--learning-rate", "1e38", "--steps", 1, "--save-weights", "w.weights.h5"]
    result = regressor("train", "--data", "far.npz", *flags, status=1)
    assert "holds NaN or infinity, so 'w.weights.h5' was not written" in result.stderr
    assert (tmp_path / "w.weights.h5").read_text() == "earlier weights"


def test_a_closed_pipe_does_not_lose_the_weights(classifier, data, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(
        [classifier.path, "train", "--data", data, "--save-weights", "w.weights.h5"],
        cwd=tmp_path,
        stdout=writer,
        stderr=subprocess.PIPE,
        text=True,
        check=False,
    )
    os.close(writer)
    assert result.returncode == 1
    assert "error: cannot write the results to stdout" in result.stderr
    assert (tmp_path / "w.weights.h5").exists()


@contextlib.contextmanager
def endless_training(program, **streams):
    command = [program.path, "train", "--data", "data.npz", "--save-weights", "w.weights.h5"]
    with subprocess.Popen(
        [*command, "--steps-per-epoch", str(10**12), "--threads", "1"],
        cwd=program.folder,
        env={"TERM": "xterm"},
        **streams,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_terminal_shows_progress_until_a_signal(classifier, data, tmp_path, number):
    screen, terminal = pty.openpty()
    with endless_training(classifier, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while b"\x1b[K" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(number)
        assert process.wait(timeout=60) == -number
        while b"after step" not in shown:
            shown += os.read(screen, 4096)
    os.close(screen)

    frames = shown.decode().replace("\x1b[K", "").split("\r")
    assert re.match(r"Epoch 1/1 \[> +\] +\d+/1000000000000  \d+h\d+m left", frames[1])
    assert all(len(frame) < 80 for frame in frames)
    assert any(frame.startswith("interrupted after step ") for frame in frames)
    assert [path.name for path in tmp_path.iterdir()] == [data]


@pytest.mark.parametrize(
    "command",
    [
        "train --save-weights out.weights.h5",
        "predict --output out.npz",
        "predict --output out.csv",
    ],
)
def test_a_write_that_fails_keeps_the_earlier_file(classifier, data, tmp_path, command):
    classifier.train(data, "--save-weights", "w.weights.h5")
    output = tmp_path / command.split()[-1]
    output.write_text("earlier")
    before = sorted(tmp_path.iterdir())
    flags = ["--data", data, "--weights", "w.weights.h5"]
    # The array alone fits, so for .npz it is the archive that fails.
    result = classifier(*command.split(), *flags, status=1, max_file_bytes=400)
    assert re.fullmatch(f"error: cannot write '{output.name}': .*File too large\n", result.stderr)
    assert output.read_text() == "earlier"
    assert sorted(tmp_path.iterdir()) == before


@pytest.mark.parametrize("command", ["", "train", "evaluate", "predict"])
def test_help_shows_an_example(classifier, command):
    example = classifier(*command.split(), "--help").stdout.split("EXAMPLE:\n")[1]
    assert f"{classifier.path} {command or 'train'} --data " in example


@pytest.mark.parametrize(
    ("env", "spins"),
    [({}, "4000"), ({"GOMP_SPINCOUNT": "7"}, "7"), ({"OMP_WAIT_POLICY": "passive"}, "0")],
)
def test_idle_threads_spin_briefly_unless_the_user_chooses(classifier, env, spins):
    command, env = [classifier.path, "--help"], {"OMP_DISPLAY_ENV": "verbose", **env}
    process = subprocess.run(command, env=env, capture_output=True, text=True, check=True)
    assert f"GOMP_SPINCOUNT = '{spins}'" in process.stderr
