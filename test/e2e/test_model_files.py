"""A .keras or .h5 file is a model, with its compile settings and its weights."""

import json
import shutil
import zipfile

import h5py
import keras
import numpy as np
import pytest
from model_json import input_layer, keras_object, layer, one_dense, sequential
from nested_models import randomize

RANDOM = np.random.default_rng(0)
DATA = {"x": RANDOM.normal(size=(8, 4)), "y": RANDOM.normal(size=(8, 2))}


def build(seed=0):
    """The nested layers have one shape, and an .h5 file lists the frozen one last."""
    dense = keras.layers.Dense
    base = [keras.Input((4,)), dense(4, name="low", trainable=False), dense(4, name="high")]
    model = keras.Sequential([keras.Input((4,)), keras.Sequential(base, name="base"), dense(2)])
    model.compile(keras.optimizers.SGD(0.05), "mae", metrics=["mse"])
    return randomize(model, seed)


@pytest.fixture
def model(tmp_path):
    model = build()
    for name in "model.keras", "model.h5":
        model.save(tmp_path / name)
    np.savez(tmp_path / "data.npz", **DATA)
    return model


def predicted(mlc, *arguments):
    mlc("predict", *arguments, "--data", "data.npz", "--output", "y.npy")
    return np.load(mlc.folder / "y.npy")


def assert_predicts_as(actual, model, scale=1):
    np.testing.assert_allclose(actual, model(DATA["x"] * scale), rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("name", ["model.keras", "model.h5"])
def test_training_goes_on_from_the_file(model, compile_model, tmp_path, name):
    # The content tells the format.
    program = compile_model((tmp_path / name).rename(tmp_path / "misnamed.json"))
    assert_predicts_as(program.predict(DATA)["y"], model)
    logs = program.train(DATA, "--epochs", 2)
    history = model.fit(DATA["x"], DATA["y"], epochs=2, verbose=0).history
    assert [epoch["loss"] for epoch in logs] == pytest.approx(history["loss"], rel=1e-4)


def test_an_unpacked_archive(model, mlc, command, tmp_path):
    shutil.unpack_archive(tmp_path / "model.keras", tmp_path / "folder.keras", "zip")
    mlc("compile", "folder.keras/", "--bundle")
    assert_predicts_as(predicted(command(tmp_path / "folder" / "folder")), model)


def test_other_weights_win(model, compile_model, tmp_path):
    program, other = compile_model(tmp_path / "model.keras"), build(seed=1)
    other.save(tmp_path / "other.keras")
    assert_predicts_as(program.predict(DATA, "--weights", "other.keras")["y"], other)

    flags = "--warm-start", "other.keras", "--warm-start-match", "base"
    program.train(DATA, "--steps", 0, *flags, "--save-weights", "mixed.keras")
    model.get_layer("base").set_weights(other.get_layer("base").get_weights())
    assert_predicts_as(program.predict(DATA, "--weights", "mixed.keras")["y"], model)

    program.train(DATA, "--model-dir", "run", "--save-weights", "trained.keras")
    trained = keras.models.load_model(tmp_path / "trained.keras")
    assert_predicts_as(program.predict(DATA, "--model-dir", "run")["y"], trained)


def test_the_cache_knows_the_weights_and_their_scale(model, mlc, tmp_path):
    assert_predicts_as(predicted(mlc, "model.keras"), model)
    other = build(seed=1)
    model.set_weights(other.get_weights())
    model.save(tmp_path / "model.keras")
    assert_predicts_as(predicted(mlc, "model.keras"), other)

    flags = "--data", "data.npz", "--steps", 0, "--scale", 0.5
    mlc("train", "model.keras", *flags, "--save-weights", "model.keras")
    assert_predicts_as(predicted(mlc, "model.keras"), other, scale=0.5)
    assert_predicts_as(predicted(mlc, "model.keras", "--scale", 1), other)


def test_flags_do_not_change_the_order_of_the_weights(model, mlc, tmp_path):
    with h5py.File(tmp_path / "model.h5", "a") as file:
        config = file.attrs["model_config"].replace('"low"', '"a"').replace('"high"', '"b"')
        file.attrs["model_config"] = config
    assert_predicts_as(predicted(mlc, "model.h5", "--unfreeze", "a"), model)


def test_weights_that_are_no_use_can_be_left_out(model, mlc, tmp_path):
    model.set_weights([np.full_like(weight, np.nan) for weight in model.get_weights()])
    model.save(tmp_path / "model.keras")
    message = mlc("compile", "model.keras", status=2).stderr
    assert "model.keras: 'kernel' of layer 'low' holds NaN" in message
    assert "--ignore-weights" in message
    flags = "model.keras", "--ignore-weights", "--data", "data.npz"
    mlc("train", *flags)
    assert "no trained weights" in mlc("evaluate", *flags, status=2).stderr


def test_weights_alone_are_explained(model, mlc, tmp_path):
    model.save_weights(tmp_path / "keras.weights.h5")
    mlc("train", "model.h5", "--data", "data.npz", "--model-dir", "run", "--save-weights", "tf")
    for name, kind in {
        "keras.weights.h5": "a file of Keras's save_weights",
        "run": "a checkpoint of mlc",
        "tf": "a TensorFlow checkpoint",
        "tf.index": "a TensorFlow checkpoint",
    }.items():
        message = mlc("summary", name, status=2).stderr
        assert f"{name}: this is {kind}, which holds only weights" in message
        assert f"--weights {name}" in message


def test_what_keras_3_cannot_express_is_not_saved_as_its_model(compile_model, tmp_path):
    gate = layer("Dense", "gate", units=2, activation="hard_sigmoid", batch_input_shape=[None, 4])
    program = compile_model({"class_name": "Sequential", "config": [gate]})
    np.savez(tmp_path / "data.npz", **DATA)
    for flags in (
        ("--save-weights", "out.keras"),
        ("--save-weights", "out.h5"),
        ("--callback", "ModelCheckpoint('out-{epoch}.keras')"),
    ):
        result = program("train", "--data", "data.npz", "--json", *flags, status=2)
        assert "hard_sigmoid" in result.stderr
        assert ".weights.h5" in result.stderr
        assert result.stdout == ""
    program.train(DATA, "--save-weights", "out.weights.h5")


def test_one_message_lists_every_refused_layer(mlc, write_model):
    def wrapped(class_name, name, **config):
        return keras_object(class_name, name=name, **config)

    model = sequential(
        input_layer(1, dtype="string"),
        layer("TextVectorization", "words"),
        *(layer("Lambda", f"f{index}") for index in range(7)),
        layer("Sequential", "base", layers=[input_layer(4), layer("Mine", "inner")]),
        layer("TimeDistributed", "each", layer=wrapped("Lambda", "step")),
        layer("Bidirectional", "both", layer=wrapped("RNN", "rnn", cell=wrapped("MyCell", "own"))),
    )
    lines = mlc("summary", write_model(model), status=2).stderr.splitlines()
    assert lines[1:9:2] == [
        "  Lambda: 'f0', 'f1', 'f2', 'f3', 'f4', 'f5', 'f6', 'step' in 'each'",
        "  Mine: 'inner' in 'base'",
        "  MyCell: 'own' in 'both'",
        "  TextVectorization: 'words'",
    ]
    for line, remedy in zip(lines[2:9:2], ["keras.ops"] * 3 + ["token ids"], strict=True):
        assert remedy in line


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_as_windows_writes_it(mlc, tmp_path, encoding):
    model = sequential(input_layer(4), layer("ReLU", "größe", max_value=float("inf")))
    (tmp_path / "model.json").write_text(json.dumps(model, ensure_ascii=False), encoding)
    assert "größe" in mlc("summary", "model.json").stdout


class TestHostileFiles:
    @pytest.fixture
    def refusal(self, command, mlc):
        """Compiles with 512 MiB for its data, and returns the message."""
        limited = 'ulimit -d 524288; exec "$0" compile "$1"'
        return lambda name: command("/bin/sh")("-c", limited, mlc.path, name, status=2).stderr

    @pytest.mark.parametrize("name", ["model.keras", "model.h5"])
    def test_cut_off(self, model, refusal, tmp_path, name):
        whole = (tmp_path / name).read_bytes()
        for length in 8, 100, len(whole) // 2, len(whole) - 1:
            (tmp_path / name).write_bytes(whole[:length])
            assert f"{name} is cut off" in refusal(name)

    @pytest.mark.parametrize(
        ("member", "message"),
        [("config.json", "is larger than the limit"), ("model.weights.h5", "would unpack to")],
    )
    def test_zip_bomb(self, refusal, tmp_path, member, message):
        members = {"config.json": json.dumps(one_dense()), member: bytes(80 << 20)}
        with zipfile.ZipFile(tmp_path / "bomb.keras", "w", zipfile.ZIP_DEFLATED, True, 1) as file:
            for name, content in members.items():
                file.writestr(name, content)
        assert f"bomb.keras: its {member} {message}" in refusal("bomb.keras")

    def test_weights_that_the_file_only_claims(self, refusal, tmp_path):
        width = 50_000
        config = sequential(input_layer(width), layer("Dense", "a", units=width, use_bias=False))
        with h5py.File(tmp_path / "hollow.h5", "w") as file:
            file.attrs.update(model_config=json.dumps(config), layer_names=["a"])
            file.create_dataset("a/kernel", (width, width), "float16")
            file["a"].attrs["weight_names"] = ["kernel"]
        assert "would unpack to" in refusal("hollow.h5")

    def test_a_huge_file_is_not_read(self, refusal, tmp_path):
        for signature in b"\x89HDF\r\n\x1a\n", b"PK\x03\x04":
            with (tmp_path / "huge.keras").open("wb") as file:
                file.write(signature)
                file.truncate(1 << 40)
            assert "huge.keras is cut off" in refusal("huge.keras")

    def test_deep_json_within_a_file(self, refusal, tmp_path):
        with h5py.File(tmp_path / "deep.h5", "w") as file:
            file.attrs["model_config"] = "[" * 1_000_000
        assert "nested deeper than the limit" in refusal("deep.h5")

    def test_models_that_double_at_each_level(self, refusal, write_model):
        def twice(inner):
            inner["inbound_nodes"] = (
                layer("", "", "input")["inbound_nodes"] + layer("", "", "inner")["inbound_nodes"]
            )
            ends = {"input_layers": [["input", 0, 0]], "output_layers": [["last", 0, 0]]}
            last = layer("ReLU", "last", "inner")
            last["inbound_nodes"][0]["args"][0][0]["config"]["keras_history"][1] = 1
            return layer("Functional", "inner", layers=[input_layer(4), inner, last], **ends)

        model = layer("ReLU", "inner")
        for _ in range(25):
            model = twice(model)
        assert "more than the limit of 10000 calls" in refusal(write_model(model))
