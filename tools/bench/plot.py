"""The results as a chart. Only this module needs matplotlib."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from tools.bench.report import Results, contestants_in, speedup, title_of

# Text stays text, and equal results give equal files.
STYLE = {"svg.fonttype": "none", "svg.hashsalt": "mlc", "font.family": "sans-serif", "font.size": 9}
MARKERS = "osD^vP<>X"


def write_plot(results: Results, path: Path) -> None:
    """Each contestant's speed against the fastest peer's. Without a peer there is no chart."""
    points: dict[str, list[tuple[float, int]]] = {name: [] for name in contestants_in(results)}
    for row, rivals in enumerate(results.values()):
        for result in rivals:
            if result.learned and (ratio := speedup(result, rivals)):
                points[result.contestant].append((ratio, row))
    path.unlink(missing_ok=True)
    if not any(points.values()):
        return

    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(7, 1.2 + 0.3 * len(results)), layout="constrained")
        axes = figure.subplots()
        for number, (name, dots) in enumerate(it for it in points.items() if it[1]):
            style = {"marker": MARKERS[number % len(MARKERS)], "label": title_of(name)}
            fill = "full" if name == "mlc" else "none"
            axes.plot(*zip(*dots, strict=True), linestyle="", fillstyle=fill, **style)  # type: ignore[arg-type]
        for ratio, row in points.get("mlc", []):
            axes.annotate(f"{ratio:.1f}x", (ratio, row), (7, -3), textcoords="offset points")
        axes.axvline(1, color="gray", linewidth=0.8)
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_minor_locator(NullLocator())
        axes.xaxis.set_major_formatter("{x:g}x")
        axes.set_xlabel("Speed of a training step against the fastest peer")
        axes.margins(x=0.1)
        axes.set_yticks(range(len(results)), list(results))
        axes.set_ylim(len(results) - 0.5, -0.5)
        axes.grid(axis="y", color="0.92")
        axes.spines[["top", "right"]].set_visible(False)
        figure.legend(loc="outside upper center", ncols=5, frameon=False, handletextpad=0.1)
        figure.savefig(path, metadata={"Date": None})
