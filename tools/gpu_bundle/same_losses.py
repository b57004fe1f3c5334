"""Usage: same_losses PROGRAM DATA TOLERANCE LOSS... Trains twice, with an epoch for each LOSS.

Fails unless the two runs agree bit for bit, and with those losses within the relative tolerance.
"""

import json
import math
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path


def train(program: str, data: str, epochs: int) -> tuple[list[float], bytes]:
    """The loss of each epoch, and the trained model's predictions."""
    with tempfile.TemporaryDirectory() as scratch:
        weights, predictions = Path(scratch, "model.weights.h5"), Path(scratch, "y.npy")
        flags = ["--epochs", str(epochs), "--json", "--save-weights", str(weights)]
        logs = subprocess.check_output([program, "train", "--data", data, *flags], text=True)
        flags = ["--weights", str(weights), "--output", str(predictions)]
        subprocess.check_call([program, "predict", "--data", data, *flags])
        return [float(json.loads(it)["loss"]) for it in logs.splitlines()], predictions.read_bytes()


def check_losses(losses: list[float], expected: Sequence[str], tolerance: str) -> None:
    for loss, wanted in zip(losses, map(float, expected), strict=True):
        if not math.isclose(loss, wanted, rel_tol=float(tolerance)):
            sys.exit(f"the losses are {losses}, but on the CPU they were {', '.join(expected)}")


def main(program: str, data: str, tolerance: str, *expected: str) -> None:
    try:
        first, second = (train(program, data, len(expected)) for _ in range(2))
    except subprocess.CalledProcessError as error:
        sys.exit(str(error))
    check_losses(first[0], expected, tolerance)
    if first != second:
        sys.exit(f"two runs differ in their predictions or losses: {first[0]} and {second[0]}")


if __name__ == "__main__":
    main(*sys.argv[1:])
