"""--callback, against Keras running the same callbacks, and across breaks in a job."""

import csv
import signal

import keras
import numpy as np
import pytest
import small_models
from weight_files import assert_same_weights

MODEL = small_models.REGRESSOR
FLAGS = [*small_models.REGRESSOR_FLAGS, "--metrics", "mae", "--replicas", "3"]
STEPS_PER_EPOCH = 3
CALLBACKS = [
    "CSVLogger('first.csv')",
    "ReduceLROnPlateau(factor=0.7, patience=1, cooldown=2, min_delta=0.01, min_lr=0.004)",
    "EarlyStopping('val_mae', patience=7, start_from_epoch=1, restore_best_weights=True)",
    "ModelCheckpoint('best/{epoch:02d}-{val_loss:.2f}.weights.h5', save_best_only=True, "
    "save_weights_only=True, initial_value_threshold=2.5)",
    "ModelCheckpoint('steps/{epoch}-{batch}.weights.h5', save_freq=7, save_weights_only=True)",
    "CSVLogger('log.csv', separator='\\t', append=True)",
    "TerminateOnNaN()",
]


def as_flags(specs):
    return [word for spec in specs for word in ("--callback", spec)]


@pytest.fixture
def data(tmp_path):
    """Validation wants a quarter of what training wants, so its loss falls and then rises."""
    x = np.random.default_rng(0).normal(size=(8 * STEPS_PER_EPOCH, 6)).astype("float32")
    y = 2 * x.sum(axis=1, keepdims=True)
    arrays = {"x_train": x, "y_train": y, "x_test": x, "y_test": y / 4}
    np.savez(tmp_path / "data.npz", **arrays)
    return arrays


def keras_model():
    model = keras.Sequential([keras.Input((6,)), keras.layers.Dense(1, kernel_initializer="zeros")])
    model.compile("sgd", "mse", metrics=["mae"])
    return model


def files_in(folder):
    """What the callbacks wrote."""
    paths = [*folder.glob("*.csv"), *folder.glob("best/*"), *folder.glob("steps/*")]
    return {str(path.relative_to(folder)): path for path in [*paths, folder / "end.weights.h5"]}


def test_callbacks_do_what_they_do_in_keras(compiled, data, tmp_path, monkeypatch):
    (tmp_path / "keras").mkdir()
    monkeypatch.chdir(tmp_path / "keras")
    model = keras_model()
    model.save_weights(tmp_path / "start.weights.h5")
    history = model.fit(
        data["x_train"],
        data["y_train"],
        validation_data=(data["x_test"], data["y_test"]),
        batch_size=8,
        epochs=30,
        shuffle=False,
        verbose=0,
        callbacks=[eval(f"keras.callbacks.{spec}") for spec in CALLBACKS],
    ).history
    model.save_weights("end.weights.h5")
    assert len(history["loss"]) < 30
    assert history["learning_rate"][-1] == np.float32(0.004)

    flags = ["--epochs", 30, "--no-shuffle", "--weights", "start.weights.h5", *as_flags(CALLBACKS)]
    logs = compiled(MODEL, *FLAGS).train("data.npz", *flags, "--save-weights", "end.weights.h5")
    assert [np.float32(epoch["learning_rate"]) for epoch in logs] == history["learning_rate"]

    ours, theirs = files_in(tmp_path), files_in(tmp_path / "keras")
    assert sorted(ours) == sorted(theirs)
    assert sum(name.startswith("best/") for name in ours) > 1
    for name, path in ours.items():
        if path.suffix == ".h5":
            assert_same_weights(path, theirs[name], 1e-5)
            continue
        lines, expected = (file.read_bytes().split(b"\r\n") for file in (path, theirs[name]))
        assert lines[0] == expected[0]
        separator = "\t" if name == "log.csv" else ","
        np.testing.assert_allclose(
            *(np.loadtxt(text[1:-1], delimiter=separator) for text in (lines, expected)), rtol=1e-4
        )


def test_a_broken_job_writes_what_a_whole_one_writes(compiled, data, tmp_path, root):
    def run(folder, *flags, **options):
        program = compiled(MODEL, *FLAGS)
        program.folder = tmp_path / folder
        program.folder.mkdir(exist_ok=True)
        return program(
            *["train", "--data", "../data.npz", "--epochs", 30, "--model-dir", "run"],
            *["--save-checkpoints-steps", 8, "--save-weights", "end.weights.h5"],
            *["--hook", root / "build/test/unit/hooks/recorder.so", *as_flags(CALLBACKS), *flags],
            **options,
        )

    def written(folder):
        return {name: path.read_bytes() for name, path in files_in(tmp_path / folder).items()}

    run("whole")
    assert 8 < written("whole")["log.csv"].count(b"\n") < 30

    # The first kill comes before any regular checkpoint.
    for call in ["end_epoch 2", "after_step 27", "end_epoch 4", "end 1"]:
        run("killed", env={"HOOK_KILL_AT": call}, status=-signal.SIGKILL)
    run("killed")
    assert written("killed") == written("whole")
    assert "no step is left" in run("killed").stderr
    assert written("killed") == written("whole")

    # Each of these jobs finishes, and so ends its epoch and brings back its best weights.
    for steps in [6 * STEPS_PER_EPOCH, 7 * STEPS_PER_EPOCH + 1]:
        run("extended", "--steps", steps)
    run("extended")
    assert written("extended") == written("whole")


def test_model_checkpoint_writes_the_format_of_its_suffix(compiled, data, tmp_path):
    specs = [
        "ModelCheckpoint('all/model.keras')",
        "ModelCheckpoint(filepath='model.hdf5')",
        "ModelCheckpoint('my_weight', save_weights_only=True)",
    ]
    program = compiled(MODEL, *FLAGS)
    logs = program.train("data.npz", "--epochs", 2, *as_flags(specs))
    for path in ["all/model.keras", "model.hdf5", "my_weight"]:
        assert program.evaluate("data.npz", "--weights", path)["loss"] == logs[-1]["val_loss"]
    assert (tmp_path / "my_weight.index").exists()
    assert keras.saving.load_model(tmp_path / "all/model.keras").count_params() == 7


@pytest.mark.parametrize("raises", [False, True])
def test_terminate_on_nan_fails_the_job_at_that_step(compiled, data, tmp_path, raises):
    specs = [f"TerminateOnNaN(raise_error={raises})", "CSVLogger('log.csv')"]
    process = compiled(MODEL, *FLAGS)(
        *["train", "--data", "data.npz", "--steps-per-epoch", 100, "--learning-rate", 1e30],
        *["--save-weights", "end.weights.h5", "--model-dir", "run", *as_flags(specs)],
        status=1,
    )
    assert "at step 2, in epoch 1" in process.stderr
    assert not (tmp_path / "end.weights.h5").exists()
    assert not list(tmp_path.glob("run/*.mlc"))
    with (tmp_path / "log.csv").open() as log:
        assert [row["loss"] for row in csv.DictReader(log)] == ([] if raises else ["inf"])


def test_what_cannot_work_is_refused_before_the_first_step(compiled, data):
    schedule = "ExponentialDecay(initial_learning_rate=0.1, decay_steps=5, decay_rate=0.5)"
    program = compiled(MODEL, "--loss", "mse", "--optimizer", f"SGD(learning_rate={schedule})")
    for spec, message in [
        ("ReduceLROnPlateau", "the optimizer has a learning-rate schedule"),
        ("[TerminateOnNaN, EarlyStopping('acc', mode='max')]", "will have only: loss, val_loss"),
    ]:
        process = program("train", "--data", "data.npz", "--callback", spec, status=2)
        assert message in process.stderr
        assert process.stdout == ""
