"""Attention under --precision mixed_bfloat16: by cuDNN where it can, and else by mlc's kernels."""

import keras
import numpy as np
import pytest
import reference
from keras import layers
from reference import BATCH, ROWS, Comparison

STEPS = 11


@pytest.fixture
def compare_in_bfloat16(gpu_sim, compile_model, random, monkeypatch, tmp_path):
    """Returns a Comparison with Keras in float32, the program, and the file that logs its calls."""
    monkeypatch.setattr(reference, "VALUE_TOLERANCE", 1e-2)
    monkeypatch.setattr(reference, "CHANGE_TOLERANCE", 3e-2)

    def compare_(model, *flags, **arrays):
        model.compile(keras.optimizers.SGD(0.02), "mse")
        flags = "--target", "cuda", "--precision", "mixed_bfloat16", "--batch-size", BATCH, *flags
        program = compile_model(model, *flags)
        log = tmp_path / "calls.log"
        program.env = {**gpu_sim, "GPU_SIM_LOG": str(log)}
        return Comparison(model, {"bfloat16": program}, random, arrays), program, log

    return compare_


def gpus_that_ran_cudnn(log):
    lines = log.read_text().splitlines()
    log.unlink()
    return {int(line.split()[0]) for line in lines if line.endswith(" cudnnBackendExecute")}


@pytest.mark.filterwarnings("ignore:.*does not support masking")
def test_masks_short_batches_and_replicas(compare_in_bfloat16, random):
    ids = keras.Input((STEPS,), name="ids")
    x = layers.Embedding(7, 6, keras.initializers.RandomNormal(0, 1), mask_zero=True)(ids)
    y = layers.GroupQueryAttention(12, 4, 2, use_bias=False)(x, x, use_causal_mask=True)
    # Flatten drops the mask, so the loss sees the queries whose keys are all masked.
    model = keras.Model(ids, layers.Flatten()(y))
    lengths = np.arange(ROWS)[:, None] % STEPS + 1
    padded = random.integers(1, 7, (ROWS, STEPS)) * (np.arange(STEPS) < lengths)
    comparison, _, log = compare_in_bfloat16(model, "--replicas", 3, ids=padded)
    comparison.predictions(comparison.initial)
    comparison.training()
    assert gpus_that_ran_cudnn(log) == {0, 1, 2}


def test_the_gpu_and_its_cudnn_decide(compare_in_bfloat16):
    x = keras.Input((STEPS, 6))
    # Only cuDNN's tensor cores make it worth keeping a head this deep whole.
    y = layers.MultiHeadAttention(1, 72, use_bias=False)(x, x, use_causal_mask=True)
    comparison, program, log = compare_in_bfloat16(keras.Model(x, y))
    environment = program.env
    for variable, value, by_cudnn in [
        ("GPU_SIM_ARCH", 80, True),
        ("GPU_SIM_ARCH", 120, True),
        ("GPU_SIM_ARCH", 100, False),
        ("GPU_SIM_CUDNN_VERSION", 91800, False),
        ("GPU_SIM_CUDNN_VERSION", 90000, False),
        # There is an engine for the forward graph, but none for the gradient's.
        ("GPU_SIM_FUSED_OPS", 16, False),
    ]:
        program.env = {**environment, variable: str(value)}
        comparison.gradients()
        assert bool(gpus_that_ran_cudnn(log)) == by_cudnn, f"{variable}={value}"
