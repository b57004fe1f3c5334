"""Small models that the tests of the generated program share."""

import numpy as np
from model_json import input_layer, layer, sequential

BATCH = ["--batch-size", "8"]

CLASSIFIER = sequential(
    input_layer(2, 3, 1, name="image"),
    layer("Flatten", "flatten"),
    layer("Dense", "hidden", units=8, activation="tanh"),
    layer("Dropout", "dropout", rate=0.25),
    layer("Dense", "kind", units=3, activation="softmax"),
)
CLASSIFIER_FLAGS = [*BATCH, "--loss", "sparse_categorical_crossentropy", "--metrics", "accuracy"]

REGRESSOR = sequential(input_layer(6, name="features"), layer("Dense", "value", units=1))
REGRESSOR_FLAGS = [*BATCH, "--loss", "mse", "--optimizer", "sgd"]


def rows(count=20, seed=0):
    """Data for both models, in whole numbers that every dtype can hold."""
    x = np.random.default_rng(seed).integers(0, 4, (count, 2, 3, 1)).astype("float32")
    return {"x": x, "y": x[:, 0, :, 0].argmax(axis=1)}
