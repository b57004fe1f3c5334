"""TFRecord, images and shards, on files that TensorFlow wrote."""

import csv
import fcntl
import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from model_json import layer, sequential
from small_models import BATCH, CLASSIFIER

TRAIN = ["--scale", "1/255", "--epochs", "2"]
SHARDS = "train-*.tfrecords"


@pytest.fixture(scope="session")
def written(root, tmp_path_factory, worker_id):
    """TensorFlow starts slowly, so pytest's workers share one run of it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "tensorflow_data"
    folder.mkdir(exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "flowers").exists():
            python = root / "build/envs/tensorflow/bin/python"
            script = Path(__file__).with_name("tensorflow_data.py")
            subprocess.run([python, script], cwd=folder, env={"HOME": base}, check=True)
    return folder


@pytest.fixture(autouse=True)
def files(written, tmp_path):
    shutil.copytree(written, tmp_path, dirs_exist_ok=True)


@pytest.fixture
def losses(classifier):
    def train(flags, *more):
        data, *rest = shlex.split(flags)
        return [epoch["loss"] for epoch in classifier.train(data, *TRAIN, *rest, *more)]

    return train


@pytest.fixture
def refusal(classifier):
    def run(flags, program=classifier, command="train"):
        last = program(command, "--data", *shlex.split(flags), status=2).stderr.splitlines()[-1]
        return last.removeprefix("error: ")

    return run


@pytest.fixture
def echo(compiled):
    """Returns a program whose predictions are its inputs."""

    def compile_(*shape, dtype="float32"):
        source = layer("InputLayer", "in", batch_shape=[None, *shape], dtype=dtype)
        return compiled(sequential(source, layer("Flatten", "out")), *BATCH, "--loss", "mse")

    return compile_


@pytest.fixture
def run_example(root, command, tmp_path):
    """Runs the shell commands in a section of docs/data.md. Returns what they printed."""

    def run(heading):
        script = example(root, heading, "sh")
        return command("bash")("-ec", script, env={"PATH": f"{root}/build/bin:/usr/bin:/bin"})

    return run


def example(root, heading, language):
    section = (root / "docs/data.md").read_text().split(f"## {heading}\n")[1]
    return re.search(f"```{language}\n(.*?)```", section, re.DOTALL)[1]


def table(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_every_format_trains_to_the_same_bits(losses, tmp_path):
    with np.load(tmp_path / "digits.npz") as digits:
        for number, part in enumerate([slice(0, 13), slice(13, 50)]):
            np.savez(tmp_path / f"part{number}.npz", x=digits["x"][part], y=digits["y"][part])
    inputs = ["png", "floats", "integers", "tensor", "float32", "float64", "int64"]
    forms = [SHARDS, "packed-*", "part*.npz", "digits", "digits --threads 1"]
    forms += [f"{SHARDS} --feature x={name}" for name in inputs]
    forms += [f"{SHARDS} --feature kind={name}" for name in ["name", "one_hot", "raw_label"]]
    expected = losses("digits.npz")
    assert {form: losses(form) for form in forms} == dict.fromkeys(forms, expected)


def test_a_feature_weighs_the_rows(losses):
    assert losses(SHARDS, "--feature", "sample_weight=weight") == losses(
        "digits.npz --class-weight 0=0.5,1=1.5,2=2.5"
    )


@pytest.mark.parametrize("data", [f"{SHARDS} --feature y=name", "digits"])
def test_a_resume_at_other_replicas_is_exact(data, compiled, tmp_path):
    one, three = (compiled(CLASSIFIER, *BATCH, "--replicas", count) for count in ("1", "3"))
    flags = [*data.split(), "--validation-split", "0.2", "--scale", "1/255"]
    whole = one.train(*flags, "--steps", 12)[-1]
    for program, folder in (one, "same"), (three, "other"):
        one.train(*flags, "--steps", 7, "--model-dir", folder)
        resumed = program.train(*flags, "--steps", 12, "--model-dir", folder)[-1]
        tolerance = 0 if program is one else 1e-5
        for name in "loss", "val_loss":
            assert resumed[name] == pytest.approx(whole[name], rel=tolerance, abs=0)


def test_a_split_samples_all_classes_whatever_the_seed(classifier):
    classifier.train("digits.npz", "--steps", 1, "--save-weights", "w.weights.h5")
    flags = ["--weights", "w.weights.h5", "--learning-rate", 0, "--validation-split", 0.2]
    sampled = {classifier.train("digits", *flags, "--seed", seed)[0]["val_loss"] for seed in (1, 2)}
    assert len(sampled) == 1
    assert classifier.train("digits.npz", *flags)[0]["val_loss"] not in sampled


@pytest.mark.parametrize("weights", ["w.weights.h5", "w.keras", "w.h5", "w", "run"])
def test_weights_remember_features_and_classes(classifier, mlc, weights, tmp_path):
    keep = ["--model-dir" if weights == "run" else "--save-weights", weights]
    classifier.train(SHARDS, *TRAIN, "--feature", "x=png", "--feature", "y=name", *keep)
    assert "Classes of kind: ant, bee, cat\n" in mlc("inspect", weights).stdout
    for name in "ant", "cat":
        shutil.rmtree(tmp_path / "digits" / name)
    expected = classifier.evaluate("bees", "--weights", weights, "--feature", "y=label")
    assert classifier.evaluate("bees", "--weights", weights) == expected
    assert classifier.evaluate("digits", "--weights", weights) == expected


def test_classes_follow_an_output_that_is_renamed(classifier, compiled, tmp_path):
    classifier.train("digits", *TRAIN, "--save-weights", "w.weights.h5")
    renamed = compiled(json.loads(json.dumps(CLASSIFIER).replace("kind", "dense_3")), *BATCH)
    renamed("predict", "--data", "digits", "--weights", "w.weights.h5", "--output", "out.csv")
    assert {row["class"] for row in table(tmp_path / "out.csv")} <= {"ant", "bee", "cat"}


def test_a_resume_keeps_the_numbers_of_a_warm_start(classifier, tmp_path):
    classifier.train("digits", *TRAIN, "--save-weights", "w.keras")
    shutil.rmtree(tmp_path / "digits" / "ant")
    flags = ["--warm-start", "w.keras", "--steps"]
    classifier.train("digits", *flags, 2, "--model-dir", "run")
    resumed = classifier.train("digits", *flags, 4, "--model-dir", "run")
    assert resumed[0]["loss"] == classifier.train("digits", *flags, 4)[0]["loss"]


def test_short_lists_of_ids_are_padded(echo, refusal):
    program = echo(4, dtype="int32")
    assert program.predict("ids")["y"].tolist() == [[1, 2, 3, 4], [0, 0, 0, 0], [1, 2, 0, 0]]
    assert refusal("long_ids --output o.npy", program, "predict") == (
        "long_ids, record 1 (at byte 33): feature 'x' has rows of shape (5,), but input 'in' takes "
        "(4,)"
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (
            "bad_label",
            r"bad_label, record 45 \(at byte \d+\): feature 'label': the label is 3, but",
        ),
        ("short", "short, record 45 .*: feature 'image_raw' has 5 bytes, .* 6 would take 6 bytes"),
        ("cut_png --no-shuffle", "cut_png, record 45 .* is a damaged PNG: it is cut off"),
        ("unlabelled", "unlabelled, record 1 .*: there is no feature 'label'; it has 'image_raw'"),
        ("ids", "no feature for output 'kind' in ids: found 'x'; choose one with --feature y="),
        ("bees --feature x=name", "feature 'name' holds text, which must arrive as numbers"),
        ("bees --feature z=name", "no input or output named 'z'"),
        ("train-1.tfrecords", "train-1.tfrecords is empty"),
        ("bees digits.npz", "digits.npz is a file of arrays, but bees is a TFRecord file"),
        ("digits/ant", "the images in digits/ant have no classes"),
        ("digits/*", "matches the folder digits/ant"),
        ("digits/ant/*", "00.png is an image, which has no label"),
        ("flowers", "flowers has 5 classes, .* but output 'kind' tells only 3 apart"),
    ],
)
def test_bad_data_is_named(refusal, flags, message):
    assert re.search(message, refusal(flags))


def test_damaged_records_are_named(refusal, tmp_path):
    path = tmp_path / "train-2.tfrecords"
    whole = path.read_bytes()
    second = int.from_bytes(whole[:8], "little") + 16

    def flipped(at):
        return whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]

    for content, problem in [
        (flipped(second + 1), "it is damaged: the checksum of its length is wrong"),
        (flipped(second + 40), "it is damaged: the checksum of its content is wrong"),
        (whole[: second + 5], "the file is cut off inside its header"),
        (whole[: second + 50], "the file is cut off: the record takes"),
    ]:
        path.write_bytes(content)
        assert refusal(SHARDS).startswith(f"{path.name}, record 1 (at byte {second}): {problem}")


@pytest.mark.parametrize(
    ("mode", "shape"),
    [("grayscale", (7, 10)), ("rgb", (7, 10, 3)), ("rgb", (3, 7, 10)), ("rgba", (7, 10, 4))],
)
def test_images_are_read_as_keras_reads_them(echo, mode, shape, tmp_path):
    folder = "pictures/png" if mode == "rgba" else "pictures"
    echo(*shape)("predict", "--data", folder, "--output", "out.csv")
    rows = {row.pop("image"): list(map(float, row.values())) for row in table(tmp_path / "out.csv")}
    with np.load(tmp_path / "pictures.npz") as expected:
        assert list(rows) == list(expected[mode + "_paths"])
        images = expected[mode].transpose(0, 3, 1, 2) if shape[0] == 3 else expected[mode]
    for (name, values), image in zip(rows.items(), images, strict=True):
        np.testing.assert_allclose(values, image.ravel(), atol=1e-3, err_msg=name)


@pytest.mark.parametrize("mode", ["caffe", "tf", "torch"])
def test_preprocess_is_that_of_keras_applications(echo, mode, tmp_path):
    with np.load(tmp_path / "pictures.npz") as expected:
        images, prepared = expected["rgb"], expected[mode]
    for axes in (0, 1, 2, 3), (0, 3, 1, 2):
        x = images.transpose(axes)
        y = echo(*x.shape[1:]).predict({"x": x}, "--preprocess", mode)["y"]
        np.testing.assert_allclose(y.reshape(x.shape), prepared.transpose(axes), atol=1e-5)


def test_stray_files_are_passed_over(classifier, losses, tmp_path):
    expected = losses("digits")
    for name in ".DS_Store", "ant/._00.png", "bee/notes.txt", "__MACOSX/a.png", ".git/b.png":
        (tmp_path / "digits" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "digits" / name).write_text("stray")
    shutil.copy(tmp_path / "digits/ant/00.png", tmp_path / "digits/cover.png")
    assert losses("digits") == expected
    notes = classifier("train", "--data", "digits").stderr
    assert "1 file in digits without the name of an image, such as 'bee/notes.txt'" in notes
    assert "1 image in digits outside of any class's folder, such as 'cover.png'" in notes


def test_damaged_images_are_named(refusal, tmp_path):
    jpeg = (tmp_path / "pictures/jpeg/colour.jpeg").read_bytes()
    size = jpeg.index(b"\xff\xc0") + 5
    for content, problem in [
        (b"", "is empty"),
        (b"GIF89a", "is a GIF"),
        (jpeg[:-200], "is a damaged JPEG"),
        (jpeg[:size] + b"\xf0\0\xf0\0" + jpeg[size + 4 :], "has 61440 x 61440 pixels; the limit"),
    ]:
        (tmp_path / "digits/cat/last.jpg").write_bytes(content)
        assert refusal("digits --no-shuffle").startswith(f"digits/cat/last.jpg {problem}")


def test_a_folder_of_parts_is_not_taken_for_classes(refusal, tmp_path):
    for part in "train", "test":
        shutil.copytree(tmp_path / "digits", tmp_path / "parts" / part)
    assert refusal("parts").endswith("not classes; give one of them, such as parts/train")


def test_the_example_with_records(run_example, tmp_path):
    (tmp_path / "model.json").write_text(json.dumps(CLASSIFIER))
    logged = re.findall(r"Step \d+  loss: (\S+)", run_example("TFRecord").stderr)
    assert len(logged) == 100
    assert float(logged[-1]) < float(logged[0]) / 2
    kept = sorted(path.stem for path in (tmp_path / "run").glob("*.mlc"))
    assert kept == ["checkpoint-1000", "checkpoint-800", "checkpoint-900"]
    assert list((tmp_path / "run" / "train").glob("events.out.tfevents.*"))


def test_the_example_with_resnet50(run_example, root, tmp_path, monkeypatch):
    import keras

    # It must be quick, and download nothing.
    source = example(root, "Images", "python").replace("(224, 224, 3)", "(32, 32, 3), weights=None")
    monkeypatch.chdir(tmp_path)
    exec(source, {"keras": keras})
    assert "by mode caffe, as saved with the weights" in run_example("Images").stderr
    rows = table(tmp_path / "labels.csv")
    assert [row["image"] for row in rows[3:5]] == ["daisy/3.jpg", "dandelion/0.jpg"]
    names = sorted(path.name for path in (tmp_path / "flowers").iterdir())
    for row in rows:
        _, predicted, *values = row.values()
        assert predicted == names[np.argmax(np.array(values, float))]
