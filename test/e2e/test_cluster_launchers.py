"""Jobs under the real launchers, from a bundle, and on the simulated GPUs."""

import json
import os
import re
import signal
from pathlib import Path

import numpy as np
import pytest
import resumable
from clusters import (
    ENDLESS,
    TRAIN,
    allows_namespaces,
    assert_same_logs,
    free_port,
    tf_config,
    workers,
)

FLAGS = [*resumable.FLAGS, "--optimizer", resumable.ADAM, "--batch-size", "8"]


def launch(hosts, launcher, *arguments):
    """Launchers listen on every address, so they get a network of their own where there is one."""
    isolation = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    env = {"PATH": f"{launcher.parent}:{os.environ['PATH']}", "MLC_CHIEF": ""}
    if not allows_namespaces():
        isolation, env["MLC_CHIEF"] = [], f"127.0.0.1:{free_port()}"
    return hosts.start("launcher", *isolation, launcher, *arguments, env=env).ends()


def test_under_torchrun(hosts, shared_program, root):
    options = ["--nproc-per-node", 2, "--master-addr", "127.0.0.1", "--master-port", free_port()]
    torchrun = root / "build/envs/pytorch/bin/torchrun"
    job = launch(hosts, torchrun, *options, "--no-python", shared_program.path, *TRAIN)
    assert "2 tasks have met, as torchrun lists them" in job.stderr
    assert_same_logs(job.logs, hosts.alone(shared_program, *TRAIN).logs)


def test_under_mpirun(hosts, shared_program, root):
    options = ["--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", 3]
    job = launch(hosts, root / "build/envs/test/bin/mpirun", *options, shared_program.path, *TRAIN)
    assert "3 tasks have met, as mpirun lists them" in job.stderr
    assert_same_logs(job.logs, hosts.alone(shared_program, *TRAIN).logs)


def test_with_the_variables_of_an_srun_step(hosts, shared_program):
    step = {"SLURM_JOB_ID": "7", "SLURM_STEP_ID": "0", "SLURM_STEP_NUM_TASKS": "2"}
    step |= {"SLURM_STEP_NODELIST": "127.0.0.[1-3,7]", "MASTER_PORT": str(free_port())}
    chief, worker = [
        hosts.start(f"task{n}", shared_program.path, *TRAIN, env=step | {"SLURM_PROCID": str(n)})
        for n in (0, 1)
    ]
    assert "2 tasks have met, as Slurm lists them" in chief.ends().stderr
    assert (len(chief.logs), worker.ends().stdout) == (1, "")


def test_a_bundle_takes_ucc_along(mlc, hosts, shared_program, write_model, tmp_path):
    model = write_model(resumable.MODEL)
    mlc("compile", model, *FLAGS, "--replicas", 2, "--bundle", "-o", "bundle")
    bundle = (tmp_path / "bundle").rename(tmp_path / "moved")
    assert {"ucc", "ucx"} <= set(
        re.findall(r"==== (\S+)", (bundle / "lib/LICENSES.txt").read_text())
    )
    shared_program.path = bundle / model.stem
    chief = hosts.job(shared_program, 2, *TRAIN, *ENDLESS)[0].says("Step 20")
    maps = Path(f"/proc/{chief.process.pid}/maps").read_text()
    assert f"{bundle}/lib/ucc/libucc_tl_ucp.so" in maps
    assert "envs/toolchain" not in maps


@pytest.fixture
def gpu_program(compiled, gpu_sim, shared_program):
    """`shared_program` for GPUs."""
    program = compiled(resumable.MODEL, *FLAGS, "--replicas", "3", "--target", "cuda")
    program.env = gpu_sim
    return program


@pytest.mark.parametrize(
    ("gpus", "bindings"),
    [
        (2, ["1 replica on gpu:0", "2 replicas on gpu:1"]),
        (4, ["2 replicas on gpu:0, gpu:1", "1 replica on gpu:2"]),
    ],
)
def test_two_cuda_processes_divide_the_gpus(hosts, shared_program, gpu_program, gpus, bindings):
    expected = hosts.alone(shared_program, *TRAIN).logs
    flags = [*TRAIN, "--save-weights", "w.weights.h5"]
    tasks = hosts.run(gpu_program, 2, *flags, env={"GPU_SIM_DEVICES": str(gpus)})
    assert_same_logs(tasks[0].logs, expected)
    assert [re.search(r"running (.*) \(", task.stderr)[1] for task in tasks] == bindings


def test_cuda_tasks_need_a_gpu_each_and_miss_the_dead(hosts, gpu_program):
    for task in hosts.run(gpu_program, 2, *TRAIN, env={"GPU_SIM_DEVICES": "1"}, status=2):
        assert "2 tasks see the same 1 GPU" in task.stderr
    chief, worker = hosts.job(gpu_program, 2, *TRAIN, *ENDLESS, env={"GPU_SIM_DEVICES": "2"})
    chief.says("Step 20")
    worker.process.send_signal(signal.SIGKILL)
    assert "error: worker 1 (127.0.0.1:1) has died" in chief.ends(1).stderr


def test_mlc_train_counts_the_gpus_of_all_tasks(mlc, hosts, gpu_sim, write_model, tmp_path):
    np.savez(tmp_path / "rows.npz", **resumable.rows())
    cluster, model = workers(2), write_model(resumable.MODEL)
    tasks = [
        hosts.start(
            f"task{rank}",
            *[mlc.path, "train", model, *FLAGS, *TRAIN[1:], "--steps", 2],
            env=gpu_sim | tf_config(cluster, rank) | {"CUDA_VISIBLE_DEVICES": visible},
        )
        for rank, visible in enumerate(["0", "1,2"])
    ]
    for task in tasks:
        assert "using CUDA, with 3 replicas on 3 GPUs" in task.ends().stderr
    assert json.loads(tasks[0].stdout)["step"] == 2
