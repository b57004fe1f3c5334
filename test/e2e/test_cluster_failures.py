"""Tasks that die, freeze, stay away or do not belong."""

import contextlib
import os
import re
import signal
import socket
import subprocess
from pathlib import Path

import numpy as np
import pytest
import resumable
from clusters import ENDLESS, TRAIN, allows_namespaces, assert_same_logs, tf_config, until, workers
from model_json import layer, sequential
from PIL import Image

SAVING = ["--model-dir", "run", "--save-checkpoints-steps", 10]
SHORT = ["--timeout", 4]


def assert_checkpoint_is_whole(hosts, program, chief):
    folder = chief.folder / "run"
    step = resumable.checkpoints(folder)[-1]
    resumed = hosts.alone(program, *TRAIN, "--model-dir", folder, "--steps", step + 1)
    assert f"checkpoint-{step}.mlc, after {step} steps" in resumed.stderr


@pytest.mark.parametrize(
    ("rank", "number", "flags", "how"),
    [
        (0, signal.SIGKILL, [], "has died"),
        (2, signal.SIGKILL, [], "has died"),
        (0, signal.SIGSTOP, SHORT, "gives no sign of life"),
        (1, signal.SIGSTOP, SHORT, "gives no sign of life"),
    ],
)
def test_a_dead_or_frozen_task_ends_the_others_by_name(
    hosts, shared_program, rank, number, flags, how
):
    tasks = hosts.job(shared_program, 3, *TRAIN, *ENDLESS, *SAVING, *flags, env={"UCX_TLS": "tcp"})
    chief = tasks[0].says("Step 40")
    victim = tasks.pop(rank)
    victim.process.send_signal(number)
    for task in tasks:
        assert re.search(rf"^error: worker {rank} \(\S+\) {how}", task.ends(1).stderr, re.M)
    victim.kill()
    assert_checkpoint_is_whole(hosts, shared_program, chief)


def test_absent_tasks_are_named(hosts, shared_program):
    cluster, other = workers(4), workers(2)
    command = [shared_program.path, *TRAIN]
    worker = hosts.start("worker", *command, env=tf_config(cluster, 2))
    chief = hosts.start("chief", *command, *SHORT, env=tf_config(cluster, 0))
    orphan = hosts.start("orphan", *command, *SHORT, env=tf_config(other, 1))
    missing = "worker 1 (127.0.0.1:1), worker 3 (127.0.0.1:3)\n"
    assert f"note: waiting for {missing}" in chief.ends(1).stderr
    for task in (chief, worker.ends(1)):
        assert f"with these still missing: {missing}" in task.stderr
    assert f"cannot reach the chief, worker 0 ({other['worker'][0]})" in orphan.ends(1).stderr


def test_a_port_that_another_server_holds_is_named(hosts, shared_program):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"127.0.0.1:{server.getsockname()[1]}"
        cluster = {"chief": [address], "worker": ["127.0.0.1:1"]}
        command = [shared_program.path, *TRAIN, *SAVING, "--timeout", 1]
        chief, *others = [
            hosts.start(kind, *command, env=tf_config(cluster, 0, kind))
            for kind in ("chief", "worker", "evaluator")
        ]
        assert f"cannot listen on {address}: Address already in use" in chief.ends(2).stderr
        for task in others:
            assert "does not answer as a chief does" in task.ends(1).stderr
            assert "the chief's folder" not in task.stderr

        # An unanswered attempt outlasts this timeout, so neither made a second.
        server.setblocking(False)
        for _ in others:
            server.accept()[0].close()
        with pytest.raises(BlockingIOError):
            server.accept()


def test_workers_wait_for_a_busy_chief(hosts, shared_program, root):
    hook = ["--hook", root / "build/test/unit/cluster/sleeper.so"]
    assert len(hosts.run(shared_program, 2, *TRAIN, *SHORT, *hook)[0].logs) == 1


@pytest.fixture
def start_with_fault(hosts, shared_program, root):
    """Starts three tasks, of which the last has a fault of test/unit/cluster/faults.c."""

    def start(fault, *flags):
        cluster = workers(3)
        broken = {"LD_PRELOAD": str(root / "build/test/unit/cluster/faults.so"), "FAULT": fault}
        return [
            hosts.start(
                f"task{rank}",
                *[shared_program.path, *TRAIN, *flags],
                env=tf_config(cluster, rank) | {"UCX_TLS": "tcp"} | extra,
            )
            for rank, extra in enumerate([{}, {}, broken])
        ]

    return start


def test_a_task_that_is_alive_but_stuck_is_named(start_with_fault):
    for task in start_with_fault("hang", *ENDLESS, *SHORT)[:2]:
        assert re.search(r"waited 4 s for .*worker 2 \(", task.ends(1).stderr)


def test_a_corrupting_network_is_caught_at_start_up(start_with_fault):
    for task in start_with_fault("flip"):
        assert "a test sum over the tasks came back wrong" in task.ends(1).stderr
        assert task.stdout == ""


def test_weights_are_not_saved_if_a_task_has_drifted(start_with_fault):
    for task in start_with_fault("drift", "--save-weights", "w.weights.h5"):
        assert "the replicas' variables have come to differ" in task.ends(1).stderr
        assert list(task.folder.iterdir()) == []


def test_a_damaged_image_ends_the_job_as_bad_input(hosts, compiled, tmp_path):
    model = sequential(
        layer("InputLayer", "image", batch_shape=[None, 4, 4, 3]),
        layer("Flatten", "flatten"),
        layer("Dense", "kind", units=2, activation="softmax"),
    )
    program = compiled(model, "--batch-size", "4", "--replicas", "2")
    for number, pixels in enumerate(np.random.default_rng(0).integers(0, 256, (11, 4, 4, 3))):
        path = tmp_path / "images" / "ab"[number % 2] / f"{number}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels.astype("uint8")).save(path)
    flags = ["train", "--data", "../images", "--json", "--scale", "1/255", "--epochs", 2]
    assert_same_logs(hosts.run(program, 2, *flags)[0].logs, hosts.alone(program, *flags).logs)

    path.write_bytes(path.read_bytes()[:50])
    for task in hosts.run(program, 2, *flags, status=2):
        assert path.name in task.stderr


def test_a_signal_fails_a_job_that_cannot_resume(hosts, shared_program):
    chief, worker = hosts.job(shared_program, 2, *TRAIN, *ENDLESS)
    chief.says("Step 20")
    worker.process.send_signal(signal.SIGTERM)
    for task in (chief.ends(1), worker.ends(-signal.SIGTERM)):
        assert "interrupted after step" in task.stderr


def test_a_failure_of_one_is_the_status_of_all(hosts, shared_program):
    each = {n: ["--data", "../rows.npz" if n < 2 else "absent.npz"] for n in range(3)}
    *others, culprit = hosts.run(shared_program, 3, "train", each=each, status=2)
    for task in others:
        assert re.search(r"error: worker 2 \(\S+\): .*absent\.npz", task.stderr)
    assert "absent.npz" in culprit.stderr

    for task in hosts.run(shared_program, 2, *TRAIN, "--learning-rate", 1e38, status=1):
        assert "training diverged" in task.stderr


def test_other_data_is_refused(hosts, shared_program, tmp_path):
    rows = resumable.rows()
    rows["x_train"][41, 2] += 1
    np.savez(tmp_path / "other.npz", **rows)
    each = {0: ["--data", "../rows.npz"], 1: ["--data", "../other.npz"]}
    for task in hosts.run(shared_program, 2, "train", each=each, status=2):
        assert "worker 1 (127.0.0.1:1) has other data: 75 rows with the checksum" in task.stderr


def test_another_program_or_setting_is_refused(hosts, shared_program, compiled):
    other = compiled(resumable.MODEL, *resumable.FLAGS, "--batch-size", "4", "--replicas", "2")
    cluster = workers(2)
    chief = hosts.start("chief", shared_program.path, *TRAIN, env=tf_config(cluster, 0))
    worker = hosts.start("worker", other.path, *TRAIN, "--seed", 3, env=tf_config(cluster, 1))
    for task in (worker.ends(2), chief.ends(2)):
        assert "worker 1 (127.0.0.1:1) does not run the chief's program" in task.stderr
        assert "--batch-size: 4, but the chief's is 8" in task.stderr
        assert "--seed: 3, but the chief's is not set" in task.stderr


def test_too_few_replicas_give_the_flag(hosts, shared_program):
    env = tf_config(workers(6), 3)
    task = hosts.start("worker", shared_program.path, *TRAIN, env=env).ends(2)
    assert "compiled for 5 replicas; compile it with --replicas 6" in task.stderr
    hosts.start("alone", shared_program.path, *TRAIN, "--cluster", "none", env=env).ends()


def test_those_who_do_not_belong_are_turned_away(hosts, shared_program):
    cluster, token = workers(3), {"MLC_JOB_TOKEN": "sesame"}

    def start(name, env, *flags):
        return hosts.start(name, shared_program.path, *TRAIN, *flags, env=env)

    chief = start("chief", tf_config(cluster, 0) | token)
    for env, why in [
        (tf_config(cluster, 1), "its MLC_JOB_TOKEN is not the chief's"),
        (tf_config(cluster, 1) | {"MLC_JOB_TOKEN": "barley"}, "its MLC_JOB_TOKEN is not"),
        (tf_config({"worker": cluster["worker"][:2]}, 1) | token, "it belongs to another job"),
    ]:
        assert why in start("stray", env).ends(2).stderr
    twins = [start(name, tf_config(cluster, 1) | token) for name in ("first", "second")]
    until(lambda: any(task.process.poll() is not None for task in twins))
    twins.sort(key=lambda task: task.process.poll() is None)
    assert "has joined already" in twins[0].ends(2).stderr

    host, port = cluster["worker"][0].split(":")
    with contextlib.ExitStack() as stack:
        for noise in [b"", b"GET / HTTP/1.1\r\n\r\n", bytes(64), b"\x01\x02" + bytes(6) + b"hi"]:
            stack.enter_context(socket.create_connection((host, int(port)))).sendall(noise)
        last = start("last", tf_config(cluster, 2) | token)
        for task in (chief, twins[1], last):
            task.ends()
    assert len(chief.logs) == 1


def listening_addresses(pid):
    sockets = {str(path.readlink()) for path in Path(f"/proc/{pid}/fd").iterdir()}
    lines = [
        line.split()
        for table in ("tcp", "tcp6")
        if (path := Path(f"/proc/{pid}/net/{table}")).exists()
        for line in path.read_text().splitlines()[1:]
    ]
    return {it[1].split(":")[0] for it in lines if it[3] == "0A" and f"socket:[{it[9]}]" in sockets}


def test_ucc_is_loaded_only_in_a_cluster_and_keeps_to_itself(hosts, shared_program):
    def look_at(task):
        task.process.send_signal(signal.SIGSTOP)
        folder = Path(f"/proc/{task.process.pid}")
        caught = int(re.search(r"SigCgt:\s*(\w+)", (folder / "status").read_text())[1], 16)
        ordinary = caught % 2**31  # The C library has signals of its own above those.
        return "libucc" in (folder / "maps").read_text(), ordinary, listening_addresses(folder.name)

    alone = hosts.start("alone", shared_program.path, *TRAIN, *ENDLESS, env={}).says("Step 20")
    has_ucc, handled, addresses = look_at(alone)
    assert (has_ucc, addresses) == (False, set())
    tasks = hosts.job(shared_program, 2, *TRAIN, *ENDLESS)
    tasks[0].says("Step 20")
    assert [look_at(task) for task in tasks] == [(True, handled, {"0100007F"})] * 2

    # UCX would take SIGHUP for itself.
    tasks[1].process.send_signal(signal.SIGHUP)
    for task in tasks:
        task.process.send_signal(signal.SIGCONT)
    assert "worker 1 (127.0.0.1:1) was told to stop" in tasks[0].ends(1).stderr


@pytest.mark.skipif(not allows_namespaces(), reason="this machine allows no network namespaces")
def test_a_cut_link_ends_both_sides(hosts, shared_program):
    path = {"PATH": os.environ["PATH"]}
    idle = ["sh", "-c", "echo ready >&2; exec sleep 600"]
    near = hosts.start("near", "unshare", "-rn", *idle, env=path).says("ready")

    def inside(holder):
        return [
            "nsenter",
            "--preserve-credentials",
            "--user",
            "--net",
            "-t",
            str(holder.process.pid),
        ]

    def ip(holder, words):
        return subprocess.check_output([*inside(holder), "ip", *words.split()], text=True)

    far = hosts.start("far", *inside(near), "unshare", "-n", *idle, env=path).says("ready")
    ip(near, f"link add name wire type veth peer name wire netns {far.process.pid}")
    for number, holder in enumerate([near, far], 1):
        ip(holder, f"address add 192.0.2.{number}/24 dev wire")
        ip(holder, "link set wire up")
        ip(holder, "link set lo up")
    until(lambda: all("state UP" in ip(holder, "link show wire") for holder in (near, far)))

    cluster = {"worker": ["192.0.2.1:2222", "192.0.2.2:2222"]}
    # UCX looks for its devices in /sys, which shows those of the namespace that mounted it.
    command = ["unshare", "-m", "sh", "-c", 'mount -t sysfs sysfs /sys && exec "$@"', "sh"]
    command += [shared_program.path, *TRAIN, *ENDLESS, *SAVING, *SHORT]
    chief, worker = [
        hosts.start(
            f"task{n}", *inside(it), *command, env=path | tf_config(cluster, n) | {"UCX_TLS": "tcp"}
        )
        for n, it in enumerate([near, far])
    ]
    chief.says("Step 40")
    ip(far, "link set wire down")
    assert "worker 1 (192.0.2.2:2222) gives no sign of life" in chief.ends(1).stderr
    assert "worker 0 (192.0.2.1:2222) gives no sign of life" in worker.ends(1).stderr
    assert_checkpoint_is_whole(hosts, shared_program, chief)
