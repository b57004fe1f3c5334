"""The nodes that `keras.ops` and Python's operators put in a graph. Each is an output of its own,
so that a failure names it."""

import keras
import numpy as np
from keras import layers, ops
from reference import ROWS, assert_close


def with_outputs(inputs, branches):
    outputs = [layers.Identity(name=name)(ops.cast(y, "float32")) for name, y in branches.items()]
    return keras.Model(inputs, outputs)


def packed(*tensors):
    """One output for many, which is quicker to compile."""
    flat = [layers.Flatten()(ops.cast(y, "float32")) for y in tensors]
    return ops.concatenate(flat, axis=1)


def each(names, *arguments, **settings):
    return packed(*(getattr(ops, name)(*arguments, **settings) for name in names.split()))


def test_arithmetic(compare, random):
    data, ids = keras.Input((3, 4)), keras.Input((3, 4), dtype="int32", name="ids")
    x, y = layers.Dense(4)(data), layers.Dense(1)(data)
    positive, unit = ops.abs(x) + 0.5, ops.tanh(x) * 0.9
    table = random.normal(size=(1, 3, 4)).astype(np.float32)
    branches = {
        "operators": packed(x + y, 2 - x, x * table, x / positive, 1 / positive, -x, abs(x)),
        "powers": packed(x**2, unit**3, positive**unit, 2**unit, x // 0.7, x % -0.7),
        "any_number": each("square sin cos sinh cosh arcsinh erf erfc exp exp2 expm1", unit * 2),
        "positive": each("sqrt rsqrt reciprocal log log2 log10 log1p", positive),
        "bounded": packed(ops.tan(unit), ops.arctanh(unit), ops.arccosh(positive + 1)),
        "steps": each("sign floor ceil round trunc", ids / 2),
        "pairs": each("maximum minimum logaddexp divide_no_nan", x, ops.cast(ids, "float32")),
        "comparisons": packed(x < y, x <= 0, x > y, x >= 0, ops.equal(ids, 1), ids != 0),
        "logic": packed((x > 0) & (y > 0), (x > 0) | (y > 0), (x > 0) ^ (y > 0), ~(x > 0)),
        "integers": packed(ids // 3, ids % -3, ids * ids - 1, ids**2, abs(-ids), ids + (ids > 0)),
        "choices": packed(
            ops.where(x > 0, x, y),
            ops.exp(ops.where(ids > 0, unit, -np.inf)),
            ops.clip(x, -0.5, 0.25),
            ops.clip(x, 0, np.inf),
            ops.nan_to_num(ops.log(ops.stop_gradient(x))),
            ops.cast(x * 3, "int32"),
        ),
        "fills": packed(ops.ones_like(x), ops.zeros_like(ids), ops.full_like(x, 2.5)),
        "activations": each(
            "relu relu6 sigmoid softplus softsign silu log_sigmoid leaky_relu hard_sigmoid "
            "hard_silu elu selu gelu celu glu tanh_shrink hard_tanh softmax log_softmax",
            x * 2,
        ),
        "tuned_activations": packed(
            ops.leaky_relu(x, 0.05),
            ops.elu(x, 0.5),
            ops.celu(x, 2.0),
            ops.gelu(x, approximate=False),
            ops.softmax(x, axis=1),
            ops.soft_shrink(x, 0.3),
            ops.hard_shrink(x, 0.3),
            ops.threshold(x, 0.2, -1.0),
            ops.squareplus(x, 2),
        ),
    }
    model = with_outputs([data, ids], branches)
    compare(model, ids=random.integers(-7, 8, (ROWS, 3, 4))).one_step()


def test_reductions_and_products(compare, random):
    data = keras.Input((3, 4))
    x, y = layers.Dense(4, "tanh")(data), layers.Dense(4)(data)
    matrix = random.normal(size=(4, 2)).astype(np.float32)
    heads = ops.reshape(x, (-1, 3, 2, 2))
    branches = {
        "last": each("sum mean max min var std logsumexp prod argmax argmin", x, axis=-1),
        "several": each("sum mean amax var prod", x, axis=(1, 2), keepdims=True),
        "truth": each("any all count_nonzero sum", x > 0, axis=1),
        "running": each("cumsum cumprod", x, axis=1),
        "norms": packed(
            ops.normalize(x),
            ops.normalize(x, axis=1, order=1),
            ops.rms_normalization(x),
            ops.layer_normalization(x),
            *ops.moments(x, [1]),
        ),
        "products": packed(
            x @ ops.swapaxes(y, 1, 2),
            x @ matrix,
            ops.matmul(matrix.T, ops.transpose(x, (0, 2, 1))),
            ops.matmul(x, matrix[:, 0]),
            ops.dot(x, matrix),
            ops.tensordot(x, matrix, [[2], [0]]),
        ),
        "einsums": packed(
            ops.einsum("bij,bkj->bki", x, y),
            ops.einsum("...j,jk->...k", x, matrix),
            ops.einsum("bij,bik,jl->bl", x, y, matrix),
            ops.einsum("bij->bj", x),
        ),
        "attention": ops.dot_product_attention(heads, heads, heads * 2, is_causal=True),
    }
    compare(with_outputs(data, branches)).one_step()


def test_shapes_and_indices(compare, random):
    data, ids = keras.Input((4, 6)), keras.Input((4, 2), dtype="int32", name="ids")
    x = layers.Dense(6)(data)
    image = ops.reshape(x, (-1, 2, 3, 4))
    steps_as_rows = layers.Dense(2)(ops.reshape(x, (-1, 6)))
    widths = [[0, 0], [1, 2], [3, 0]]
    branches = {
        "subscripts": packed(
            x[:, 1:3], x[:, -1], x[..., ::2], x[:, ::-1, 4:0:-3], x[:, None, 1:, 1::4], x[:, :99]
        ),
        "axes": packed(
            ops.expand_dims(x, (1, -1)),
            ops.squeeze(x[:, :1], 1),
            ops.moveaxis(image, (1, 2), (3, 1)),
            ops.transpose(ops.transpose(x) * 2),
            ops.reshape(steps_as_rows, (-1, 4, 2)),
        ),
        "joins": packed(
            ops.concatenate([x, ids], -1), ops.stack([x, -x], 2), ops.append(x, x[:, :1], 1)
        ),
        "splits": packed(*ops.split(x, 3, -1), *ops.split(x, [1, 3], 1), *ops.unstack(x, axis=1)),
        "copies": packed(ops.tile(x, (1, 2, 2)), ops.repeat(x, 3, 1), ops.tile(x > 0, (2,))),
        "orders": packed(ops.flip(x, 1), ops.roll(x, -2, 2), ops.tril(x), ops.triu(x, 1)),
        "pads": packed(
            ops.pad(x, widths),
            ops.pad(x, widths, constant_values=1.5),
            ops.pad(x, widths, "reflect"),
            ops.pad(x, widths, "symmetric"),
        ),
        "picks": packed(
            ops.take(x, [[3, 0], [-1, 3]], 1),
            ops.take(random.normal(size=(6, 2)).astype(np.float32), ids, 0),
            ops.take_along_axis(x, ids, 2),
            ops.one_hot(ids, 6, axis=1),
            layers.Embedding(6, 2)(ids[:, 0]),
        ),
        "images": packed(
            ops.image.resize(image, (3, 5)),
            ops.space_to_depth(ops.depth_to_space(image, 2)[:, :2], 2),
        ),
    }
    model = with_outputs([data, ids], branches)
    compare(model, replicas=(3,), ids=random.integers(0, 6, (ROWS, 4, 2))).one_step()


def test_reductions_over_the_batch_are_global(compare):
    data = keras.Input((4,))
    x = layers.Dense(3)(data)
    standardized = (x - ops.mean(x, 0)) / (ops.std(x, 0, keepdims=True) + 1)
    y = (
        standardized
        + ops.softmax(x, 0)
        + x / ops.max(ops.abs(x))
        + x / ops.norm(x)
        + x @ (ops.transpose(x) @ x) / 50
    )
    comparison = compare(keras.Model(data, y), replicas=(1, 3))
    comparison.training()
    comparison.evaluation()


def test_operations_take_no_place_among_the_layers(compare, random):
    """In a weights file, the layer Add is "add" even after the operation Add."""
    data = keras.Input((3, 4))
    positions = ops.convert_to_tensor(random.normal(size=(1, 3, 4)), "float32")
    x = layers.Add()([layers.Dense(4)(data) + 1, positions])
    classes = ops.softmax(layers.Dense(5)(ops.mean(x, 1)))
    model = keras.Model(data, classes)
    model.compile(keras.optimizers.SGD(0.1), "categorical_crossentropy", metrics=["accuracy"])
    compare(model, softmax=np.eye(5)[random.integers(0, 5, ROWS)]).everything()


def test_an_h5_file_does_not_mark_its_operations(compile_model, random, tmp_path):
    data = keras.Input((4, 6))
    x = layers.Add()([data, layers.GroupQueryAttention(2, 2, 1)(data, data)])
    powers = ops.exp(ops.where(x > 0, -x, -np.inf))
    model = keras.Model(data, ops.concatenate([ops.mean(ops.relu(x + powers), 1), x[:, 0]], -1))
    model.save(tmp_path / "model.h5")
    rows = random.normal(size=(ROWS, 4, 6)).astype(np.float32)
    arrays = {"x": rows, "y": model.predict(rows, verbose=0)}

    program = compile_model(tmp_path / "model.h5", "--freeze", ".*")
    assert program.train(arrays, "--save-weights", "saved.keras")[0]["loss"] < 1e-10
    saved = keras.saving.load_model(tmp_path / "saved.keras")
    assert_close("prediction", saved.predict(rows, verbose=0), arrays["y"])
