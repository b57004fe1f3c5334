"""mlc's masks are not Keras's, so these check their shares and shapes. All seeds are fixed."""

import numpy as np
import pytest
from keras import layers
from probes import probe_training


def test_dropout(compile_model):
    shared = layers.Dropout(0.25)
    branches = [
        shared,
        shared,
        layers.Dropout(0.25, seed=3),
        layers.Dropout(0.25, noise_shape=(None, 1, None)),
    ]
    run = probe_training(compile_model, (4, 2000), branches)
    first, next_step, other_seed = run(1), run(1, "--epochs", 2), run(1, "--seed", 1)

    np.testing.assert_allclose(np.unique(first), [0, 1 / 0.75], rtol=1e-6)
    np.testing.assert_allclose((first == 0).mean(axis=(1, 2)), 0.25, atol=0.03)
    assert (first[3] == first[3, 0]).all()
    assert (first[2] == other_seed[2]).all()

    def independent(one, other):
        return abs(np.corrcoef(one.ravel(), other.ravel())[0, 1]) < 0.05

    second_row = run(2) - first
    assert independent(first[0], first[1])
    assert independent(first[0], second_row[0])
    assert independent(first[0], other_seed[0])
    assert independent(first[0], next_step[0])
    assert independent(first[2], next_step[2])


def test_recurrent_dropout_keeps_its_masks_through_time(compile_model):
    def accumulator(recurrent_initializer, **dropout):
        return layers.SimpleRNN(
            500,
            None,
            return_sequences=True,
            kernel_initializer="identity",
            recurrent_initializer=recurrent_initializer,
            **dropout,
        )

    branches = [accumulator("zeros", dropout=0.5), accumulator("identity", recurrent_dropout=0.5)]
    inputs, states = probe_training(compile_model, (3, 500), branches)(1)

    # A kept input is doubled. So is a kept state, before each step adds 1 to it.
    for values, dropped, kept in [(inputs, (0, 0, 0), (2, 2, 2)), (states, (1, 1, 1), (1, 3, 7))]:
        courses, counts = np.unique(values.T, axis=0, return_counts=True)
        np.testing.assert_array_equal(courses, [dropped, kept])
        assert counts[0] == pytest.approx(250, abs=45)
