"""The program reads data as NumPy writes it."""

import gzip
import struct

import numpy as np
import pytest
from small_models import rows

X, Y = rows().values()


def idx(array):
    header = struct.pack(f">HBB{array.ndim}I", 0, 0x08, array.ndim, *array.shape)
    return header + array.astype("uint8").tobytes()


def loss(program, *sources):
    """After two epochs, in which every value has had its effect."""
    flags = [word for source in sources[1:] for word in ("--data", source)]
    return program.train(sources[0], "--epochs", 2, *flags)[-1]["loss"]


@pytest.mark.parametrize(
    "arrays",
    [
        pytest.param({"image": X, "kind": Y}, id="layer names"),
        pytest.param({"X_train": X, "Y_train": Y}, id="capitals"),
        pytest.param({"x": X.astype("uint8"), "y": Y.astype("float16")}, id="narrow types"),
        pytest.param({"x": X.astype("longdouble"), "y": Y.astype("uint64")}, id="wide types"),
        pytest.param({"x": np.asfortranarray(X, ">f8"), "y": Y.astype(">i2")}, id="other orders"),
        pytest.param({"x": X[..., 0], "y": Y[:, None]}, id="unit axes"),
        pytest.param({"x": X.reshape(-1, 6), "y": np.eye(3, dtype=bool)[Y]}, id="flat, one-hot"),
        pytest.param({"x": X, "y": Y, "names": np.array(["a", None])}, id="other arrays"),
    ],
)
def test_arrays_train_alike(classifier, arrays):
    assert loss(classifier, arrays) == loss(classifier, rows())


def test_formats_train_alike(classifier, tmp_path):
    expected = loss(classifier, rows())
    np.savez_compressed(tmp_path / "packed.npz", x=X, y=Y)
    assert loss(classifier, "packed.npz") == expected

    (tmp_path / "images").write_bytes(gzip.compress(idx(X[..., 0])))
    (tmp_path / "labels.gz").write_bytes(idx(Y))
    assert loss(classifier, "x=images", "y=labels.gz") == expected

    for version in 1, 2, 3:
        with (tmp_path / "x.npy").open("wb") as file:
            np.lib.format.write_array(file, X, version=(version, 0))
        assert loss(classifier, "y=labels.gz", "image=x.npy") == expected


def test_zip64_archives(classifier, tmp_path, monkeypatch):
    monkeypatch.setattr("zipfile.ZIP64_LIMIT", 16)
    np.savez(tmp_path / "large.npz", x=X, y=Y)
    monkeypatch.undo()
    assert b"PK\x06\x06" in (tmp_path / "large.npz").read_bytes()
    assert loss(classifier, "large.npz") == loss(classifier, rows())
