"""The tables and the plot of docs/reference/benchmarks.md."""

import os
import platform
import re
from pathlib import Path

import psutil
from matplotlib.figure import Figure as Plot

from tests.benchmarks.speed.figures import Figure
from tests.benchmarks.speed.peers import PLOTTED, Run

DOCS = Path(__file__).parents[3] / "docs"
CHECKED = {"marker": "s", "markersize": 9, "fillstyle": "none", "linestyle": "--"}
BUSY = 25  # per cent of all cores, taken by other programs


def machine(others_share):
    about = Path("/proc/cpuinfo")
    named = about.exists() and re.search(r"model name\s*: (.*)", about.read_text())
    return (
        f"Measured on {os.cpu_count()} cores of {named[1] if named else platform.machine()} with"
        f" {psutil.virtual_memory().total / 2**30:.0f} GB, {platform.system()}, Python {platform.python_version()}."
        + f" Other programs kept it {others_share:.0f} % busy, so wall times are too long."
        * (others_share > BUSY)
    )


def _number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _table(headings, rows):
    """Headings that start with a space are those of numbers."""
    rule = ["--:" if heading.startswith(" ") else "---" for heading in headings]
    return "\n".join(f"| {' | '.join(cell.strip() for cell in row)} |" for row in (headings, rule, *rows))


def figures_table(sections):
    figures = [(name, Figure(*row)) for name, rows in sections.items() for row in rows]
    figures.sort(key=lambda each: -each[1].value / each[1].limit if each[1].limit else 0)
    rows = []
    for section, (label, value, limit, unit) in figures:
        share = f"{value / limit:.0%}" if limit else ""
        gap = f"**{share}**" if limit and value > limit else share
        rows.append((section, label, f"{_number(value)} {unit}", _number(limit) if limit else "", gap))
    return _table(("Through", "What", " Measured", " Limit", " Share of limit"), rows)


def peers_table(runs):
    runs = sorted((Run(*row) for row in runs), key=lambda run: run[:2])
    own = {run[:2]: run.seconds for run in runs if run.matcher == "webrec"}
    rows = [
        (
            *(run.scenes, f"{run.parts:,}", run.matcher, _number(1000 * run.seconds)),
            *(f"{run.seconds / own[run[:2]]:.1f}", str(run.pieces)),
            *(f"{share:.2f}" for share in (run.recall, run.precision, run.error)),
        )
        for run in runs
    ]
    numbers = (" Time, ms", " Times webrec's", " Pieces", " Recall", " Precision", " Error, px")
    return _table(("Scenes", " Catalogue", "Matcher", *numbers), rows)


def plot(runs):
    axes = Plot(figsize=(7, 4.2), layout="constrained").subplots()
    runs = [run for run in (Run(*row) for row in runs) if run.scenes == PLOTTED]
    for matcher in dict.fromkeys(run.matcher for run in runs):
        some = [run for run in runs if run.matcher == matcher]
        sizes, times = [run.parts for run in some], [1000 * run.seconds for run in some]
        axes.loglog(sizes, times, **(CHECKED if "+" in matcher else {"marker": "o"}), label=matcher)
    axes.set(xlabel="Parts in the catalogue", ylabel="Milliseconds for a backlit heap, on one core", ylim=(5, None))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:,.0f}")
    axes.grid(alpha=0.3)
    axes.legend()
    axes.figure.savefig(DOCS / "images" / "catalogue-size.svg", metadata={"Date": None})


def write(blocks):
    """Replace what stands between `<!-- NAME -->` and `<!-- end -->`."""
    page = DOCS / "reference/benchmarks.md"
    marked = re.compile(r"<!-- (\w+) -->\n.*?<!-- end -->", re.DOTALL)
    page.write_text(marked.sub(lambda at: f"<!-- {at[1]} -->\n\n{blocks[at[1]]}\n\n<!-- end -->", page.read_text()))
