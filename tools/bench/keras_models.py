"""The workloads in Keras. mlc compiles the JSON of these same models."""

from typing import Any

import keras
from keras import layers

from tools.bench.workloads import Workload


def tabular(workload: Workload) -> keras.Model:
    return keras.Sequential(
        [
            keras.Input(workload.input_shape),
            layers.Dense(64, activation="relu"),
            layers.Dense(64, activation="relu"),
            layers.Dense(1, activation="sigmoid"),
        ]
    )


def mlp(workload: Workload) -> keras.Model:
    return keras.Sequential(
        [
            keras.Input(workload.input_shape),
            layers.Dense(512, activation="relu"),
            layers.Dropout(0.2),
            layers.Dense(256, activation="relu"),
            layers.Dense(workload.classes, activation="softmax"),
        ]
    )


def convnet(workload: Workload) -> keras.Model:
    return keras.Sequential(
        [
            keras.Input(workload.input_shape),
            layers.Conv2D(32, 3, activation="relu"),
            layers.MaxPooling2D(),
            layers.Conv2D(64, 3, activation="relu"),
            layers.MaxPooling2D(),
            layers.Flatten(),
            layers.Dropout(0.5),
            layers.Dense(workload.classes, activation="softmax"),
        ]
    )


def normalized_convolution(
    x: keras.KerasTensor, filters: int, size: int, stride: int = 1
) -> keras.KerasTensor:
    x = layers.Conv2D(filters, size, stride, padding="same", use_bias=False)(x)
    return layers.BatchNormalization()(x)


def resnet20(workload: Workload) -> keras.Model:
    image = keras.Input(workload.input_shape)
    x = layers.ReLU()(normalized_convolution(image, 16, 3))
    for filters in [16] * 3 + [32] * 3 + [64] * 3:
        stride = 1 if filters == x.shape[-1] else 2
        y = layers.ReLU()(normalized_convolution(x, filters, 3, stride))
        y = normalized_convolution(y, filters, 3)
        shortcut = x if stride == 1 else normalized_convolution(x, filters, 1, stride)
        x = layers.ReLU()(layers.Add()([y, shortcut]))
    x = layers.GlobalAveragePooling2D()(x)
    return keras.Model(image, layers.Dense(workload.classes, activation="softmax")(x))


def mobilenetv2(workload: Workload) -> keras.Model:
    return keras.applications.MobileNetV2(
        input_shape=workload.input_shape, classes=workload.classes, weights=None
    )


def resnet50(workload: Workload) -> keras.Model:
    return keras.applications.ResNet50(
        input_shape=workload.input_shape, classes=workload.classes, weights=None
    )


def embedded_ids(workload: Workload, width: int) -> tuple[list[Any], list[Any]]:
    """The model's inputs, and the rows that each looks up."""
    ids = [keras.Input(workload.input_shape, name=name, dtype="int32") for name in workload.tables]
    sizes = workload.tables.values()
    return ids, [layers.Embedding(size, width)(it) for it, size in zip(ids, sizes, strict=True)]


def bilstm(workload: Workload) -> keras.Model:
    [tokens], [x] = embedded_ids(workload, 128)
    x = layers.Bidirectional(layers.LSTM(64, return_sequences=True))(x)
    x = layers.Bidirectional(layers.LSTM(64))(x)
    return keras.Model(tokens, layers.Dense(1, activation="sigmoid")(x))


def transformer(workload: Workload) -> keras.Model:
    def add_and_normalize(x: keras.KerasTensor, y: keras.KerasTensor) -> keras.KerasTensor:
        return layers.LayerNormalization()(layers.Add()([x, layers.Dropout(0.1)(y)]))

    [tokens], [x] = embedded_ids(workload, 128)
    for _ in range(4):
        x = add_and_normalize(x, layers.MultiHeadAttention(4, 32)(x, x))
        x = add_and_normalize(x, layers.Dense(128)(layers.Dense(512, activation="gelu")(x)))
    x = layers.GlobalAveragePooling1D()(x)
    return keras.Model(tokens, layers.Dense(workload.classes, activation="softmax")(x))


def recommender(workload: Workload) -> keras.Model:
    ids, rows = embedded_ids(workload, 64)
    x = layers.Dense(128, activation="relu")(layers.Flatten()(layers.Concatenate()(rows)))
    return keras.Model(ids, layers.Dense(1, activation="sigmoid")(x))


def compiled_model(workload: Workload, **options: Any) -> keras.Model:
    model = globals()[workload.model](workload)
    model.compile(
        getattr(keras.optimizers, workload.optimizer)(**workload.settings),
        "binary_crossentropy" if workload.classes == 2 else "sparse_categorical_crossentropy",
        metrics=["accuracy"],
        **options,
    )
    return model
