"""The options that narrow a search, and the table of named points."""

from typing import TYPE_CHECKING, Any

import click

from recognition import InputError
from webrec.cli.measuring import Command
from webrec.cli.terminal import Terminal

if TYPE_CHECKING:
    from recognition import Result, Scope


def scope_options(command: Command) -> Command:
    region = click.option(
        "--region", type=float, nargs=4, metavar="LEFT TOP RIGHT BOTTOM", help="Only parts whose centres lie here."
    )
    angles = click.option(
        "--angles", type=float, nargs=2, metavar="FROM TO", help="Only parts turned so, in degrees clockwise."
    )
    return region(angles(click.option("--max-finds", type=int, metavar="N", help="At most so many parts.")(command)))


def scope_from(options: dict[str, Any]) -> "Scope":
    from recognition import Scope

    try:
        return Scope(options["region"], options["angles"], options["max_finds"])
    except InputError as error:
        raise click.UsageError(str(error)) from error


def print_points(terminal: Terminal, result: "Result") -> None:
    rows = []
    for found in result.detections:
        for name, place in found.points.items():
            mm = found.millimetres.points[name] if found.millimetres else ()
            rows.append((found.part, *(f"{each:.1f}" for each in place), *(f"{each:.2f}" for each in mm), name))
    if rows:
        heads = ("Part", "x", "y", *("x mm", "y mm") * bool(result.scale), "Point")
        terminal.table("Named points", heads, rows)
