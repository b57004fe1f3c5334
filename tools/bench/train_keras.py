"""Usage: train_keras WORKLOAD DATA [--xla]. Trains for ever, printing each epoch as JSON."""

import sys
from typing import Any

import keras
import numpy as np

from tools.bench.epochs import Epochs
from tools.bench.keras_models import compiled_model
from tools.bench.workloads import WORKLOADS


def watch_first_step(model: keras.Model, epochs: Epochs) -> None:
    """A callback for batches would slow every step down."""
    train = model.train_function

    def train_once(*arguments: Any) -> Any:
        model.train_function = train
        outputs = train(*arguments)
        np.asarray(keras.tree.flatten(outputs)[0])  # Waits for it.
        epochs.end_first_step()
        return outputs

    model.train_function = train_once


def main(name: str, data: str, *flags: str) -> None:
    workload = WORKLOADS[name]
    keras.utils.set_random_seed(0)
    model = compiled_model(
        workload,
        steps_per_execution=workload.steps_per_execution,
        jit_compile=True if "--xla" in flags else "auto",
    )
    epochs = Epochs()
    callback = keras.callbacks.LambdaCallback(
        on_train_begin=lambda logs: watch_first_step(model, epochs),
        on_epoch_begin=lambda epoch, logs: epochs.begin(),
        on_epoch_end=lambda epoch, logs: epochs.end(float(logs["loss"])),
    )
    arrays = np.load(data)
    inputs = [arrays[name] for name in workload.inputs]
    model.fit(
        inputs if len(inputs) > 1 else inputs[0],
        arrays["y"],
        batch_size=workload.batch_size,
        epochs=sys.maxsize,
        shuffle=False,
        verbose=0,
        callbacks=[callback],
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
