"""CSV and TSV, from the command line."""

import csv
import gzip
import re
import shlex

import numpy as np
import pytest
import small_models
from model_json import layer, sequential


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def linear(width, **head):
    return sequential(
        layer("InputLayer", "features", batch_shape=[None, width]), layer("Dense", "kind", **head)
    )


def test_the_manuals_example(compiled, root, tmp_path):
    page = (root / "docs" / "tables.md").read_text()
    (tmp_path / "birds.csv").write_text(re.search(r"```csv\n(.*?)```", page, re.DOTALL)[1])
    program = compiled(
        linear(4, units=2, activation="softmax"), "--optimizer", "Adam(learning_rate=0.05)"
    )
    commands = re.findall(r"^    \./model (.*)", page, re.MULTILINE)
    for command in commands:
        program(*shlex.split(command))

    guesses, birds = read_csv(tmp_path / "guesses.csv"), read_csv(tmp_path / "birds.csv")
    assert list(guesses[0]) == ["ring", "class", "y_0", "y_1"]
    assert [(row["ring"], row["class"]) for row in guesses] == [
        (row["ring"], row["species"]) for row in birds
    ]
    errors = re.findall(r"^    (error: .*)", page, re.MULTILINE)
    for flag, error in zip(["--fill-missing mean", "--one-hot coast"], errors, strict=True):
        assert error in program(*shlex.split(commands[0].replace(flag, "")), status=2).stderr


def test_a_table_trains_to_the_same_bits_as_arrays(classifier, tmp_path):
    x = np.random.default_rng(0).normal(0, 100, (50, 6))
    y = x[:, :3].argmax(axis=1)
    lines = [",".join(map(repr, row)) for row in np.column_stack([y, x]).tolist()]
    header = "label,a,b,c,d,e,f"
    (tmp_path / "part-1.csv").write_text("\n".join([header, *lines[:20]]))
    german = "\r\n".join([header, *lines[20:]]).replace(",", ";").replace(".", ",")
    (tmp_path / "part-2.csv.gz").write_bytes(gzip.compress(german.encode("utf-16")))

    flags = ["--scale", "1/255", "--epochs", "2", "--save-weights"]
    classifier.train({"x": x, "y": y}, *flags, "arrays.weights.h5")
    classifier.train("part-*", "--label", "label", *flags, "table.weights.h5")
    np.testing.assert_array_equal(
        classifier.predict("part-*", "--weights", "table.weights.h5")["y"],
        classifier.predict({"x": x}, "--weights", "arrays.weights.h5")["y"],
    )


def test_a_resumed_job_keeps_its_statistics(regressor, tmp_path):
    table = np.random.default_rng(0).normal(5, 3, (40, 7))
    np.savetxt(tmp_path / "a.tsv", table, delimiter="\t", header="\t".join("abcdefy"))
    flags = ["--standardize", "--validation-data", "a.tsv", "--model-dir"]
    whole = regressor.train("a.tsv", *flags, "whole", "--epochs", "2")
    regressor.train("a.tsv", *flags, "parts")
    resumed = regressor.train("a.tsv", *flags, "parts", "--epochs", "2")
    assert resumed[-1]["val_loss"] == whole[-1]["val_loss"]

    x = table[:, :6]
    standardized = {"x": (x - x.mean(axis=0)) / x.std(axis=0), "y": table[:, 6]}
    expected = regressor.train(standardized, "--epochs", "2")[-1]["loss"]
    assert whole[-1]["loss"] == pytest.approx(expected, rel=1e-6)
    assert regressor.evaluate("a.tsv", "--model-dir", "parts")["loss"] == whole[-1]["val_loss"]


# With "linear", the second row's logit is between 0 and 0.5.
@pytest.mark.parametrize(("activation", "size"), [("sigmoid", 1), ("linear", 0.05)])
def test_one_unit_predicts_labels_that_stay_text(compiled, tmp_path, activation, size):
    loss = "BinaryCrossentropy(from_logits=True)"  # Beside a sigmoid, that is a common slip.
    program = compiled(
        linear(1, units=1, activation=activation),
        *[*small_models.BATCH, "--loss", loss, "--optimizer", "SGD(learning_rate=1)"],
    )
    (tmp_path / "a.csv").write_text("size,class\n-1,=1+1\n1,@home\n")
    (tmp_path / "b.csv").write_text(f"class,id,size\n,-7,{-size}\n,-x,{size}\n")
    program.train("a.csv", "--label", "class", "--epochs", "100", "--model-dir", "job")
    flags = ["--model-dir", "job", "--keep", "id", "--keep", "class", "--output", "out.csv"]
    program("predict", "--data", "b.csv", *flags)
    assert [(row["id"], row["predicted_class"]) for row in read_csv(tmp_path / "out.csv")] == [
        ("-7", "'=1+1"),
        ("'-x", "'@home"),
    ]


def test_logits_are_known_as_such_under_the_keys_of_a_dictionary(compiled, tmp_path):
    features = {"class_name": "__keras_tensor__", "config": {"keras_history": ["x", 0, 0]}}
    heads = [
        layer("Dense", name, units=1, kernel_initializer="ones")
        | {"inbound_nodes": [{"args": [features]}]}
        for name in "ab"
    ]
    config = {
        "layers": [layer("InputLayer", "x", batch_shape=[None, 1]), *heads],
        "input_layers": ["x", 0, 0],
        "output_layers": {"first": ["a", 0, 0], "second": ["b", 0, 0]},
    }
    program = compiled(
        {"module": "keras", "class_name": "Functional", "config": config},
        *["--loss", "BinaryCrossentropy(from_logits=True)", "--optimizer", "SGD(learning_rate=0)"],
    )
    (tmp_path / "a.csv").write_text("size,a,b\n-0.25,no,no\n0.25,yes,yes\n")
    program.train("a.csv", "--label", "a", "--label", "b", "--model-dir", "job")
    program("predict", "--data", "a.csv", "--model-dir", "job", "--output", "out.csv")
    assert [row["a_class"] for row in read_csv(tmp_path / "out.csv")] == ["no", "yes"]
