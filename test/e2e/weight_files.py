"""Reads what a program has saved, without Keras."""

import h5py
import numpy as np


def weights_in(path):
    """The arrays of a .weights.h5 file, by their paths below "layers"."""
    with h5py.File(path) as file:
        layers, names = file["layers"], []
        layers.visit(names.append)
        return {name: layers[name][()] for name in names if isinstance(layers[name], h5py.Dataset)}


def assert_same_weights(path, reference, tolerance=2e-5):
    ours, theirs = weights_in(path), weights_in(reference)
    assert ours.keys() == theirs.keys()
    for name, values in theirs.items():
        np.testing.assert_allclose(ours[name], values, tolerance, tolerance, err_msg=name)
