"""Attention and EinsumDense. Each branch is an output of its own, so that a failure names it."""

import keras
import numpy as np
import pytest
from keras import layers, ops, regularizers
from reference import ROWS


def with_outputs(inputs, branches):
    # Flatten drops the masks, so the loss sees the masked steps too.
    return keras.Model(inputs, [layers.Flatten(name=name)(y) for name, y in branches.items()])


def padded_ids(random, steps):
    """Rows of every length."""
    lengths = np.arange(ROWS)[:, None] % steps + 1
    return random.integers(1, 7, (ROWS, steps)) * (np.arange(steps) < lengths)


def test_einsum_dense(compare):
    x = keras.Input((3, 4, 2))
    branches = {
        "heads": layers.EinsumDense("abcd,def->abcef", (3, 4, 2, 3), "tanh", "ef")(x),
        "own_steps": layers.EinsumDense("abcd,bcde->abe", (3, 5), bias_axes="b")(x),
        "elided_before": layers.EinsumDense("...x,xy->...y", 3, bias_axes="y")(x),
        "elided_after": layers.EinsumDense("ab...,bc->ac...", 2, bias_axes="c")(x),
        "summed": layers.EinsumDense("abcd,de->ae", 3)(x),
    }
    compare(with_outputs(x, branches)).one_step()


def test_multi_head_attention(compare, random):
    query, value, key = keras.Input((4, 5)), keras.Input((3, 2)), keras.Input((3, 6))
    image, allowed = keras.Input((2, 3, 4)), keras.Input((4, 3), name="allowed")
    attention = layers.MultiHeadAttention
    shared = attention(2, 3, use_bias=False)
    wide, scores = attention(3, 2, value_dim=4, output_shape=(2, 3))(
        query, value, key, attention_mask=allowed, return_attention_scores=True
    )
    grouped, grouped_scores = layers.GroupQueryAttention(2, 4, 2, use_gate=True)(
        query, query * 2, use_causal_mask=True, return_attention_scores=True
    )
    penalty = regularizers.L2(0.01)
    branches = {
        "causal": shared(shared(query, query, use_causal_mask=True), query),
        "keywords": attention(2, 2, use_gate=True)(query=query, value=value, key=key),
        "wide": wide,
        "scores": scores,
        "window": attention(1, 3, sliding_window=2)(query, query),
        "fixed": attention(1, 2)(query, value, attention_mask=ops.tri(4, 3, -1)),
        "pixels": attention(2, 2)(image, image),
        "columns": attention(2, 2, attention_axes=-2)(image, image),
        "penalized": attention(1, 2, activity_regularizer=penalty)(query, value),
        "grouped": grouped,
        "grouped_scores": grouped_scores,
        "one_head": layers.GroupQueryAttention(2, 2, 1, activity_regularizer=penalty)(query, query),
    }
    model = with_outputs([query, value, key, image, allowed], branches)
    # Keras's own shape for these scores is wrong.
    arrays = {"allowed": random.random((ROWS, 4, 3)) < 0.5, "scores": random.random((ROWS, 36))}
    compare(model, replicas=(3,), **arrays).one_step()


def test_luong_and_bahdanau(compare):
    data, other = keras.Input((4, 3)), keras.Input((5, 3))
    query, key, value = layers.Dense(3)(data), layers.Dense(3)(other), layers.Dense(2)(other)
    attended, scores = layers.Attention(True)([query, value, key], return_attention_scores=True)
    branches = {
        "dot": attended,
        "scores": scores,
        "causal": layers.Attention()([query, query], use_causal_mask=True),
        "concat": layers.Attention(True, "concat")([query, key]),
        "additive": layers.AdditiveAttention()([query, value, key]),
        "unscaled": layers.AdditiveAttention(False)([query, key]),
        "value_mask": layers.Attention()([query, key], mask=[None, other[..., 0] > 0]),
    }
    compare(with_outputs([data, other], branches)).one_step()


@pytest.mark.filterwarnings("ignore:.*does not support masking")
def test_masks(compare, random):
    first, second = keras.Input((4,), name="first"), keras.Input((3,), name="second")

    def embedded(ids):
        return layers.Embedding(7, 4, "random_normal", mask_zero=True)(ids)

    def cross(layer, **arguments):
        return layer(embedded(first), embedded(second), **arguments)

    # Keras takes the mask off `x`, so the second attention has none.
    x = embedded(first)
    once = layers.MultiHeadAttention(2, 2)(x, x)
    block = layers.Add()([x, once])
    branches = {
        "fused": cross(layers.MultiHeadAttention(2, 2)),
        "unfused": cross(layers.MultiHeadAttention(2, 2), return_attention_scores=True)[0],
        "grouped": cross(layers.GroupQueryAttention(2, 2, 1), use_causal_mask=True),
        "luong": layers.Attention()([embedded(first), embedded(second)], use_causal_mask=True),
        "bahdanau": layers.AdditiveAttention()([embedded(first), embedded(second)]),
        "stacked": layers.MultiHeadAttention(1, 2)(block, block),
        # These get their masks from operations that Keras adds to the graph.
        "pooled": layers.GlobalAveragePooling1D()(block),
        "joined": layers.GlobalAveragePooling1D()(
            layers.Concatenate(1)(
                [embedded(first), layers.Masking()(first[..., None] * np.ones(4))]
            )
        ),
    }
    model = with_outputs([first, second], branches)
    compare(model, first=padded_ids(random, 4), second=padded_ids(random, 3)).one_step()


def test_dropout_of_the_weights(compile_model):
    """With equal scores and values of 1, the output is the share of weights kept, over its mean.
    So the loss against 1 is that share's variance."""
    steps, rate = 16, 0.25
    x = keras.Input((steps, 1))
    heads = layers.MultiHeadAttention(1, 1, dropout=rate, use_bias=False, kernel_initializer="ones")
    model = keras.Model(x, heads(x, x) + layers.Attention(dropout=rate)([x, x]) - 1)
    model.compile(keras.optimizers.SGD(0.0), "mse")
    data = {"x": np.ones((512, steps, 1)), "y": np.ones((512, steps, 1))}
    logs = [
        compile_model(model, "--replicas", replicas).train(data, "--validation-split", 0.5)[0]
        for replicas in (1, 3)
    ]
    assert logs[0]["loss"] == pytest.approx(2 * rate / (1 - rate) / steps, rel=0.1)
    assert logs[1]["loss"] == pytest.approx(logs[0]["loss"], rel=1e-5)
    assert logs[0]["val_loss"] < 1e-10


def test_initial_weights_have_keras_s_fans(compile_model, tmp_path):
    x = keras.Input((2, 64))
    y = layers.EinsumDense("abc,cde->abde", (None, 4, 32), kernel_initializer="he_normal")(
        layers.MultiHeadAttention(8, 16, use_bias=False)(x, x)
    )
    model = keras.Model(x, y)
    model.compile(keras.optimizers.SGD(0.0), "mse")
    expected = [weight.std() for weight in model.get_weights()]
    saved = tmp_path / "initial.weights.h5"
    data = {"x": np.zeros((1, 2, 64)), "y": np.zeros((1, 2, 4, 32))}
    compile_model(model).train(data, "--save-weights", saved)
    model.load_weights(saved)
    assert [weight.std() for weight in model.get_weights()] == pytest.approx(expected, rel=0.05)


@pytest.mark.filterwarnings("ignore:.*does not support masking")
def test_sequences_long_enough_for_the_routines(compare, random):
    first, second = keras.Input((9,), name="first"), keras.Input((70,), name="second")
    x, image = keras.Input((12, 6)), keras.Input((3, 4, 2))

    def embedded(ids):
        return layers.Embedding(7, 4, "random_normal", mask_zero=True)(ids)

    def cross(layer, **arguments):
        return layer(embedded(first), embedded(second), **arguments)

    attention = layers.MultiHeadAttention
    query, key = (layers.Reshape((12, -1, 3))(layers.Dense(units)(x)) for units in (6, 3))
    branches = {
        "own": attention(2, 3)(x, x),
        "causal": attention(2, 3, use_gate=True)(x, x, use_causal_mask=True),
        "window": attention(1, 3, sliding_window=3, use_bias=False)(x, x),
        "pixels": attention(2, 2)(image, image),
        "padded": cross(attention(2, 2)),
        # With any dropout, Keras gives 0 for a query without keys. This rate drops nothing.
        "zeroed": cross(attention(2, 2, value_dim=5, dropout=1e-12), use_causal_mask=True),
        "grouped": cross(layers.GroupQueryAttention(2, 4, 2), use_causal_mask=True),
        "luong": layers.Attention(True)([embedded(first), embedded(second)], use_causal_mask=True),
        "operation": ops.dot_product_attention(query, key, key, scale=0.7, is_causal=True),
    }
    model = with_outputs([first, second, x, image], branches)
    ids = {"first": padded_ids(random, 9), "second": padded_ids(random, 70)[:, ::-1]}
    compare(model, replicas=(3,), **ids).one_step()
