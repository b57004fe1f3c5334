"""`mlc summary --html`: the file, and the plan in it. test_page_browser.py opens it."""

import itertools
import json
import re

import h5py
import pytest
from page_models import MLP, RECURRENT, RESIDUAL, chain, read_plan, towers

CUDA = ["--target", "cuda"]


@pytest.fixture
def plan_of(mlc, write_model, tmp_path):
    def make(model, *flags):
        mlc("summary", write_model(model), "--html", "plan.html", *flags)
        return read_plan(tmp_path / "plan.html")

    return make


def work_of(plan, command):
    """The kinds of op, by layer and phase."""
    return {
        (plan["layers"][work["origin"]["layer"]]["label"], work["origin"]["phase"]): work["ops"]
        for work in command["work"]
    }


def commands_of(plan, kind):
    return [command for command in plan["commands"] if command["kind"] == kind]


def end_of(tensor):
    return tensor["offset"] + tensor["bytes"]


@pytest.mark.parametrize(
    "flags", [[], ["--replicas", 4, "--bucket-size", 0], [*CUDA, "--replicas", 4]], ids=str
)
@pytest.mark.parametrize("model", [RESIDUAL, RECURRENT, towers()], ids=["conv", "rnn", "towers"])
def test_buffers_are_those_of_the_program(mlc, write_model, plan_of, model, flags):
    plan = plan_of(model, *flags)
    buffers = plan["buffers"]
    for time in range(len(plan["commands"])):
        held = [
            b["tensor"] for b in buffers if b["first"] <= time <= b["last"] - b["isOverwritten"]
        ]
        held.sort(key=lambda tensor: tensor["offset"])
        assert all(end_of(low) <= high["offset"] for low, high in itertools.pairwise(held))
    assert max(end_of(buffer["tensor"]) for buffer in buffers) <= plan["arenaBytes"]
    assert max(end_of(each["tensor"]) for each in plan["variables"]) <= plan["stateBytes"]

    # The IR has the same commands, and each place that one names lies in a buffer that lives then.
    ir = mlc("compile", write_model(model), "--emit", "mlir", "-o", "-", *flags).stdout
    step = re.search(r"func @train_step\(.*?\n  }\n", ir, re.DOTALL)[0]
    offsets = {}
    time = -1
    for line in step.splitlines():
        if place := re.search(r"(%\d+) = exec.buffer +(\w+).* at (\d+)", line):
            offsets[place[1]] = int(place[3]) if place[2] == "arena" else None
        elif op := re.search(r"exec\.(launch|library|copy|loop|start|wait)\b(.*)", line):
            time += 1
            command = plan["commands"][time]
            assert command["kind"] == op[1].replace("launch", "kernel")
            touched = [
                buffers[b] for b in command["reads"]["buffers"] + command["writes"]["buffers"]
            ]
            assert all(buffer["first"] <= time <= buffer["last"] for buffer in touched)
            for offset in map(offsets.get, re.findall(r"%\d+", op[2]) if op[1] != "wait" else []):
                assert offset is None or any(
                    b["tensor"]["offset"] <= offset < end_of(b["tensor"]) for b in touched
                ), line
    assert time + 1 == len(plan["commands"])


@pytest.mark.parametrize("flags", [[], CUDA], ids=str)
def test_a_launch_names_every_layer_in_it_though_kernels_are_shared(plan_of, flags):
    plan = plan_of(RESIDUAL, *flags)
    launches = [work_of(plan, command) for command in plan["commands"]]
    fused = {("norm2", "forward"), ("skip", "forward"), ("relu2", "forward")}
    assert any(fused <= work.keys() and "relu" in work["relu2", "forward"] for work in launches)
    for name in ["conv1", "norm1", "conv2", "norm2", "head"]:
        for phase in ["forward", "backward", "update"]:
            assert any((name, phase) in work for work in launches), (name, phase)
    assert {("conv1", "forward"): ["conv", "bias"]} in launches or flags == CUDA
    assert any(("input", "forward") in work for work in launches)
    assert not any(layer == "flat" for work in launches for layer, _ in work)


def test_a_library_call_names_its_epilogue(plan_of):
    plan = plan_of(MLP)
    first = work_of(plan, commands_of(plan, "library")[0])
    assert first == {("first", "forward"): ["matmul", "bias", "relu"]}


@pytest.mark.parametrize("flags", [[], CUDA], ids=str)
def test_recomputed_work_keeps_its_layer(plan_of, flags):
    model, flags = chain(24, units=64), [*flags, "--batch-size", 512]
    free = plan_of(model, *flags)
    plan = plan_of(
        model, *flags, "--memory-limit", free["stateBytes"] + free["arenaBytes"] * 2 // 3
    )
    repeated = [work_of(plan, each) for each in plan["commands"] if each["isRecomputed"]]
    layers = {layer for work in repeated for (layer, _), ops in work.items() if "tanh" in ops}
    assert len(layers) > 2
    assert all(re.fullmatch(r"d\d+", layer) for layer in layers)


def test_a_loop_holds_its_stacks_and_what_it_reads_throughout(plan_of):
    plan = plan_of(RECURRENT)
    forward, backward = commands_of(plan, "loop")
    assert work_of(plan, forward).keys() == {("rnn", "forward")}
    assert work_of(plan, backward).keys() == {("rnn", "backward")}
    first, last = plan["commands"].index(forward), forward["partner"]
    body = plan["commands"][first + 1 : last + 1]
    assert {command["times"] for command in body} == {7} == {forward["count"]}
    written = [plan["buffers"][b] for command in body for b in command["writes"]["buffers"]]
    stacks = [buffer for buffer in written if buffer["tensor"]["shape"] == [7, 32, 12]]
    assert stacks
    assert all(stack["first"] == first and stack["last"] > last for stack in stacks)
    read = [plan["buffers"][b] for command in body for b in command["reads"]["buffers"]]
    assert all(buffer["last"] >= last for buffer in read if buffer["first"] < first)


def test_the_graph_has_each_call_and_tells_namesakes_apart(plan_of):
    plan = plan_of(towers())
    labels = [layer["label"] for layer in plan["layers"]]
    names = [labels[call["layer"]] for call in plan["calls"]]
    graph = [
        (name, [names[source] for source in call["inputs"]], *call["shapes"], call["isOutput"])
        for name, call in zip(names, plan["calls"], strict=True)
    ]
    assert sorted(graph) == [
        ("join", ["shared/dense", "shared/dense", "own/dense"], "(batch, 13)", False),
        ("kind", ["join"], "(batch, 3)", True),
        ("left", [], "(batch, 6)", False),
        ("model/loss", ["join"], "(batch, 1)", True),
        ("own/dense", ["right"], "(batch, 3)", False),
        ("right", [], "(batch, 6)", False),
        ("shared/dense", ["left"], "(batch, 5)", False),
        ("shared/dense", ["right"], "(batch, 5)", False),
    ]
    # A kernel and Adam's two slots for it.
    for label, shape in [("shared/dense", [6, 5]), ("own/dense", [6, 3]), ("model/loss", [13, 1])]:
        owners = [labels[v["layer"]] for v in plan["variables"] if v["tensor"]["shape"] == shape]
        assert owners == [label] * 3


def test_a_bucket_names_all_its_layers(plan_of):
    plan = plan_of(MLP, "--replicas", 4)
    bucket = max(commands_of(plan, "start"), key=lambda start: start["count"])
    assert {"first", "second", "head"} <= {layer for layer, _ in work_of(plan, bucket)}
    wait = plan["commands"][bucket["partner"]]
    assert wait["kind"] == "wait"
    assert wait["reads"] == bucket["reads"]


def test_the_page_grows_in_proportion(plan_of, tmp_path):
    sizes = []
    for length in [1, 101, 401]:
        plan_of(chain(length))
        sizes.append((tmp_path / "plan.html").stat().st_size)
    assert sizes[2] - sizes[0] < 4.3 * (sizes[1] - sizes[0])


def test_the_text_is_the_same_and_the_page_repeats(mlc, write_model, tmp_path):
    model = write_model(RESIDUAL)
    texts = [mlc("summary", model, *flag).stdout for flag in [[], ["--html=a"], ["--html=b"]]]
    assert len(set(texts)) == 1
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert read_plan(tmp_path / "a")["version"] == 1


def test_the_page_never_replaces_the_model(mlc, write_model, tmp_path):
    model = write_model(MLP)
    before = model.read_bytes()
    (tmp_path / "soft.html").symlink_to(model)
    (tmp_path / "hard.html").hardlink_to(model)
    for page in [model, f"./{model.name}", "soft.html", "hard.html"]:
        assert "would overwrite the model" in mlc("summary", model, "--html", page, status=2).stderr
    assert model.read_bytes() == before


def test_the_page_never_replaces_a_part_of_a_folder(mlc, tmp_path):
    (tmp_path / "m").mkdir()
    (tmp_path / "m/config.json").write_text(json.dumps(MLP))
    (tmp_path / "m/metadata.json").write_text('{"keras_version": "3.15.1"}')
    h5py.File(tmp_path / "m/model.weights.h5", "w").close()
    for part in ["m/config.json", "m/model.weights.h5"]:
        assert "would overwrite the model" in mlc("summary", "m", "--html", part, status=2).stderr
    for _ in range(2):
        mlc("summary", "m", "--html", "m/plan.html")


@pytest.mark.parametrize(
    ("page", "words"),
    [
        ("-", "--html needs the name of a file"),
        ("", "empty file name"),
        (".", "names a folder"),
        ("missing/plan.html", "does not exist"),
    ],
)
def test_a_bad_name_is_refused_before_the_summary(mlc, write_model, page, words):
    process = mlc("summary", write_model(MLP), "--html", page, status=2)
    assert words in process.stderr
    assert process.stdout == ""


def test_a_failure_leaves_the_earlier_page(mlc, write_model, tmp_path):
    model, page = write_model(MLP), tmp_path / "plan.html"
    page.write_text("earlier")
    full = mlc("summary", model, "--html", page, status=1, max_file_bytes=10_000)
    assert "cannot write" in full.stderr
    mlc("summary", model, "--html", page, "--memory-limit", 1, status=2)
    assert page.read_text() == "earlier"
    assert set(tmp_path.iterdir()) == {model, page}
