"""Usage: matmul_rate [PRECISION]. Prints the FLOP/s of a large matrix product at its best: NumPy's
on the CPU or, with a precision, PyTorch's on the GPU."""

import sys
import time
from collections.abc import Callable

SECONDS = 0.5


def on_cpu(size: int) -> Callable[[], object]:
    import numpy as np

    factor = np.random.default_rng(0).random((size, size), np.float32)
    other, product = factor.copy(), factor.copy()
    return lambda: np.matmul(factor, other, out=product)


def on_gpu(size: int, precision: str) -> Callable[[], object]:
    import torch

    torch.backends.cuda.matmul.allow_tf32 = precision != "float32"
    dtype = torch.bfloat16 if precision == "mixed_bfloat16" else torch.float32
    factor = torch.rand(size, size, dtype=dtype, device="cuda")
    return lambda: (factor @ factor)[0, 0].item()


def main(precision: str | None = None) -> None:
    size = 8192 if precision else 2048
    multiply = on_gpu(size, precision) if precision else on_cpu(size)
    multiply()
    times: list[float] = []
    while sum(times) < SECONDS:
        start = time.perf_counter()
        multiply()
        times.append(time.perf_counter() - start)
    print(2 * size**3 / min(times))


if __name__ == "__main__":
    main(*sys.argv[1:])
