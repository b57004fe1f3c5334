"""How a peer tells the benchmark of its progress."""

import json
import time


class Epochs:
    def __init__(self) -> None:
        self.first_step_at: float | None = None
        self._start = 0.0

    def begin(self) -> None:
        self._start = time.perf_counter()

    def end_first_step(self) -> None:
        self.first_step_at = time.monotonic()

    def end(self, loss: float) -> None:
        seconds = time.perf_counter() - self._start
        line = {"seconds": seconds, "loss": loss, "first_step_at": self.first_step_at}
        print(json.dumps(line), flush=True)
