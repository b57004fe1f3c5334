"""Every release must resume from the checkpoints that earlier versions wrote.

A folder in checkpoints/ is never changed. A new version of the format adds one, which holds a
model, its data, a checkpoint from the middle of an epoch, and what the job that wrote it went on to
print. With COMPILE and TRAIN as below, each was made in its folder by

    mlc compile model.json -o /tmp/model COMPILE --replicas 2
    /tmp/model train --data data.npz --json TRAIN --model-dir /tmp/run \\
        --save-checkpoints-steps 1 --keep-checkpoint-max 0 > epochs.jsonl
    /tmp/model evaluate --data data.npz --json --model-dir /tmp/run > evaluation.json
    cp /tmp/run/checkpoint-STEP.mlc .

In version-1, the epochs after the checkpoint are those of a job that resumed from it: the writer,
which was never released, drew other dropout masks.
"""

import json
import shutil
import struct
from pathlib import Path

import pytest

KEPT = Path(__file__).parent / "checkpoints"
COMPILE = ["--batch-size", "8", "--optimizer", "Adam(0.05)", "--metrics", "accuracy"]
COMPILE += ["--loss", "sparse_categorical_crossentropy"]
TRAIN = ["--epochs", "30", "--seed", "7", "--scale", "0.5", "--validation-split", "0.2"]
TRAIN += ["--callback", "ReduceLROnPlateau(patience=2, factor=0.5)"]
TRAIN += ["--callback", "EarlyStopping(patience=4, restore_best_weights=True)"]


def timeless(logs):
    return {key: value for key, value in logs.items() if key != "seconds"}


@pytest.mark.parametrize("kept", sorted(KEPT.iterdir()), ids=lambda path: path.name)
@pytest.mark.parametrize("target", ["cpu", "cuda"])
def test_resumes_as_the_job_that_wrote_it_went_on(compile_model, request, tmp_path, kept, target):
    if target == "cuda":
        request.getfixturevalue("gpu_sim")
    [checkpoint] = kept.glob("*.mlc")
    step = int(checkpoint.stem.removeprefix("checkpoint-"))
    (tmp_path / "run").mkdir()
    shutil.copy(checkpoint, tmp_path / "run")
    program = compile_model(kept / "model.json", *COMPILE, "--replicas", "3", "--target", target)

    epochs = program.train(kept / "data.npz", *TRAIN, "--model-dir", "run")
    expected = [json.loads(line) for line in (kept / "epochs.jsonl").read_text().splitlines()]
    assert [timeless(logs) for logs in epochs] == [
        pytest.approx(timeless(logs), rel=1e-3) for logs in expected if logs["step"] > step
    ]
    # The best weights, which the job ends with, are from before the checkpoint.
    evaluation = json.loads((kept / "evaluation.json").read_text())
    logs = program.evaluate(kept / "data.npz", "--model-dir", "run")
    assert logs == pytest.approx(evaluation, rel=1e-5)


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    return crc ^ 0xFFFFFFFF


def test_the_version_that_is_written_is_kept_and_as_documented(classifier, tmp_path):
    classifier.train(KEPT / "version-1" / "data.npz", "--steps", "1", "--model-dir", "run")
    data = (tmp_path / "run" / "checkpoint-1.mlc").read_bytes()
    magic, version, checksum, length, manifest_checksum = struct.unpack_from("<8s4I", data)
    assert magic == b"\x89MLCKPT\n"
    assert checksum == crc32c(data[:12])
    assert manifest_checksum == crc32c(data[24 : 24 + length])
    assert (KEPT / f"version-{version}").is_dir()
