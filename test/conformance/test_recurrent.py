"""Recurrent layers, their wrappers, and the masks that they heed."""

import keras
import numpy as np
import pytest
from keras import layers, regularizers
from probes import initial_weights, join, probe_training
from reference import BATCH, ROWS, assert_close, normal

STEPS = 4


def padded_ids(random, *shape):
    """With zeros anywhere, and one row of nothing else."""
    ids = random.integers(1, 7, (ROWS, *shape)) * (random.random((ROWS, *shape)) < 0.65)
    ids[2] = 0
    return ids


def test_cells_and_states(compare):
    x = keras.Input((STEPS, 3))
    sequence, h, c = layers.LSTM(3, return_sequences=True, return_state=True)(x)
    stack = [layers.GRUCell(2), layers.LSTMCell(3), layers.GRUCell(2, reset_after=False)]
    branches = [
        layers.LSTM(3, "relu", "hard_sigmoid", use_bias=False, go_backwards=True)(
            sequence, initial_state=[c, h]
        ),
        layers.GRU(3, recurrent_regularizer=regularizers.L2(0.1))(x, initial_state=h),
        layers.GRU(2, reset_after=False, return_sequences=True, go_backwards=True)(x),
        layers.RNN(layers.SimpleRNNCell(2))(x),
        *keras.tree.flatten(layers.RNN(stack, return_state=True, go_backwards=True)(x)),
    ]
    compare(join(x, branches), replicas=(3,)).one_step()


def test_bidirectional(compare):
    x = keras.Input((STEPS, 3))
    backward = layers.GRU(2, return_sequences=True, go_backwards=True)
    *_, h, c, back_h, back_c = outputs = layers.Bidirectional(
        layers.LSTM(2, return_state=True), merge_mode=None
    )(x)
    branches = [
        *outputs,
        layers.Bidirectional(layers.LSTM(2), "ave")(x, initial_state=[back_c, back_h, c, h]),
        layers.Bidirectional(
            layers.SimpleRNN(2, return_sequences=True), "mul", backward_layer=backward
        )(x),
        layers.Bidirectional(layers.SimpleRNN(2, activity_regularizer="l2"), "sum")(x),
    ]
    compare(join(x, branches)).one_step()


def test_convolutional_lstms(compare):
    x = keras.Input((3, 4, 5, 2))
    first = layers.ConvLSTM2D(2, 2, strides=(1, 2), return_state=True, data_format="channels_first")
    last, *states = first(x)
    line, volume = layers.Reshape((3, 20, 2))(x), layers.Reshape((3, 2, 2, 5, 2))(x)
    branches = [
        last,
        layers.ConvLSTM2D(2, 1, data_format="channels_first", return_sequences=True)(
            layers.Reshape((3, 10, 4, 1))(x),
            initial_state=[layers.Reshape((2, 4, 1))(s) for s in states],
        ),
        layers.ConvLSTM1D(2, 2, padding="same", dilation_rate=2, go_backwards=True)(line),
        layers.ConvLSTM3D(1, 2, use_bias=False)(volume),
    ]
    compare(join(x, branches), replicas=(3,)).one_step()


def test_time_distributed(compare):
    x = keras.Input((3, 4, 4, 2))
    convnet = keras.Sequential(
        [
            keras.Input((4, 4, 2)),
            layers.Conv2D(3, 2, activity_regularizer="l2"),
            layers.BatchNormalization(momentum=0.6),
            layers.MaxPooling2D(),
            layers.Flatten(),
            layers.Dense(2),
        ]
    )
    rows = layers.Reshape((3, 4, 8))(x)
    twice = layers.TimeDistributed(keras.Sequential([keras.Input((8,)), layers.Dense(2)]))
    branches = [
        layers.TimeDistributed(convnet)(x),
        layers.TimeDistributed(layers.Dense(2, activity_regularizer="l2"))(x),
        layers.TimeDistributed(layers.Bidirectional(layers.SimpleRNN(2)))(rows),
        layers.TimeDistributed(twice)(rows),
    ]
    compare(join(x, branches), replicas=(3,)).one_step()


def test_masks_reach_recurrent_layers(compare, random):
    ids = keras.Input((STEPS,), dtype="int32", name="ids")
    values = keras.Input((STEPS, 2), name="values")
    words, masked = layers.Embedding(7, 3, mask_zero=True)(ids), layers.Masking(-1)(values)
    sequence, state = layers.GRU(2, return_sequences=True, return_state=True)(words)
    both = layers.Bidirectional(layers.SimpleRNN(2, return_sequences=True))(masked)
    stack = layers.RNN([layers.SimpleRNNCell(2), layers.LSTMCell(2)], return_sequences=True)
    branches = [
        stack(layers.TimeDistributed(layers.Dense(2))(both)),
        layers.LSTM(2, go_backwards=True)(sequence),
        layers.SimpleRNN(2, zero_output_for_mask=True)(masked),
        layers.SimpleRNN(2)(values, mask=keras.ops.not_equal(ids, 0)),
        # Beside an initial state, Keras does not pass the mask on.
        layers.SimpleRNN(2)(masked, initial_state=state),
    ]
    data = np.where(padded_ids(random, STEPS, 1) > 0, normal(random, values.shape), -1)
    data[0, 0] = [-1, 0.5]
    arrays = {"ids": padded_ids(random, STEPS), "values": data}
    compare(join([ids, values], branches), replicas=(3,), **arrays).one_step()


def test_masked_steps_of_layers_with_routines(compare, random):
    ids = keras.Input((STEPS,), dtype="int32", name="ids")
    words, mask = layers.Embedding(7, 3, mask_zero=True)(ids), keras.ops.not_equal(ids, 0)
    both, h, c, *_ = layers.Bidirectional(layers.LSTM(2, return_sequences=True, return_state=True))(
        words
    )
    # Until a step runs, the output is zero, whatever the state. On JAX that takes `unroll`.
    sequences = {"return_sequences": True, "unroll": True}
    branches = [
        both,
        layers.LSTM(2, go_backwards=True, **sequences)(words, [c, h], mask=mask),
        layers.GRU(2, use_bias=False, **sequences)(words, c + 1, mask=mask),
        layers.GRU(2, unroll=True)(words, h + 1, mask=mask),
        layers.LSTM(2, zero_output_for_mask=True, go_backwards=True)(words),
    ]
    compare(join(ids, branches), replicas=(3,), ids=padded_ids(random, STEPS)).one_step()


@pytest.mark.parametrize("reduction", ["sum_over_batch_size", "mean_with_sample_weight"])
def test_losses_and_metrics_under_a_mask(compare, random, reduction):
    ids = keras.Input((STEPS,), dtype="int32", name="ids")
    model = keras.Model(
        ids, layers.Dense(2, "sigmoid")(layers.Embedding(7, 3, mask_zero=True)(ids))
    )
    model.compile(
        keras.optimizers.SGD(0.02),
        keras.losses.MeanSquaredError(reduction),
        metrics=["mae", keras.metrics.TruePositives()],
        weighted_metrics=["mse"],
    )
    weights = random.uniform(0.5, 2, (ROWS, STEPS)).astype("float32")
    comparison = compare(model, replicas=(3,), ids=padded_ids(random, STEPS), sample_weight=weights)
    # On JAX, the metrics of `fit` lose the mask, so its logs are no reference.
    comparison.gradients()
    comparison.evaluation()


def test_the_forget_gate_starts_open(compile_model):
    ones = keras.initializers.Constant(0.5)
    model = keras.Sequential([keras.Input((2, 3)), layers.LSTM(2, bias_initializer=ones)])
    *_, bias = initial_weights(compile_model(model), model).values()
    np.testing.assert_array_equal(bias, model.get_weights()[-1])


def test_each_gate_has_its_own_dropout_mask(compile_model):
    # With linear gates that all copy the input, the first output is their product: it survives
    # only where the masks of the input, candidate and output gates all keep it.
    def copier(**dropout):
        copies = keras.initializers.Constant(np.tile(np.eye(200), 4))
        return layers.LSTM(
            200, None, None, False, copies, "zeros", return_sequences=True, **dropout
        )

    branches = [copier(dropout=0.5), copier(dropout=0.5, recurrent_dropout=0.5)]
    shared, separate = probe_training(compile_model, (2, 200), branches)(1)
    for outputs, share in [(shared, 1 / 2), (separate, 1 / 8)]:
        assert set(outputs[0]) == {0, 8}
        assert np.mean(outputs[0] > 0) == pytest.approx(share, abs=0.1)
        np.testing.assert_array_equal(outputs[0] > 0, outputs[1] > 0)


def test_dropout_is_the_same_at_any_replica_count(compile_model, random):
    x = keras.Input((STEPS, 3))
    rates = {"dropout": 0.3, "recurrent_dropout": 0.3}
    branches = [
        layers.Bidirectional(layers.GRU(2, reset_after=False, **rates))(x),
        layers.ConvLSTM1D(1, 2, **rates)(layers.Reshape((STEPS, 3, 1))(x)),
        layers.TimeDistributed(layers.Dropout(0.3))(x),
    ]
    model = join(x, branches)
    data = {"x": normal(random, x.shape), "y": normal(random, model.output.shape)}
    flags = ["--loss", "mse", "--batch-size", BATCH, "--replicas"]
    one, three = (
        compile_model(model, *flags, count).train(data, "--epochs", 2) for count in (1, 3)
    )
    assert_close("loss", [logs["loss"] for logs in three], [logs["loss"] for logs in one])
