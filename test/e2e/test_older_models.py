"""What mlc says of older JSON that it cannot take as it is."""

import copy
import json

import pytest
from model_json import keras_object, mutants

SHAPE = {"batch_input_shape": [None, 4, 3]}


def older(*layers, **attributes):
    """The attributes of an .h5 file of Keras 2, whose first layer is given a shape."""
    layers = copy.deepcopy(layers or [keras_object("Dense", name="it", units=2)])
    layers[0]["config"].update(SHAPE)
    return {"model_config": {"class_name": "Sequential", "config": layers}, **attributes}


def with_layer(class_name, attributes=None, **config):
    return older(keras_object(class_name, name="it", **config), **attributes or {})


def compiled_with(**training):
    return older(training_config=training)


REFUSALS = {
    "sets 'time_major' to true": with_layer("LSTM", units=2, time_major=True),
    "sets 'implementation' to 2": with_layer(
        "LocallyConnected1D", filters=2, kernel_size=2, implementation=2
    ),
    "sets 'virtual_batch_size' to 4": with_layer("BatchNormalization", virtual_batch_size=4),
    "Lambda": with_layer("Merge", mode=["code", None, None], mode_type="lambda"),
    "custom.Attention": with_layer("Attention", step_dim=4),
    "Highway": with_layer("Highway", activation="relu"),
    "'ignore_border' to false": {
        "name": "Sequential",
        "layers": [{"name": "MaxPooling2D", "ignore_border": False}],
    },
    "'it' starts a branch of the model, but has no input shape": older(
        keras_object("Merge", mode="sum", layers=[keras_object("Dense", name="it", units=1)])
    ),
    "is a shared node of a Graph": keras_object(
        "Graph", node_config=[{"name": "it"}], nodes={"it": {"shared": True}}
    ),
}

NOTES = {
    "the file's loss \"str\" is not one of Keras's": compiled_with(loss="str"),
    "the file's metric \"f1\" is not one of Keras 3's": compiled_with(loss="mse", metrics=["f1"]),
    'the file\'s optimizer "Addons>AdamW"': compiled_with(
        optimizer_config=keras_object("Addons>AdamW", weight_decay=0.1)
    ),
    "has no schedule_decay": compiled_with(
        optimizer_config=keras_object("Nadam", lr=0.002, schedule_decay=0.004)
    ),
    "the kernel_initializer of layer 'it' is Python code": with_layer(
        "Dense", units=2, kernel_initializer=keras_object("Mine")
    ),
    "the dtype mixed_float16": with_layer(
        "Dense", units=2, dtype=keras_object("Policy", name="mixed_float16")
    ),
    "summed it over the batch": with_layer(
        "Dense", {"keras_version": "2.2.4"}, units=2, activity_regularizer="l1"
    ),
    "Theano placed its windows otherwise": with_layer(
        "Conv1D", {"backend": "theano"}, filters=2, kernel_size=[2], padding="same"
    ),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_refusal(mlc, write_model, message):
    assert message in mlc("compile", write_model(REFUSALS[message]), status=2).stderr


@pytest.mark.parametrize("message", NOTES)
def test_note(mlc, write_model, message):
    assert message in mlc("summary", write_model(NOTES[message])).stderr


def test_no_note_on_what_a_flag_overrides(mlc, write_model):
    model = write_model(compiled_with(loss="mine"))
    assert "mine" not in mlc("summary", model, "--loss", "mse").stderr


def test_encoded_twice(mlc, tmp_path):
    (tmp_path / "twice.json").write_text(json.dumps(json.dumps(older()["model_config"])))
    assert "it_input" in mlc("summary", "twice.json").stdout


def test_damage_is_refused_and_never_a_crash(mlc, write_model):
    def node(class_name, name, *inputs, **config):
        nodes = [[[each, 0, 0, {"training": False}] for each in inputs]] if inputs else []
        return {**keras_object(class_name, **config), "name": name, "inbound_nodes": nodes}

    def chain(class_name, **config):
        return {"class_name": "Sequential", "config": [keras_object(class_name, **config)]}

    ids = {"batch_input_shape": [None, 4]}
    branch = chain("Embedding", input_dim=3, output_dim=2, dropout=0.5, **ids)
    merged = chain("Merge", mode="dot", layers=[branch] * 2)
    backwards = keras_object("GRU", output_dim=2, go_backwards=True)
    layers = [
        node("InputLayer", "x", **SHAPE),
        node("InputLayer", "ids", **ids),
        node("Convolution1D", "conv", "x", nb_filter=2, filter_length=2, border_mode="full"),
        node("Bidirectional", "rnn", "conv", layer=backwards),
        {**node("Sequential", "inner", "ids", "ids"), **merged},
    ]
    ends = {"input_layers": [["x", 0, 0], ["ids", 0, 0]]}
    ends["output_layers"] = [["inner", 1, 0], ["rnn", 0, 0]]
    model = {
        "model_config": keras_object("Model", layers=layers, **ends),
        "keras_version": "1.2.2",
        "training_config": {
            "optimizer_config": keras_object("RMSprop", lr=0.1, decay=0.1, epsilon=0.1),
            "loss": {"inner": "mse", "rnn": keras_object("Huber", reduction="auto")},
            "metrics": ["acc", keras_object("MeanMetricWrapper", name="rnn_mse", fn="mse")],
        },
    }
    # A missing folder ends the command right after the import.
    errors = [
        mlc("compile", write_model(mutant), "-o", "absent/program", status=2).stderr
        for mutant in mutants(model, [None, -1, 2**63, "x", [], {}, [[]], {"name": 1}], 60)
    ]
    assert {"absent/program" in error for error in errors} == {False, True}


def test_an_accuracy_saved_before_fit_follows_the_loss(compile_model):
    guess = keras_object("MeanMetricWrapper", name="accuracy", fn="categorical_accuracy")
    model = older(
        keras_object("Flatten", name="flat"),
        keras_object("Dense", name="it", units=2, activation="softmax"),
        training_config={"loss": "sparse_categorical_crossentropy", "metrics": [[guess]]},
    )
    (logs,) = compile_model(model).train({"x": [[0.0] * 12] * 4, "y": [0, 0, 0, 1]})
    assert logs["accuracy"] == 0.75
