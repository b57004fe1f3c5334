"""Trains a workload in plain JAX for ever, printing each epoch as JSON."""

import argparse
import json
import math
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax import Array, lax
from jax import numpy as jnp

from tools.bench.epochs import Epochs
from tools.bench.jax_models import Config, Pass, Tree, logits
from tools.bench.workloads import PRECISIONS, WORKLOADS, Workload

MAX_STEPS_PER_CALL = 50
EPSILON = 1e-7


def initial_slots(workload: Workload, weight: Any) -> list[Any]:
    value = workload.settings.get("initial_accumulator_value", 0)
    return [np.full_like(weight, value) for _ in range(2 if "Adam" in workload.optimizer else 1)]


def update(
    workload: Workload, step: Array, gradient: Array, slots: list[Array]
) -> tuple[Array, list[Array]]:
    """What to take from a weight, and its new slots."""
    rate = workload.settings["learning_rate"]
    match workload.optimizer:
        case "SGD":
            velocity = workload.settings["momentum"] * slots[0] + rate * gradient
            return velocity, [velocity]
        case "Adagrad":
            squares = slots[0] + gradient**2
            return rate * gradient * lax.rsqrt(squares + EPSILON), [squares]
        case "Adam" | "AdamW":
            mean, square = 0.9 * slots[0] + 0.1 * gradient, 0.999 * slots[1] + 0.001 * gradient**2
            size = rate * jnp.sqrt(1 - 0.999**step) / (1 - 0.9**step)
            return size * mean / (jnp.sqrt(square) + EPSILON), [mean, square]
    raise NotImplementedError(workload.optimizer)


def cross_entropy(scores: Array, y: Array) -> Array:
    if scores.shape[-1] == 1:
        return jnp.mean(jax.nn.softplus(scores[:, 0]) - y * scores[:, 0])
    return -jnp.mean(jnp.take_along_axis(jax.nn.log_softmax(scores), y[:, None], axis=1))


class Training:
    """Pure functions of a state: the weights, statistics, optimizer slots and step."""

    def __init__(self, workload: Workload, model: Config, dtype: Any) -> None:
        self.workload, self.model, self.dtype = workload, model, dtype

    def initial_state(self, inputs: list[Any]) -> Tree:
        weights: Tree = {}

        def forward(inputs: list[Array]) -> Tree:
            run = Pass(weights, {}, jax.random.key(0), self.dtype)
            logits(self.model, run, inputs)
            return run.statistics

        shapes = jax.eval_shape(forward, inputs)
        return {
            "weights": weights,
            "statistics": {name: np.zeros(it.shape, it.dtype) for name, it in shapes.items()},
            "slots": {name: initial_slots(self.workload, it) for name, it in weights.items()},
            "step": np.int32(0),
        }

    def step(self, state: Tree, batch: list[Array]) -> tuple[Tree, Array]:
        *inputs, y = batch
        step = state["step"] + 1

        def forward(weights: Tree) -> tuple[Array, Tree]:
            key = jax.random.fold_in(jax.random.key(0), step)
            run = Pass(weights, dict(state["statistics"]), key, self.dtype)
            return cross_entropy(logits(self.model, run, inputs), y), run.statistics

        (loss, statistics), gradients = jax.value_and_grad(forward, has_aux=True)(state["weights"])
        settings = self.workload.settings
        decay = settings["learning_rate"] * settings.get("weight_decay", 0)
        weights, slots = {}, {}
        for name, weight in state["weights"].items():
            change, slots[name] = update(self.workload, step, gradients[name], state["slots"][name])
            weights[name] = weight - decay * weight - change
        return {"weights": weights, "statistics": statistics, "slots": slots, "step": step}, loss

    def steps(self, state: Tree, batches: list[Array]) -> tuple[Tree, Array]:
        has_short_steps = self.workload.steps_per_execution > 1
        state, losses = lax.scan(self.step, state, batches, unroll=5 if has_short_steps else 1)
        return state, losses.mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=WORKLOADS)
    parser.add_argument("data", type=Path, help="an .npz file, with model.json beside it")
    parser.add_argument("--precision", choices=PRECISIONS, default="float32")
    arguments = parser.parse_args()
    workload = WORKLOADS[arguments.workload]
    if arguments.precision == "float32":
        jax.config.update("jax_default_matmul_precision", "highest")  # The default allows TF32.
    dtype = jnp.bfloat16 if arguments.precision == "mixed_bfloat16" else jnp.float32
    model = json.loads(arguments.data.with_name("model.json").read_text())
    training = Training(workload, model, dtype)

    file = np.load(arguments.data)
    arrays = [file[name] for name in [*workload.inputs, "y"]]
    steps_per_call = math.gcd(len(arrays[0]) // workload.batch_size, MAX_STEPS_PER_CALL)
    arrays = [it.reshape(-1, steps_per_call, workload.batch_size, *it.shape[1:]) for it in arrays]
    state = jax.device_put(training.initial_state([it[0, 0] for it in arrays[:-1]]))
    steps = jax.jit(training.steps, donate_argnums=0)
    epochs = Epochs()
    while True:
        epochs.begin()
        losses = []
        for batches in zip(*arrays, strict=True):
            # Neither call waits for the device, so the next copy overlaps these steps.
            state, loss = steps(state, jax.device_put(list(batches)))
            losses.append(loss)
            if epochs.first_step_at is None:
                loss.block_until_ready()
                epochs.end_first_step()
        epochs.end(float(np.mean(jax.device_get(losses))))


if __name__ == "__main__":
    main()
