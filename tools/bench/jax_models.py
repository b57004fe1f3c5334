"""The workloads in plain JAX, read from their Keras JSON, for machines that have no Keras."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import jax
import numpy as np
from jax import Array, lax
from jax import numpy as jnp

Config = dict[str, Any]
Tree = dict[str, Any]

ACTIVATIONS = {
    "linear": lambda x: x,
    "relu": jax.nn.relu,
    "gelu": lambda x: jax.nn.gelu(x, approximate=False),
}


@dataclass
class Pass:
    """One forward pass in training. It makes the variables that it does not find."""

    weights: Tree
    statistics: Tree
    key: Array
    dtype: Any  # What products are computed in. Weights and statistics are float32.
    random: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    def variable(self, config: Config, role: str, make: Callable[[], Any]) -> Array:
        name = f"{config['name']}/{role}"
        if name not in self.weights:
            self.weights[name] = np.asarray(make(), np.float32)
        return jnp.asarray(self.weights[name])

    def kernel(self, config: Config, *shape: int, role: str = "kernel") -> Array:
        limit = math.sqrt(6 / (math.prod(shape[:-2]) * (shape[-2] + shape[-1])))
        kernel = self.variable(config, role, lambda: self.random.uniform(-limit, limit, shape))
        return kernel.astype(self.dtype)

    def bias_and_activation(self, config: Config, x: Array) -> Array:
        if config["use_bias"]:
            x += self.variable(config, "bias", lambda: np.zeros(x.shape[-1])).astype(x.dtype)
        return ACTIVATIONS[config["activation"]](x)


def dense(run: Pass, config: Config, x: Array) -> Array:
    product = x.astype(run.dtype) @ run.kernel(config, x.shape[-1], config["units"])
    return run.bias_and_activation(config, product)


def convolve(run: Pass, config: Config, x: Array, kernel: Array) -> Array:
    y = lax.conv_general_dilated(
        x.astype(run.dtype),
        kernel,
        config["strides"],
        config["padding"].upper(),
        dimension_numbers=("NHWC", "HWIO", "NHWC"),
        feature_group_count=x.shape[-1] // kernel.shape[-2],
    )
    return run.bias_and_activation(config, y)


def convolution(run: Pass, config: Config, x: Array) -> Array:
    kernel = run.kernel(config, *config["kernel_size"], x.shape[-1], config["filters"])
    return convolve(run, config, x, kernel)


def depthwise_convolution(run: Pass, config: Config, x: Array) -> Array:
    kernel = run.kernel(config, *config["kernel_size"], x.shape[-1], config["depth_multiplier"])
    return convolve(run, config, x, kernel.reshape(*config["kernel_size"], 1, -1))


def batch_normalization(run: Pass, config: Config, x: Array) -> Array:
    axes, channels, wide = tuple(range(x.ndim - 1)), x.shape[-1], x.astype(jnp.float32)
    mean = wide.mean(axes)
    variance = jnp.maximum(jnp.square(wide).mean(axes) - jnp.square(mean), 0)
    name, momentum = config["name"], config["momentum"]
    moving = run.statistics.get(name, jnp.zeros((2, channels)))
    run.statistics[name] = momentum * moving + (1 - momentum) * jnp.stack([mean, variance])
    gamma = run.variable(config, "gamma", lambda: np.ones(channels))
    beta = run.variable(config, "beta", lambda: np.zeros(channels))
    scale = gamma * lax.rsqrt(variance + config["epsilon"])
    return ((wide - mean) * scale + beta).astype(x.dtype)


def layer_normalization(run: Pass, config: Config, x: Array) -> Array:
    gamma = run.variable(config, "gamma", lambda: np.ones(x.shape[-1]))
    beta = run.variable(config, "beta", lambda: np.zeros(x.shape[-1]))
    standard = jax.nn.standardize(x.astype(jnp.float32), epsilon=config["epsilon"])
    return (standard * gamma + beta).astype(x.dtype)


def attention(run: Pass, config: Config, query: Array, value: Array) -> Array:
    def project(part: str, x: Array, units: int) -> Array:
        name = f"{config['name']}/{part}"
        return dense(run, config | {"name": name, "units": units, "activation": "linear"}, x)

    heads, width = config["num_heads"], config["num_heads"] * config["key_dim"]
    operands = [
        project(part, x, width).reshape(*x.shape[:2], heads, -1)
        for part, x in [("query", query), ("key", value), ("value", value)]
    ]
    # cuDNN's fused attention takes only 16 bits.
    fastest = "cudnn" if run.dtype == jnp.bfloat16 and jax.default_backend() == "gpu" else None
    mixed = jax.nn.dot_product_attention(*operands, implementation=fastest)
    return project("attention_output", mixed.reshape(*query.shape[:2], -1), query.shape[-1])


def lstm(run: Pass, config: Config, x: Array) -> Array:
    units = config["units"]
    inputs = dense(run, config | {"units": 4 * units, "activation": "linear"}, x)
    kernel = run.kernel(config, units, 4 * units, role="recurrent_kernel")

    def step(state: tuple[Array, Array], projected: Array) -> tuple[tuple[Array, Array], Array]:
        h, c = state
        i, f, g, o = jnp.split(projected + h @ kernel, 4, axis=-1)
        c = jax.nn.sigmoid(f) * c + jax.nn.sigmoid(i) * jnp.tanh(g)
        h = jax.nn.sigmoid(o) * jnp.tanh(c)
        return (h, c), h

    zeros = jnp.zeros((len(x), units), run.dtype)
    (last, _), outputs = lax.scan(
        step, (zeros, zeros), inputs.swapaxes(0, 1), reverse=config["go_backwards"], unroll=4
    )
    return outputs.swapaxes(0, 1) if config["return_sequences"] else last


def bidirectional(run: Pass, config: Config, x: Array) -> Array:
    halves = [lstm(run, config[part]["config"], x) for part in ("layer", "backward_layer")]
    return jnp.concatenate(halves, -1)


def max_pooling(run: Pass, config: Config, x: Array) -> Array:
    window, strides = (1, *config["pool_size"], 1), (1, *config["strides"], 1)
    return lax.reduce_window(x, -jnp.inf, lax.max, window, strides, config["padding"].upper())


def dropout(run: Pass, config: Config, x: Array) -> Array:
    run.key, key = jax.random.split(run.key)
    keep = 1 - config["rate"]
    return jnp.where(jax.random.bernoulli(key, keep, x.shape), x / keep, 0)


def embedding(run: Pass, config: Config, ids: Array) -> Array:
    shape = config["input_dim"], config["output_dim"]
    return run.variable(config, "embeddings", lambda: run.random.uniform(-0.05, 0.05, shape))[ids]


def relu(run: Pass, config: Config, x: Array) -> Array:
    x = jax.nn.relu(x)
    return x if config["max_value"] is None else jnp.minimum(x, config["max_value"])


LAYERS: dict[str, Callable[..., Array]] = {
    "Activation": lambda run, config, x: ACTIVATIONS[config["activation"]](x),
    "Add": lambda run, config, x, y: x + y,
    "BatchNormalization": batch_normalization,
    "Bidirectional": bidirectional,
    "Concatenate": lambda run, config, *parts: jnp.concatenate(parts, config["axis"]),
    "Conv2D": convolution,
    "Dense": dense,
    "DepthwiseConv2D": depthwise_convolution,
    "Dropout": dropout,
    "Embedding": embedding,
    "Flatten": lambda run, config, x: x.reshape(len(x), -1),
    "GlobalAveragePooling1D": lambda run, config, x: x.mean(1),
    "GlobalAveragePooling2D": lambda run, config, x: x.mean((1, 2)),
    "LayerNormalization": layer_normalization,
    "MaxPooling2D": max_pooling,
    "MultiHeadAttention": attention,
    "ReLU": relu,
    "ZeroPadding2D": lambda run, config, x: jnp.pad(x, [(0, 0), *config["padding"], (0, 0)]),
}


def sources(layer: Config, previous: str) -> list[str]:
    if "inbound_nodes" not in layer:
        return [previous]
    arguments = layer["inbound_nodes"][0]["args"]
    tensors = arguments[0] if isinstance(arguments[0], list) else arguments
    return [tensor["config"]["keras_history"][0] for tensor in tensors]


def logits(model: Config, run: Pass, inputs: Sequence[Array]) -> Array:
    """The output of the model's last layer, before its activation."""
    layers, unused = model["config"]["layers"], iter(inputs)
    values: dict[str, Array] = {}
    name = ""
    for layer in layers:
        config = layer["config"] | ({"activation": "linear"} if layer is layers[-1] else {})
        if layer["class_name"] == "InputLayer":
            value = next(unused)
        else:
            operands = [values[source] for source in sources(layer, name)]
            value = LAYERS[layer["class_name"]](run, config, *operands)
        name = config["name"]
        values[name] = value
    return values[name].astype(jnp.float32)
