"""The commands of mlc, as users type them."""

import codecs
import json
import re
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from model_json import input_layer, layer, one_dense, sequential, two_heads

TRAIN = ["train", "model.json", "--data", "data.npz", "--json"]


@pytest.fixture
def model(tmp_path):
    """model.json, a classifier without compile settings, and data.npz for it."""
    random = np.random.default_rng(0)
    np.savez(tmp_path / "data.npz", x=random.normal(size=(20, 4)), y=random.integers(0, 3, 20))
    path = tmp_path / "model.json"
    path.write_text(json.dumps(one_dense(activation="softmax")))
    return path


@pytest.fixture
def cached(tmp_path):
    """Lists the cached programs, each with what would show that it was written again."""
    folder = tmp_path / ".cache" / "mlc" / "programs"
    return lambda: {path: path.stat().st_ino for path in folder.glob("llvmcache-*")}


def emit(mlc, path, *flags):
    return mlc("compile", path, "--emit", "mlir", "-o", "-", *flags).stdout


def logs_of(mlc, path, *flags):
    return re.search(r"Logs: +(.*)", mlc("summary", path, *flags).stdout)[1]


@pytest.mark.parametrize("command", ["", "compile", "summary", "train", "evaluate", "predict"])
def test_help_has_an_example(mlc, command):
    assert f"Example:\n  mlc {command}" in mlc(*command.split(), "--help").stdout


def test_version_and_bad_usage(mlc):
    assert re.fullmatch(r"mlc \d+\.\d+\.\d+\n", mlc("--version").stdout)
    assert "a command is needed" in mlc(status=2).stderr
    assert "'model.json' is not a command" in mlc("model.json", status=2).stderr
    assert "MODEL is required" in mlc("compile", status=2).stderr


def test_compile_names_the_program_and_says_what_it_chose(mlc, model, tmp_path):
    result = mlc("compile", model, "--replicas", 1, "--target", "cpu", "--precision", "float32")
    assert result.stdout == ""
    assert "using categorical_crossentropy and reporting accuracy" in result.stderr
    assert "using Adam" in result.stderr
    assert (tmp_path / "model").read_bytes().startswith(b"\x7fELF")


@pytest.mark.parametrize(
    ("activation", "shape", "choice"),
    [
        ("sigmoid", [3, 1], "binary_crossentropy and reporting accuracy"),
        ("sigmoid", [3], "binary_crossentropy and reporting binary_accuracy"),
        ("softmax", [1, 3], "categorical_crossentropy"),
        ("softmax", [3, 1], "mean_squared_error"),
        ("tanh", [3], "mean_squared_error"),
    ],
)
def test_the_default_loss_follows_the_activation(mlc, write_model, activation, shape, choice):
    model = one_dense(activation=activation)
    model["config"]["layers"].append(layer("Reshape", "shaped", target_shape=shape))
    assert f"using {choice}" in mlc("summary", write_model(model)).stderr


def test_an_interrupted_compilation_leaves_nothing(mlc, write_model, tmp_path):
    stack = [layer("Dense", f"dense{units}", units=units) for units in range(1, 100)]
    path = write_model(sequential(input_layer(4), *stack))
    with subprocess.Popen([mlc.path, "compile", path], cwd=tmp_path) as process:
        # The first temporary file only probes the folder, and is gone at once.
        sightings = 0
        while sightings < 5 and process.poll() is None:
            sightings = sightings + 1 if any(tmp_path.glob(".mlc-*")) else 0
            time.sleep(0.01)
        process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert list(tmp_path.iterdir()) == [path]


def test_a_failure_keeps_the_old_program(mlc, model, tmp_path):
    (tmp_path / "model").write_text("old")
    mlc("compile", model, "--cpu", "pentium9", status=2)
    assert (tmp_path / "model").read_text() == "old"


def test_a_model_without_a_suffix_is_not_overwritten(mlc, model):
    model.rename(model.with_suffix(""))
    assert "would overwrite the model" in mlc("compile", "model", status=2).stderr


def test_emit(mlc, model, tmp_path):
    assert "@train_step" in emit(mlc, model)
    mlc("compile", model, "--emit", "llvm", "-o", "model.ll")
    assert "@mlc_image" in (tmp_path / "model.ll").read_text()


def test_files_as_users_save_them(mlc, model):
    text, expected = model.read_text(), emit(mlc, model)
    content = json.loads(text)
    for variant in [
        codecs.BOM_UTF8 + json.dumps(content, indent="\t").replace("\n", "\r\n").encode(),
        json.dumps(text).encode(),
        json.dumps({"history": [np.nan, -np.inf, '"NaN'], **content}, sort_keys=True).encode(),
    ]:
        model.write_bytes(variant)
        assert emit(mlc, model) == expected


def test_spellings_of_one_optimizer(mlc, model):
    spellings = [
        "SGD(learning_rate=0.5, momentum=0.9, nesterov=True)",
        "keras.optimizers.SGD(lr=5e-1, decay=0.0, momentum=.9, nesterov=True, clipnorm=None,)",
        " sgd ( 0.5 , nesterov = 1 , momentum = 0.9 , name = 'mine' ) ",
        '{"class_name": "SGD", "config": {"lr": 0.5, "momentum": 0.9, "nesterov": true}}',
    ]
    programs = {
        mlc("compile", model, "--emit", "mlir", "-o", "-", "--optimizer", spec).stdout
        for spec in [*spellings, "SGD(learning_rate=0.5, momentum=0.8, nesterov=True)"]
    }
    assert len(programs) == 2


def test_flags_override_the_models_settings(mlc, write_model):
    path = write_model(two_heads(optimizer="Lion", loss="huber", metrics={"kind": "F1Score"}))
    flags = ["--optimizer", "sgd", "--loss", "kind=categorical_crossentropy,price=mae"]
    losses = "loss, kind_loss, price_loss"
    for metrics, logs in {
        "": losses,
        "mae,MeanSquaredError(name='m')": f"{losses}, kind_mae, kind_m, price_mae, price_m",
        "kind=[acc,mse]": f"{losses}, kind_acc, kind_mse",
        "[[], ['mse']]": f"{losses}, price_mse",
    }.items():
        assert logs_of(mlc, path, *flags, "--metrics", metrics) == logs


@pytest.mark.parametrize(
    ("layers", "flag"),
    [([input_layer(None, 3)], "5,3"), ([input_layer(None, 3)], "input=5"), ([], "5,3")],
)
def test_input_shape(mlc, write_model, layers, flag):
    path = write_model(sequential(*layers, layer("Flatten", "flat")))
    assert "(batch, 15)" in mlc("summary", path, "--input-shape", flag).stdout


def test_summary(mlc, write_model):
    path = write_model(
        sequential(
            input_layer(100),
            layer("Dense", "größe", units=50),
            layer("BatchNormalization", "norm"),
        )
    )
    lines = mlc("summary", path, "--batch-size", 10).stdout.splitlines()
    assert lines[2:10] == [
        "Layer  Class               Output shape  Parameters",
        "input  InputLayer          (batch, 100)           0",
        "größe  Dense               (batch, 50)        5,050",
        "norm   BatchNormalization  (batch, 50)          200",
        "",
        "Parameters:     5,250 (5,150 trainable)",
        "Logs:           loss",
        "Prediction:     100.0 kFLOP a batch",
    ]
    assert lines[10].startswith("Training step:  200.0 kFLOP")
    assert lines[11].startswith("Planned memory:")


def test_train_evaluate_and_predict_share_one_program(mlc, model, cached, tmp_path):
    trained = mlc(*TRAIN, "--epochs", 2, "--batch-size", 8, "--save-weights", "w.weights.h5")
    assert [json.loads(line)["step"] for line in trained.stdout.splitlines()] == [3, 6]
    programs = cached()
    assert len(programs) == 1

    common = ["--batch-size=8", model, "--data=data.npz", "--weights", "w.weights.h5"]
    evaluated = mlc("evaluate", *common, "--json")
    assert "using categorical_crossentropy" in evaluated.stderr
    mlc("predict", *common, "--output", "y.npy")
    hits = np.load(tmp_path / "y.npy").argmax(1) == np.load(tmp_path / "data.npz")["y"]
    assert json.loads(evaluated.stdout)["accuracy"] == pytest.approx(hits.mean())
    assert cached() == programs


def test_the_cache_follows_the_content_and_the_flags(mlc, model, cached):
    mlc(*TRAIN)
    mlc(*TRAIN, "--optimizer", "sgd")
    model.write_text(json.dumps(one_dense(activation="softmax", use_bias=False)))
    mlc(*TRAIN)
    mlc(*TRAIN, "--memory-limit", "1G")
    assert len(cached()) == 4


def test_the_cache_is_bounded(mlc, model, cached, tmp_path):
    folder = tmp_path / ".cache" / "mlc" / "programs"
    folder.mkdir(parents=True)
    for index in range(150):
        (folder / f"llvmcache-{index}").write_text("old")
    mlc(*TRAIN)
    assert len(cached()) == 100


def test_runs_at_the_same_time_share_the_cache(mlc, model, tmp_path):
    environment = {"XDG_CACHE_HOME": str(tmp_path / "elsewhere")}
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: mlc(*TRAIN, env=environment), range(4)))
    assert len({json.loads(result.stdout)["loss"] for result in results}) == 1
    assert len(list(tmp_path.glob("elsewhere/mlc/programs/llvmcache-*"))) == 1


def test_the_programs_flags_are_checked_before_compiling(mlc, model, cached):
    assert "--save-weights" in mlc("train", "--help").stdout
    assert "does not take '--epoks'" in mlc(*TRAIN, "--epoks", 2, status=2).stderr
    assert "--epochs" in mlc(*TRAIN, "--epochs", "two", status=2).stderr
    assert "needs --output" in mlc("predict", model, "--data", "data.npz", status=2).stderr
    assert not cached()


@pytest.mark.parametrize("kind", ["executable", "mlir"])
def test_a_limit_on_file_sizes_is_reported(mlc, model, tmp_path, kind):
    before = sorted(tmp_path.iterdir())
    result = mlc("compile", model, "--emit", kind, status=1, max_file_bytes=512)
    assert re.search("error: .*File too large", result.stderr)
    assert sorted(tmp_path.iterdir()) == before


def test_layers_of_one_name_in_two_nested_models_get_a_note(mlc, write_model):
    def tower(name):
        return layer("Sequential", name, layers=[layer("Dense", "twin", units=2)])

    path = write_model(sequential(input_layer(2), tower("first"), tower("second")))
    assert "note: a layer named 'twin' is in more than one" in mlc("summary", path).stderr


def test_near_misses_get_advice(mlc, model):
    for typed, meant in {"--batch_size": "--batch-size", "--epoch": "--epochs"}.items():
        assert f"did you mean {meant}?" in mlc(*TRAIN, typed, 2, status=2).stderr


def test_a_frozen_model_says_why_nothing_is_trained(mlc, write_model):
    frozen = one_dense(trainable=True)
    frozen["config"]["trainable"] = False
    assert (
        "note: the model itself has trainable=False" in mlc("summary", write_model(frozen)).stderr
    )
