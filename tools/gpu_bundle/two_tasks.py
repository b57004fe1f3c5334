"""Usage: two_tasks PROGRAM DATA TOLERANCE LOSS... Trains as a job of two processes on one GPU.

Fails unless both succeed, with an epoch for each LOSS within the relative tolerance.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile

from tools.gpu_bundle.same_losses import check_losses


def main(program: str, data: str, tolerance: str, *expected: str) -> None:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        chief = f"127.0.0.1:{probe.getsockname()[1]}"

    def variables(rank: int) -> dict[str, str]:
        # NCCL lets processes share a GPU if it takes them for different hosts.
        job = {"RANK": str(rank), "WORLD_SIZE": "2", "MLC_CHIEF": chief}
        return {**os.environ, **job, "NCCL_HOSTID": f"mlc-task-{rank}"}

    with tempfile.TemporaryDirectory() as scratch:
        command = [program, "train", "--data", data, "--epochs", str(len(expected)), "--json"]
        # Saving also compares the replicas of both.
        command += ["--devices", "gpu:0", "--timeout", "60", "--model-dir", scratch]
        with subprocess.Popen(command, env=variables(1)) as worker:
            job = subprocess.run(command, env=variables(0), stdout=subprocess.PIPE, text=True)
    if job.returncode or worker.returncode:
        sys.exit(f"the chief ended with {job.returncode}, and the worker with {worker.returncode}")
    check_losses([json.loads(it)["loss"] for it in job.stdout.splitlines()], expected, tolerance)


if __name__ == "__main__":
    main(*sys.argv[1:])
