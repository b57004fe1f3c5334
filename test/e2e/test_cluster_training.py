"""Whatever a program does alone, it does in a cluster, with the same numbers."""

import json
import signal

import numpy as np
import pytest
import resumable
from clusters import ENDLESS, TRAIN, assert_same_logs, free_port, tf_config, until, workers
from model_json import layer, sequential
from weight_files import assert_same_weights, weights_in

SAVE = ["--save-weights", "w.weights.h5"]


def assert_trains_as_alone(hosts, program, count, *flags, **options):
    tasks = hosts.run(program, count, *flags, *SAVE, **options)
    alone = hosts.alone(program, *flags, *SAVE)
    assert_same_logs(tasks[0].logs, alone.logs)
    assert_same_weights(tasks[0].folder / SAVE[1], alone.folder / SAVE[1])
    return tasks


def test_a_master_two_workers_and_a_ps_reach_the_weights_of_one_process(
    mlc, hosts, write_model, tmp_path
):
    model = write_model(
        sequential(
            layer("InputLayer", "features", batch_shape=[None, 10]),
            layer("Dense", "dense", units=10),
        )
    )
    flags = ["--optimizer", "adam", "--loss", "binary_crossentropy", "--batch-size", 10]
    cluster = {"worker": ["localhost:27184", "localhost:27185"], "ps": ["localhost:27183"]}
    cluster["master"] = [f"localhost:{free_port()}"]

    def config(kind, index):
        job = {"args": [""], "job_name": "trainer.task"}
        task = {"index": index, "type": kind}
        whole = {"environment": "cloud", "cluster": cluster, "job": job, "task": task}
        return {"TF_CONFIG": json.dumps(whole), "XDG_CACHE_HOME": str(tmp_path / "cache")}

    mlc("compile", model, *flags, "-o", "plain")
    mlc("compile", model, *flags, "-o", "configured", env=config("master", 0))
    assert (tmp_path / "plain").read_bytes() == (tmp_path / "configured").read_bytes()

    random = np.random.default_rng(0)
    np.savez(tmp_path / "rows.npz", x=random.random((250, 10)), y=random.integers(0, 2, (250, 10)))
    run = [*TRAIN[1:], "--steps", 100, "--validation-split", 0.2, *SAVE]
    ps, *others, master = [
        hosts.start(f"{kind}{n}", mlc.path, "train", model, *flags, *run, env=config(kind, n))
        for kind, n in [("ps", 0), ("worker", 1), ("worker", 0), ("master", 0)]
    ]
    assert "all-reduce needs no parameter server" in ps.ends().stderr
    assert [task.ends().stdout for task in others] == ["", ""]
    alone = hosts.start("alone", tmp_path / "plain", "train", *run, env={}).ends()
    assert_same_logs(master.ends().logs, alone.logs)
    assert_same_weights(master.folder / SAVE[1], alone.folder / SAVE[1])


@pytest.mark.parametrize(("count", "transport"), [(2, "all"), (3, "tcp"), (5, "all")])
def test_uneven_tasks_train_as_one_process_and_repeat(hosts, shared_program, count, transport):
    flags = [*TRAIN, "--epochs", 2, "--validate-every-steps", 7, "--class-weight", "1=3"]
    flags += ["--scale", 0.5]
    options = {"each": {0: ["--threads", 4], 1: ["--threads", 1]}, "env": {"UCX_TLS": transport}}
    chief, *others = assert_trains_as_alone(hosts, shared_program, count, *flags, **options)
    assert "because another task has no more" in chief.stderr
    assert [task.stdout + task.stderr for task in others] == [""] * (count - 1)

    first = (chief.folder / SAVE[1]).read_bytes()
    hosts.run(shared_program, count, *flags, *SAVE, **options)
    assert (chief.folder / SAVE[1]).read_bytes() == first


def test_large_batches_and_gradients(hosts, compiled, tmp_path):
    """These are staged in the background, combined by teams, and sent beside the work."""
    model = sequential(
        layer("InputLayer", "features", batch_shape=[None, 4096]),
        *[layer("Dense", f"dense{n}", units=n, activation="tanh") for n in (80, 300, 1)],
    )
    flags = ["--loss", "mse", "--optimizer", "sgd", "--batch-size", "64", "--bucket-size", "0"]
    random = np.random.default_rng(0)
    np.savez(tmp_path / "rows.npz", x=random.normal(size=(400, 4096)), y=random.random(400))
    run = [*TRAIN, "--epochs", 2, "--validation-split", 0.25, "--threads", 4]
    assert_trains_as_alone(hosts, compiled(model, *flags, "--replicas", "4"), 2, *run)


def test_each_shuffled_row_is_read_once_an_epoch(hosts, compiled, tmp_path):
    """A step adds 1 / (its rows) to the weight of each of them."""
    model = sequential(
        layer("InputLayer", "ids", batch_shape=[None, 1], dtype="int32"),
        layer("Embedding", "table", input_dim=103, output_dim=1, embeddings_initializer="zeros"),
    )
    flags = ["--loss", "mae", "--optimizer", "SGD(learning_rate=1)", "--batch-size", "16"]
    program = compiled(model, *flags, "--replicas", "3")
    np.savez(tmp_path / "rows.npz", x=np.arange(103), y=np.full(103, 100.0))
    chief = assert_trains_as_alone(hosts, program, 2, *TRAIN)[0]
    [table] = weights_in(chief.folder / SAVE[1]).values()
    np.testing.assert_allclose(np.sort(table.ravel()), [1 / 16] * 96 + [1 / 7] * 7, rtol=1e-6)
    assert list(np.argsort(table.ravel(), stable=True)) != list(range(103))


def test_only_the_chief_writes_and_it_hands_its_state_on(hosts, shared_program):
    flags = [*TRAIN, "--model-dir", "run", "--callback", "CSVLogger('log.csv')", *SAVE]
    flags += ["--profile", "trace.json"]
    for count, steps in [(3, 13), (2, 30)]:
        chief, *others = hosts.run(shared_program, count, *flags, "--steps", steps)
        assert [list(task.folder.iterdir()) for task in others] == [[]] * (count - 1)
    assert "resuming from run/checkpoint-13.mlc" in chief.stderr
    assert list((chief.folder / "run").rglob("events.out.tfevents.*"))
    alone = hosts.alone(shared_program, *flags, "--steps", 30)
    assert_same_weights(chief.folder / SAVE[1], alone.folder / SAVE[1])

    def kernels(task):
        events = json.loads((task.folder / "trace.json").read_text())["traceEvents"]
        return {(it["tid"], it["name"]) for it in events if it.get("cat") == "kernel"}

    assert kernels(chief) == kernels(alone)


@pytest.mark.parametrize("flag", ["--weights", "--warm-start"])
def test_only_the_chief_needs_the_weights(hosts, shared_program, flag):
    start = hosts.alone(shared_program, *TRAIN, "--scale", 2, "--save-weights", "start.weights.h5")
    for folder in (start.folder, hosts.folder / "task0"):
        folder.mkdir(exist_ok=True)
        (folder / "own.weights.h5").symlink_to(start.folder / "start.weights.h5")
    assert_trains_as_alone(hosts, shared_program, 2, *TRAIN, flag, "own.weights.h5")


def test_callbacks_and_hooks_decide_once_for_all(hosts, shared_program, root):
    flags = [*TRAIN, "--epochs", 50, "--hook", root / "build/test/unit/cluster/meddler.so"]
    flags += ["--callback", "ReduceLROnPlateau(patience=1, min_delta=9)"]
    flags += ["--callback", "EarlyStopping(patience=3, min_delta=9, restore_best_weights=True)"]
    chief, worker = assert_trains_as_alone(hosts, shared_program, 2, *flags)
    assert len(chief.logs) == 4
    assert (chief.stderr.count("meddled"), worker.stderr) == (4, "")


def test_evaluation_and_prediction_cover_each_row_once(hosts, shared_program, tmp_path):
    weights = ["--weights", hosts.alone(shared_program, *TRAIN, *SAVE).folder / SAVE[1]]
    np.savez(tmp_path / "few.npz", x=resumable.rows()["x_train"][:19], y=np.arange(19) % 3)
    evaluate = ["evaluate", "--data", "../few.npz", "--json", *weights]
    chief = hosts.run(shared_program, 3, *evaluate)[0]
    assert_same_logs(chief.logs, hosts.alone(shared_program, *evaluate).logs)

    predict = ["predict", "--data", "../few.npz", "--output", "y.npy", *weights]
    chief, *others = hosts.run(shared_program, 3, *predict)
    expected = np.load(hosts.alone(shared_program, *predict).folder / "y.npy")
    np.testing.assert_allclose(np.load(chief.folder / "y.npy"), expected, rtol=1e-6)
    assert [list(task.folder.iterdir()) for task in others] == [[], []]


def test_what_is_learned_of_a_table_reaches_every_task(hosts, compiled, tmp_path):
    model = sequential(
        layer("InputLayer", "features", batch_shape=[None, 4]),
        layer("Normalization", "normalization"),
        layer("Dense", "kind", units=2, activation="softmax"),
    )
    program = compiled(model, "--batch-size", "4", "--replicas", "2")
    lines = [f"{n * 7 % 11},{'abc'[n % 3]},{['no', 'yes'][n % 2]}\n" for n in range(23)]
    (tmp_path / "all.csv").write_text("".join(["size,colour,answer\n", *lines]))
    flags = ["--data", "../all.csv", "--label", "answer", "--one-hot", "colour", "--standardize"]
    chief = assert_trains_as_alone(hosts, program, 2, "train", "--json", *flags)[0]
    assert "adapting the mean and variance" in chief.stderr

    # These rows have one colour only, and statistics of their own.
    (tmp_path / "new.csv").write_text("".join(["size,colour,answer\n", *lines[::3]]))
    evaluate = ["evaluate", "--data", "../new.csv", "--json", "--weights", SAVE[1]]
    assert_same_logs(hosts.run(program, 2, *evaluate)[0].logs, hosts.alone(program, *evaluate).logs)


def test_stateful_rows_survive_a_change_of_tasks(hosts, compiled, tmp_path):
    model = sequential(
        layer("InputLayer", "series", batch_shape=[5, 3, 2]),
        layer("SimpleRNN", "memory", units=3, stateful=True),
    )
    program = compiled(model, "--loss", "mse", "--batch-size", "5", "--replicas", "3")
    random = np.random.default_rng(0)
    np.savez(tmp_path / "rows.npz", x=random.random((20, 3, 2)), y=random.random((20, 3)))
    flags = [*TRAIN, "--no-shuffle", "--model-dir", "run", *SAVE]
    hosts.run(program, 3, *flags, "--steps", 3)
    chief = hosts.run(program, 2, *flags, "--steps", 8)[0]
    alone = hosts.alone(program, *flags, "--steps", 8)
    assert_same_logs(chief.logs, alone.logs)
    assert_same_weights(chief.folder / SAVE[1], alone.folder / SAVE[1], 1e-6)


@pytest.mark.parametrize("rank", [0, 2])
def test_a_signal_to_any_task_saves_and_stops_all(hosts, shared_program, rank):
    folder = {0: ["--model-dir", "run"]}
    tasks = hosts.job(shared_program, 3, *TRAIN, *ENDLESS, each=folder)
    tasks[0].says("Step 20")
    tasks[rank].process.send_signal(signal.SIGTERM)
    stops = {task.ends(75).stderr.splitlines()[-1] for task in tasks}
    [step] = resumable.checkpoints(tasks[0].folder / "run")
    assert stops == {f"interrupted after step {step}; run the same command again to resume"}

    chief = hosts.run(shared_program, 2, *TRAIN, "--steps", step + 5, each=folder)[0]
    assert f"after {step} steps" in chief.stderr
    assert chief.logs[-1]["step"] == step + 5


@pytest.mark.parametrize("is_late", [False, True])
def test_an_evaluator_evaluates_each_checkpoint_and_ends_with_the_job(
    hosts, shared_program, is_late
):
    cluster = workers(2)
    command = [shared_program.path, *TRAIN, "--epochs", 3, "--model-dir", "../run"]
    command += ["--save-checkpoints-steps", 10]

    def start_evaluator():
        return hosts.start("evaluator", *command, env=tf_config(cluster, 0, "evaluator"))

    early = None if is_late else start_evaluator()
    chief, worker = [hosts.start(f"task{n}", *command, env=tf_config(cluster, n)) for n in (0, 1)]
    worker.ends()
    epochs = chief.ends().logs
    expected = [
        {"step": it["step"], "loss": it["val_loss"], "accuracy": it["val_accuracy"]}
        for it in epochs
    ]
    assert_same_logs((early or start_evaluator()).ends().logs, expected)


def test_an_evaluator_is_not_missed_and_hears_of_a_stop(hosts, shared_program):
    cluster = workers(1)
    command = [shared_program.path, *TRAIN, *ENDLESS, "--model-dir", "../run"]
    command += ["--save-checkpoints-secs", 0.2, "--keep-checkpoint-max", 0]
    chief = hosts.start("chief", *command, env=tf_config(cluster, 0)).says("Step 20")
    first, second = [
        hosts.start(name, *command, env=tf_config(cluster, 0, "evaluator")) for name in "ab"
    ]
    until(lambda: first.stdout and second.stdout)
    first.kill()
    chief.process.send_signal(signal.SIGTERM)
    chief.ends(75)
    steps = [it["step"] for it in second.ends(75).logs]
    assert steps == resumable.checkpoints(hosts.folder / "run")
