"""--memory-limit fits the plan, and changes no bit of the results."""

import re

import numpy as np
import pytest
from model_json import functional, input_layer, layer, sequential

LOSS = ["--loss", "mse", "--batch-size", 16]


def residual_blocks():
    """With batch statistics, which replicas exchange in mid-step, and with dropout."""
    layers, x = [input_layer(6, 6, 4)], "input"
    for n in range(5):
        layers += [
            layer("Conv2D", f"conv{n}", x, filters=4, kernel_size=3, padding="same"),
            layer("BatchNormalization", f"norm{n}", f"conv{n}"),
            layer("Activation", f"tanh{n}", f"norm{n}", activation="tanh"),
            layer("Dropout", f"drop{n}", f"tanh{n}", rate=0.3),
            layer("Add", f"sum{n}", x, f"drop{n}"),
        ]
        x = f"sum{n}"
    layers += [layer("Flatten", "flat", x), layer("Dense", "head", "flat", units=2)]
    return functional(*layers), (6, 6, 4)


def recurrent_stack():
    kinds = ["SimpleRNN", "LSTM", "SimpleRNN", "GRU", "SimpleRNN", "SimpleRNN"]
    layers = [
        layer(kind, f"loop{n}", units=6, return_sequences=True, recurrent_dropout=0.2 * (n == 2))
        for n, kind in enumerate(kinds)
    ]
    head = [layer("Flatten", "flat"), layer("Dense", "head", units=2)]
    return sequential(input_layer(9, 6), *layers, *head), (9, 6)


def dense_stack(depth):
    layers = [layer("Dense", f"dense{n}", units=8, activation="tanh") for n in range(depth)]
    return sequential(input_layer(8), *layers)


@pytest.fixture
def planned(mlc):
    """The bytes of a model's state and of its arena, and its collectives."""

    def plan(model, *flags):
        text = mlc("compile", model, "--emit", "mlir", "-o", "-", *flags).stdout
        sizes = [int(re.search(rf"exec.{it}_bytes = (\d+)", text)[1]) for it in ("state", "arena")]
        return *sizes, text.count("exec.start")

    return plan


@pytest.fixture
def least_limit(mlc):
    def find(model, *flags):
        error = mlc("summary", model, *flags, "--memory-limit", 1, status=2).stderr
        number, unit = re.search(r"the least that would do is (\d+)(\w+)", error).groups()
        return int(number) * {"B": 1, "KiB": 1 << 10}[unit]

    return find


@pytest.mark.parametrize(
    ("case", "target", "replicas"),
    [
        (residual_blocks, "cpu", 1),
        (residual_blocks, "cpu", 3),
        (residual_blocks, "cuda", 2),
        (recurrent_stack, "cpu", 2),
        (recurrent_stack, "cuda", 1),
    ],
)
def test_the_results_are_the_same(
    request, write_model, compile_model, planned, least_limit, tmp_path, case, target, replicas
):
    if target == "cuda":
        request.getfixturevalue("gpu_sim")
    description, shape = case()
    model, flags = write_model(description), [*LOSS, "--target", target, "--replicas", replicas]
    state, arena, collectives = planned(model, *flags)
    least = least_limit(model, *flags)
    assert least < state + 0.8 * arena

    random = np.random.default_rng(0)
    data = {"x": random.normal(size=(21, *shape)), "y": random.normal(size=(21, 2))}

    def outcome(*limit):
        [logs] = compile_model(model, *flags, *limit).train(data, "--save-weights", "w.weights.h5")
        return logs["loss"], (tmp_path / "w.weights.h5").read_bytes()

    expected = outcome()
    for limit in [least, (least + state + arena) // 2]:
        _, smaller, exchanges = planned(model, *flags, "--memory-limit", limit)
        assert state + smaller <= limit and exchanges == collectives
        assert outcome("--memory-limit", limit) == expected


def test_a_plan_that_fits_is_left_alone(mlc, write_model, planned):
    model = write_model(residual_blocks()[0])
    state, arena, _ = planned(model, *LOSS)
    command = ["compile", model, "--emit", "mlir", "-o", "-", *LOSS]
    unlimited = mlc(*command).stdout
    assert mlc(*command, "--memory-limit", state + arena).stdout == unlimited
    assert "exec.recomputed" in mlc(*command, "--memory-limit", state + arena - 1).stdout


def test_a_deep_stack_needs_a_small_share_and_one_more_forward_pass(mlc, write_model, planned):
    model, flags = write_model(dense_stack(400)), ["--loss", "mse", "--batch-size", 2048]
    state, arena, _ = planned(model, *flags)
    summary = mlc("summary", model, *flags, "--memory-limit", state + arena // 6).stdout
    launches, repeats = (
        int(re.search(rf"{words} ([\d,]+) launches", summary)[1].replace(",", ""))
        for words in ("in", "met by repeating")
    )
    assert 0 < repeats < (launches - repeats) / 2


def test_the_least_limit_is_named_with_the_remedies(mlc, write_model, least_limit):
    model = write_model(residual_blocks()[0])
    too_little = least_limit(model, *LOSS) - 1024
    error = mlc("compile", model, *LOSS, "--memory-limit", too_little, status=2).stderr
    for words in ["does not fit", "--optimizer", "--freeze", "--batch-size", "--replicas"]:
        assert words in error
    assert not model.with_suffix("").exists()


def test_sizes_are_read_as_users_type_them(mlc, write_model):
    model = write_model(dense_stack(1))
    for text, size in {
        "512M": "512.0 MiB",
        "1.5GiB": "1.5 GiB",
        "2gb": "1.9 GiB",
        "64 Ki": "64.0 KiB",
        ".5t": "512.0 GiB",
        "1048576": "1.0 MiB",
        "1048576B": "1.0 MiB",
    }.items():
        summary = mlc("summary", model, f"--memory-limit={text}").stdout
        assert f"Memory limit:   {size}, met by repeating 0 launches" in summary
    for text in ["0", "-1G", "G", "1GG", "1e9", "nan", "1,5G", "80%", "2000T", "9" * 400]:
        error = mlc("summary", model, f"--memory-limit={text}", status=2).stderr
        assert "--memory-limit takes a size such as 512M" in error


def test_the_summary_counts_every_iteration_of_a_loop(mlc, write_model):
    def launches(steps):
        model = write_model(sequential(input_layer(steps, 3), layer("SimpleRNN", "loop", units=4)))
        return int(re.search(r"in (\d+) launches \(\d+ kernels, ", mlc("summary", model).stdout)[1])

    assert launches(30) >= launches(10) + 2 * 20
