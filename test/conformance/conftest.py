import os

import jax
import keras
import numpy as np
import pytest
from reference import BATCH, Comparison

# These models run a few steps each, so XLA's compilation is most of the suite's time. Its older
# code generator is the quicker one.
jax.config.update("jax_disable_most_optimizations", True)
os.environ["XLA_FLAGS"] = "--xla_cpu_use_fusion_emitters=false"


@pytest.fixture(autouse=True)
def fresh_keras():
    """Gives every test the same layer names and initial weights, whatever ran before it."""
    keras.backend.clear_session(free_memory=False)
    keras.utils.set_random_seed(1)


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def compare(compile_model, random, has_cuda):
    """Returns a Comparison. Inputs and targets that are not given by name are random numbers.
    The last number of replicas also runs on the simulated GPUs."""

    def compare_(model, *flags, replicas=(1,), **arrays):
        if not model.compiled:
            model.compile(keras.optimizers.SGD(0.02), "mse")
        targets = [f"--replicas {count}" for count in replicas]
        if has_cuda:
            targets.append(f"{targets[-1]} --target cuda")
        programs = {
            target: compile_model(model, "--batch-size", BATCH, *target.split(), *flags)
            for target in targets
        }
        return Comparison(model, programs, random, arrays)

    return compare_
