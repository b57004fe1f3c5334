"""Weights go to Keras 3 and tf_keras and back, in each of their formats."""

import json
import zipfile

import h5py
import keras
import numpy as np
import pytest
import small_models
from nested_models import assert_same_values, build, randomize, rows, values

SUFFIXES = [".weights.h5", ".h5", ".keras"]


@pytest.fixture(scope="module")
def config():
    return json.loads(build(keras).to_json())


@pytest.fixture
def program(compiled, config):
    return compiled(config, "--loss", "mse", "--batch-size", "4")


def save(model, path):
    (model.save_weights if path.name.endswith(".weights.h5") else model.save)(path)
    return path


def loaded(program, *flags):
    """A Keras model with the weights that the program starts from."""
    program.train(rows(), "--steps", 0, "--save-weights", "start.weights.h5", *flags)
    model = build(keras)
    model.load_weights(program.folder / "start.weights.h5")
    return model


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_keras_files_load_whatever_their_layers_are_called(program, tmp_path, suffix):
    model = randomize(build(keras, "other_"))
    path, data = save(model, tmp_path / f"keras{suffix}"), rows()
    assert_same_values(loaded(program, "--weights", path), model)
    np.testing.assert_allclose(
        program.predict(data, "--weights", path)["y"],
        model([data["image"], data["ids"]]),
        rtol=1e-4,
    )


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_keras_loads_what_training_saved(program, tmp_path, suffix):
    path, data = tmp_path / f"mlc{suffix}", rows()
    program.train(data, "--scale", 0.5, "--save-weights", path)
    models = [build(keras, "other_")]
    models[0].load_weights(path)
    if suffix != ".weights.h5":
        models.append(keras.models.load_model(path))
        assert len(models[1].trainable_weights) == len(models[0].trainable_weights)
    ours = program.predict(data, "--weights", path)["y"]
    for model in models:
        np.testing.assert_allclose(ours, model([data["image"] / 2, data["ids"]]), atol=1e-5)

    program.train(data, "--scale", 0.5, "--save-weights", f"again{suffix}")
    assert (tmp_path / f"again{suffix}").read_bytes() == path.read_bytes()


def test_several_outputs_go_to_keras_and_back(compile_model, tmp_path):
    def two_heads():
        steps, extra = keras.Input((2, 3), name="steps"), keras.Input((6,), name="extra")
        hidden = keras.layers.Concatenate()([keras.layers.SimpleRNN(4)(steps), extra])
        hidden = keras.layers.BatchNormalization()(hidden)
        kind = keras.layers.Dense(3, "softmax", name="kind")(hidden)
        model = keras.Model([steps, extra], [kind, keras.layers.Dense(1, name="größe")(hidden)])
        model.compile("adam", ["sparse_categorical_crossentropy", "mse"])
        return model

    x, y = small_models.rows().values()
    inputs = {"steps": x[..., 0], "extra": x.reshape(-1, 6)}
    targets = {"kind": y, "größe": y[:, None] / 2}

    def assert_same_predictions(model, weights):
        ours = program.predict(inputs, "--weights", weights)
        for name, theirs in zip(targets, model([*inputs.values()]), strict=True):
            np.testing.assert_allclose(ours[name], theirs, atol=1e-5)

    model = two_heads()
    program = compile_model(model)
    program.train(inputs | targets, "--epochs", 3, "--save-weights", "mlc.weights.h5")
    model.load_weights(tmp_path / "mlc.weights.h5")
    assert_same_predictions(model, "mlc.weights.h5")

    model.fit([*inputs.values()], [*targets.values()], verbose=0)
    model.save_weights(tmp_path / "keras.weights.h5")
    assert_same_predictions(model, "keras.weights.h5")


@pytest.mark.parametrize("suffix", [".h5", ".keras"])
def test_a_saved_model_is_frozen_as_it_was_compiled(compiled, config, tmp_path, suffix):
    model = randomize(build(keras))
    program = compiled(config, "--loss", "mse", "--freeze", "norm|words", "--unfreeze", "first")
    start = save(model, tmp_path / f"keras{suffix}")
    program.train(rows(), "--steps", 0, "--weights", start, "--save-weights", f"mlc{suffix}")
    frozen = keras.models.load_model(tmp_path / f"mlc{suffix}")
    assert_same_values(frozen, model)
    assert [layer.trainable for layer in frozen.get_layer("text").layers] == [False, True]


def test_tf_keras_in_both_directions(program, tensorflow_python, root, tmp_path):
    start = save(randomize(build(keras)), tmp_path / "keras.weights.h5")
    for name in "mlc.h5", "mlc.weights.h5":
        program.train(rows(), "--steps", 0, "--weights", start, "--save-weights", name)
    tensorflow_python(root / "test" / "e2e" / "nested_models.py")

    expected = randomize(build(keras), seed=1)
    assert_same_values(loaded(program, "--weights", "tf-other.h5"), expected)
    for name in "tf.h5", "tf.keras", "tf-weights.h5", "tf.weights.h5", "tf":
        for flag in "--weights", "--warm-start":
            assert_same_values(loaded(program, flag, name), expected)

    renames = "--warm-start-rename", "W=head/kernel", "--warm-start-rename", "b=head/bias"
    model = loaded(program, "--warm-start", "saver", *renames)
    assert [set(weight.flat) for weight in model.get_layer("head").get_weights()] == [{1}, {2}]
    assert set(model.get_layer("base").get_layer("second").get_weights()[0].flat) == {3}


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_narrow_floats_are_widened(regressor, tmp_path, dtype):
    narrow, wide = (
        keras.Sequential([keras.Input((6,)), keras.layers.Dense(1, dtype=each)])
        for each in (dtype, "float32")
    )
    start = save(randomize(narrow), tmp_path / "narrow.weights.h5")
    flags = "--steps", 0, "--weights", start, "--save-weights", "wide.weights.h5"
    regressor.train(small_models.rows(), *flags)
    wide.load_weights(tmp_path / "wide.weights.h5")
    for actual, expected in zip(values(wide), values(narrow), strict=True):
        np.testing.assert_array_equal(actual, expected.astype("float32"))


def test_compressed_archives_and_split_attributes(program, tmp_path):
    model = randomize(build(keras))
    with (
        zipfile.ZipFile(save(model, tmp_path / "plain.keras")) as plain,
        zipfile.ZipFile(tmp_path / "packed", "w", zipfile.ZIP_DEFLATED) as packed,
    ):
        for name in plain.namelist():
            packed.writestr(name, plain.read(name))
    assert_same_values(loaded(program, "--weights", "packed"), model)

    with h5py.File(save(model, tmp_path / "split.h5"), "a") as file:
        for group, key in ("model_weights", "layer_names"), ("model_weights/base", "weight_names"):
            attributes = file[group].attrs
            for number, part in enumerate(np.array_split(attributes.pop(key).astype("S"), 3)):
                attributes[f"{key}{number}"] = part
    assert_same_values(loaded(program, "--weights", "split.h5"), model)


def test_inspect_lists_every_format(program, mlc):
    formats = {
        "w.weights.h5": "Keras weights (.weights.h5)",
        "w.h5": "Keras's older HDF5 format (.h5)",
        "w.keras": "Keras archive (.keras)",
        "w": "TensorFlow checkpoint, object-based",
        "run": "mlc checkpoint",
    }
    for name in formats.keys() - {"run"}:
        program.train(rows(), "--model-dir", "run", "--scale", 0.5, "--save-weights", name)
    model = build(keras)
    for name, format_ in formats.items():
        result = mlc("inspect", name)
        lines = result.stdout.splitlines()
        assert lines[1] == f"Format: {format_}"
        assert lines[2:4] == [f"Step: {2 if name == 'run' else 'not stored'}", "Input scale: 0.5"]
        assert f"Weights: {len(model.weights)} tensors, {model.count_params()} values" in lines
        assert any(
            line.startswith("  text/words/") and " float32  (7, 2) " in line for line in lines
        )
        assert ("\nOptimizer: " in result.stdout) == (name == "run")
        assert result.stderr == ""
    assert "is not a file of weights" in mlc("inspect", program.path, status=2).stderr


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_inspect_finds_the_step_in_a_keras_optimizer(mlc, tmp_path, suffix):
    model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1)])
    model.compile("adam", "mse")
    model.optimizer.build(model.trainable_variables)
    model.optimizer.iterations.assign(17)
    listing = mlc("inspect", save(model, tmp_path / f"keras{suffix}")).stdout
    assert "Step: 17\n" in listing
    assert "Weights: 2 tensors, 3 values\n" in listing
    assert "Optimizer: 6 tensors, 8 values\n" in listing
