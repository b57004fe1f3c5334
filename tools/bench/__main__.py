"""Times a training step of mlc beside its peers, interleaved on the same cores or GPU."""

import argparse
import math
import re
import shlex
import sys
from pathlib import Path

from tools.bench import batch_scaling, checkpoints, cluster, report, scaling
from tools.bench.compare import compare
from tools.bench.contestants import (
    DEFAULT_PEERS,
    PEERS,
    Contestant,
    Mlc,
    MlcOnRecords,
    gpu_peers,
    write_models,
)
from tools.bench.trainer import ContestantError, exit_on_signals
from tools.bench.workloads import DEFAULT_WORKLOADS, PRECISIONS, WORKLOADS


def variant(text: str) -> Mlc:
    match = re.fullmatch(r"([\w-]+)=(.+)", text)
    if not match:
        raise argparse.ArgumentTypeError(f"expected NAME=FLAGS, not '{text}'")
    return Mlc(f"mlc-{match[1]}", shlex.split(match[2]))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        epilog="example: ./dev bench mlp --peers jax,pytorch --variant 'avx2=--cpu x86-64-v3'",
    )
    parser.add_argument(
        "workloads",
        nargs="*",
        metavar="WORKLOAD",
        default=DEFAULT_WORKLOADS,
        help=f"{', '.join(WORKLOADS)}, or all (default: those without a dash)",
    )
    parser.add_argument(
        "--peers",
        type=lambda text: [] if text == "none" else text.split(","),
        metavar="PEER,...",
        help=f"{', '.join(PEERS)}, or none (default: {','.join(DEFAULT_PEERS)}; a GPU has no "
        "TensorFlow peer)",
    )
    parser.add_argument("--target", choices=["cpu", "cuda"], default="cpu", help="default: cpu")
    parser.add_argument("--precision", choices=PRECISIONS, help="for a GPU, on all sides")
    parser.add_argument(
        "--python",
        metavar="PATH",
        help="for a GPU: the Python that has PyTorch and JAX with CUDA (default: python3)",
    )
    parser.add_argument("--rounds", type=int, default=3, help="turns for each (default: 3)")
    parser.add_argument("--seconds", type=float, default=1, help="of a turn, at least (default: 1)")
    parser.add_argument(
        "--variant",
        type=variant,
        action="append",
        default=[],
        metavar="NAME=FLAGS",
        help="also time mlc with these flags for mlc compile; may be repeated",
    )
    parser.add_argument(
        "--output",
        type=Path,
        default=Path("build/bench"),
        metavar="FOLDER",
        help="for the results, the plot, models, data and logs (default: %(default)s)",
    )
    parser.add_argument(
        "--checkpoints",
        action="store_true",
        help="time mlc's saves and restores instead, --rounds times each",
    )
    parser.add_argument(
        "--cluster",
        action="store_true",
        help="time two processes of one core against one instead, beside PyTorch's DDP",
    )
    parser.add_argument(
        "--records",
        action="store_true",
        help="also time mlc on TFRecord shards, and with ten times the rows",
    )
    parser.add_argument(
        "--compile-time",
        action="store_true",
        help="time mlc compile instead, on stacks of 100 to 1,000 layers",
    )
    parser.add_argument(
        "--batch-scaling",
        action="store_true",
        help="compare mlc's step and arena with those at ten times the batch instead",
    )
    arguments = parser.parse_args()

    for mode in ["checkpoints", "compile-time", "batch-scaling"]:
        if getattr(arguments, mode.replace("-", "_")) and arguments.peers:
            parser.error(f"--{mode} has no peers")
    if arguments.cluster and (
        arguments.target == "cuda" or {*(arguments.peers or [])} - {"pytorch"}
    ):
        parser.error("--cluster runs on the CPU, and its only peer is pytorch")
    if arguments.cluster and arguments.workloads is DEFAULT_WORKLOADS:
        arguments.workloads = ["resnet20"]
    if arguments.target == "cuda":
        arguments.precision = arguments.precision or "float32"
        peers = gpu_peers(arguments.python or "python3", arguments.precision)
    elif arguments.precision or arguments.python:
        parser.error("--precision and --python need --target cuda")
    else:
        peers = PEERS
    if arguments.peers is None:
        arguments.peers = [name for name in DEFAULT_PEERS if name in peers]
    if arguments.workloads == ["all"]:
        arguments.workloads = list(WORKLOADS)
    for kind, names, known in [
        ("workload", arguments.workloads, list(WORKLOADS)),
        ("peer", arguments.peers, list(peers)),
    ]:
        for name in names:
            if name not in known:
                parser.error(f"unknown {kind} '{name}'; choose from {', '.join(known)}")
    if arguments.rounds < 1 or not 0 <= arguments.seconds < math.inf:
        parser.error("--rounds must be at least 1, and --seconds at least 0")
    if len({each.name for each in arguments.variant}) < len(arguments.variant):
        parser.error("each --variant needs a name of its own")
    arguments.peers = [peers[name] for name in dict.fromkeys(arguments.peers)]
    arguments.multiplier = peers["pytorch" if arguments.target == "cuda" else "jax"]
    return arguments


def main() -> int:
    arguments = parse_arguments()
    exit_on_signals()

    workloads = [WORKLOADS[name] for name in dict.fromkeys(arguments.workloads)]
    where, flags = report.machine(), []
    if arguments.target == "cuda":
        workloads = [workload.on_gpu() for workload in workloads]
        where = report.gpu_machine(arguments.precision)
        flags = ["--target", "cuda", "--precision", arguments.precision]
    programs = [Mlc(it.name, [*flags, *it.compile_flags]) for it in [Mlc(), *arguments.variant]]
    contestants: list[Contestant] = [*programs, *arguments.peers]
    if arguments.records:
        contestants += [MlcOnRecords(f"mlc-records-{n}x", flags, n) for n in (1, 10)]
    try:
        if arguments.compile_time:
            scaling.report(programs, arguments.output / "compile-time")
            return 0
        write_models([workload.name for workload in workloads], arguments.output)
        if arguments.checkpoints:
            checkpoints.report(workloads, programs, arguments.output, arguments.rounds)
            return 0
        if arguments.batch_scaling:
            turns = arguments.rounds, arguments.seconds
            batch_scaling.report(workloads, programs, arguments.output, *turns)
            return 0
        if arguments.cluster:
            turns = arguments.rounds, arguments.seconds
            cluster.report(workloads, programs, bool(arguments.peers), arguments.output, *turns)
            return 0
    except ContestantError as error:
        sys.exit(str(error))

    results = compare(workloads, contestants, programs[0], where, arguments)
    print((arguments.output / "results.md").read_text(), end="")
    ours = [result for rivals in results.values() for result in rivals if not result.is_peer]
    return 0 if all(result.learned for result in ours) else 1


if __name__ == "__main__":
    sys.exit(main())
