"""Races the contestants on each workload, and writes the tables and the plot."""

import argparse
import sys
from pathlib import Path

from tools.bench import report
from tools.bench.contestants import Contestant, Mlc, measure_matmul_rate
from tools.bench.data import write_data
from tools.bench.plot import write_plot
from tools.bench.race import Result, race
from tools.bench.trainer import ContestantError
from tools.bench.workloads import Workload


def compare(
    workloads: list[Workload],
    contestants: list[Contestant],
    program: Mlc,
    where: str,
    arguments: argparse.Namespace,
) -> dict[str, list[Result]]:
    """Writes its files again after each workload, so that an interrupted run leaves them."""
    output: Path = arguments.output
    results: dict[str, list[Result]] = {}
    flops: dict[str, float] = {}
    rate = 0.0
    for workload in workloads:
        folder = output / workload.name
        write_data(workload, folder)
        results[workload.name] = rivals = race(
            workload, contestants, folder, arguments.rounds, arguments.seconds
        )
        try:
            # Other load only ever lowers it, so the best of the run is the machine's.
            rate = max(rate, measure_matmul_rate(arguments.multiplier, arguments.precision, output))
            if rivals[0].error is None:
                flops[workload.name] = program.plan(workload, folder).flops
        except (ContestantError, OSError) as error:
            print(error, file=sys.stderr)
        for name, count in flops.items():
            for result in results[name]:
                result.matmul_share = None if result.error else count / result.median / rate
        place = f"{where}, where a large matrix product reached {rate / 1e9:.0f} GFLOP/s"
        report.write(results, place if rate else where, output)
        write_plot(results, output / "speed.svg")
    return results
