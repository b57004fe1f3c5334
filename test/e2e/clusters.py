"""Jobs of several tasks on loopback. Each task has a folder of its own, as if on its own host."""

import atexit
import functools
import json
import os
import shutil
import signal
import socket
import subprocess
import time

import pytest

PATIENCE = 120
ENDLESS = ["--steps", 10**9, "--log-step-count-steps", 20]
TRAIN = ["train", "--data", "../rows.npz", "--json"]


def free_port():
    """It stays bound, so that the kernel gives it to no other test before its chief listens."""
    holder = socket.socket()
    atexit.register(holder.close)
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder.getsockname()[1]


def workers(count):
    """Nobody connects to any address but the first."""
    return {"worker": [f"127.0.0.1:{free_port()}", *(f"127.0.0.1:{n}" for n in range(1, count))]}


def tf_config(cluster, index, kind="worker"):
    return {"TF_CONFIG": json.dumps({"cluster": cluster, "task": {"type": kind, "index": index}})}


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def assert_same_logs(logs, reference):
    assert len(logs) == len(reference) > 0
    for ours, theirs in zip(logs, reference, strict=True):
        assert ours | {"seconds": 0} == pytest.approx(theirs | {"seconds": 0}, rel=1e-4, abs=1e-6)


@functools.cache
def allows_namespaces():
    if not all(map(shutil.which, ["unshare", "nsenter", "ip"])):
        return False
    trial = ["unshare", "-rn", "ip", "link", "add", "name", "near", "type", "veth"]
    return subprocess.run(trial, capture_output=True, check=False).returncode == 0


class Task:
    def __init__(self, command, folder, env):
        folder.mkdir(exist_ok=True)
        self.folder = folder
        self._files = [folder.with_suffix(suffix) for suffix in (".out", ".err")]
        with self._files[0].open("w") as out, self._files[1].open("w") as err:
            self.process = subprocess.Popen(
                list(map(str, command)),
                cwd=folder,
                env={"PATH": os.defpath, "HOME": str(folder), "OMP_WAIT_POLICY": "passive", **env},
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                process_group=0,
            )

    @property
    def stdout(self):
        return self._files[0].read_text()

    @property
    def stderr(self):
        return self._files[1].read_text()

    @property
    def logs(self):
        return [json.loads(line) for line in self.stdout.splitlines()]

    def says(self, text):
        """Waits until it has."""
        until(lambda: self.process.poll() is not None or text in self.stderr)
        assert text in self.stderr
        return self

    def ends(self, status=0):
        assert self.process.wait(PATIENCE) == status, self.stderr
        return self

    def kill(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


class Hosts:
    """Starts tasks, and ends those that are left."""

    def __init__(self, folder):
        self.folder = folder
        self.tasks = []

    def start(self, name, *command, env):
        self.tasks.append(Task(command, self.folder / name, env))
        return self.tasks[-1]

    def job(self, program, count, *flags, each=None, env=None):
        """`each` has further flags by rank. The chief starts last."""
        cluster = workers(count)
        return [
            self.start(
                f"task{rank}",
                *[program.path, *flags, *(each or {}).get(rank, [])],
                env={**program.env, **tf_config(cluster, rank), **(env or {})},
            )
            for rank in reversed(range(count))
        ][::-1]

    def run(self, *arguments, status=0, **options):
        """Returns the tasks of a job that has ended."""
        return [task.ends(status) for task in self.job(*arguments, **options)]

    def alone(self, program, *flags):
        return self.start("alone", program.path, *flags, env=program.env).ends()

    def close(self):
        for task in self.tasks:
            task.kill()
