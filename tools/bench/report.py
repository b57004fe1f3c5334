"""The results as Markdown and as JSON."""

import dataclasses
import json
import os
import re
import statistics
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from tools.bench.race import Result

Results = Mapping[str, Sequence[Result]]

COLUMNS = {
    "Workload": "---",
    "Contestant": "---",
    "Step (ms)": "--:",
    "Quartiles (ms)": "--:",
    "Speed against the fastest peer": "--:",
    "Share of the matmul rate": "--:",
    "Compile (s)": "--:",
    "First step (s)": "--:",
    "Peak memory (MB)": "--:",
    "Loss": "---",
}
TITLES = {
    "jax": "JAX",
    "tensorflow": "TensorFlow",
    "tensorflow-xla": "TensorFlow, XLA",
    "pytorch": "PyTorch",
    "pytorch-compiled": "torch.compile",
}


def title_of(contestant: str) -> str:
    return TITLES.get(contestant, contestant)


def contestants_in(results: Results) -> list[str]:
    return list(dict.fromkeys(it.contestant for rivals in results.values() for it in rivals))


def machine() -> str:
    name = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return f"{len(os.sched_getaffinity(0))} cores of {name[1] if name else 'an unknown CPU'}"


def gpus() -> list[str]:
    """Each GPU's name, memory and driver, as NVIDIA's own tool lists them."""
    query = ["nvidia-smi", "--query-gpu=name,memory.total,driver_version", "--format=csv,noheader"]
    try:
        return subprocess.check_output(query, text=True, timeout=30).splitlines()
    except (OSError, subprocess.SubprocessError):
        return []


def gpu_machine(precision: str) -> str:
    return f"{next(iter(gpus()), 'an unknown GPU')}, with {machine()}, in {precision}"


def speedup(result: Result, rivals: Sequence[Result]) -> float | None:
    """How many times as fast as the fastest peer. A peer that did not learn sets no pace."""
    peers = [rival.median for rival in rivals if rival.is_peer and rival.learned]
    return min(peers) / result.median if peers and result.error is None else None


def mean_speedups(results: Results) -> dict[str, tuple[float, int]]:
    """For mlc and each variant, the geometric mean of its speedups, and their number."""
    ratios: dict[str, list[float]] = {}
    for rivals in results.values():
        for result in rivals:
            if not result.is_peer and result.learned and (ratio := speedup(result, rivals)):
                ratios.setdefault(result.contestant, []).append(ratio)
    return {name: (statistics.geometric_mean(it), len(it)) for name, it in ratios.items()}


def milliseconds(seconds: float) -> str:
    value = seconds * 1000
    return f"{value:.0f}" if value >= 99.95 else f"{value:#.3g}"


def optional(value: float | None, spec: str, unit: str = "") -> str:
    return "" if value is None else format(value, spec) + unit


def table(rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def cells(result: Result, rivals: Sequence[Result]) -> list[str]:
    if result.error is not None:
        return ["failed"] + [""] * 7
    steps = result.step_seconds
    low, _, high = statistics.quantiles(steps, method="inclusive") if len(steps) > 1 else steps * 3
    loss = f"{result.first_loss:.3g} to {result.last_loss:.3g}"
    return [
        milliseconds(result.median),
        f"{milliseconds(low)} to {milliseconds(high)}",
        optional(speedup(result, rivals), ".2f", "x"),
        optional(result.matmul_share, ".0%"),
        optional(result.compile_seconds, ".2f"),
        optional(result.first_step_seconds, ".2f"),
        f"{result.peak_bytes / 1e6:.0f}",
        loss if result.learned else f"{loss}: **did not fall**",
    ]


def as_markdown(results: Results, where: str) -> str:
    rows = [list(COLUMNS), list(COLUMNS.values())]
    notes = [f"Measured on {where}."]
    notes += [
        f"{name} has {mean:.2f} times the speed of the fastest peer, as the geometric mean of "
        f"{count} of {len(results)} workloads."
        for name, (mean, count) in mean_speedups(results).items()
    ]
    for workload, rivals in results.items():
        for result in rivals:
            rows.append([workload, result.contestant, *cells(result, rivals)])
            if result.error is not None:
                notes.append(f"- {result.contestant} on {workload}: {result.error}")
    return "\n".join([table(rows), "", *notes])


def brief_step(result: Result, rivals: Sequence[Result]) -> str:
    if not result.learned:
        return "failed"
    text = milliseconds(result.median)
    return f"**{text}**" if result.is_peer and speedup(result, rivals) == 1 else text


def brief_comparison(rivals: Sequence[Result]) -> list[str]:
    """Of the first contestant, which is mlc, with the best peer in each respect."""
    ours, peers = rivals[0], [it for it in rivals if it.is_peer and it.learned]
    if not ours.learned:
        return [""] * 6
    starts = [it.first_step_seconds for it in peers if it.first_step_seconds is not None]
    return [
        optional(speedup(ours, rivals), ".2f", "x"),
        optional(ours.matmul_share, ".0%"),
        optional(ours.first_step_seconds, ".1f"),
        optional(min(starts, default=None), ".1f"),
        optional(ours.peak_bytes / 1e6, ".0f"),
        optional(min((it.peak_bytes / 1e6 for it in peers), default=None), ".0f"),
    ]


def as_brief_markdown(results: Results) -> str:
    """One row for each workload."""
    columns = [f"{title_of(name)} (ms)" for name in contestants_in(results)]
    columns += ["mlc against the fastest", "Share of the matmul rate"]
    columns += ["First step (s)", "Quickest peer's", "Memory (MB)", "Leanest peer's"]
    rows = [["Workload", *columns], ["---", *["--:"] * len(columns)]]
    for workload, rivals in results.items():
        steps = [brief_step(result, rivals) for result in rivals]
        rows.append([f"`{workload}`", *steps, *brief_comparison(rivals)])
    return table(rows)


def as_json(results: Results, where: str) -> str:
    records = [
        {
            "workload": workload,
            **dataclasses.asdict(result),
            "median_step_seconds": result.median if result.error is None else None,
            "speedup": speedup(result, rivals),
        }
        for workload, rivals in results.items()
        for result in rivals
    ]
    means = {name: mean for name, (mean, _) in mean_speedups(results).items()}
    document = {"version": 1, "machine": where, "results": records, "mean_speedups": means}
    return json.dumps(document, indent=1) + "\n"


def write(results: Results, where: str, folder: Path) -> None:
    (folder / "results.json").write_text(as_json(results, where))
    tables = f"{as_markdown(results, where)}\n\n{as_brief_markdown(results)}\n"
    (folder / "results.md").write_text(tables)
