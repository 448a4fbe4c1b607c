"""`webrec markers` and `webrec calibrate`, and the options and output that measuring adds to `webrec recognize`."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from recognition import InputError
from webrec.cli.terminal import Terminal

if TYPE_CHECKING:
    from recognition import Detection, Measuring, Result

Command = TypeVar("Command", bound=Callable[..., Any])
NEW_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)
FAILED, NOT_CHECKED = 3, 4  # exit statuses

_distance_option = click.option(
    "--distance", type=float, metavar="MM", help="From the lens straight down to the table."
)
_bar_option = click.option(
    "--bar",
    type=float,
    default=100.0,
    metavar="MM",
    help="What the markers' 100 mm line measures, if the printer scaled it.",
)


def _by_part(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, float]:
    """The value for all parts goes under the empty name."""
    pairs = (text.rpartition("=") for text in texts)
    try:
        return {name: float(number) for name, _, number in pairs}
    except ValueError as error:
        raise click.BadParameter("give a number of millimetres, such as 0.5 or bracket=0.5") from error


def scale_options(command: Command) -> Command:
    options = [
        click.option("--px-per-mm", type=float, metavar="N", help="The scale, if the camera looks straight down."),
        click.option("--points", type=float, nargs=5, metavar="X Y X Y MM", help="Two points, and their distance."),
        click.option(
            "--station", type=click.Path(exists=True, dir_okay=False), help="A camera saved by `webrec calibrate`."
        ),
        _distance_option,
        _bar_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


_BY_PART: dict[str, Any] = {"multiple": True, "metavar": "[PART=]MM", "callback": _by_part}
thickness_option = click.option("--thickness", help="Of all parts, or of one. May be repeated.", **_BY_PART)


def measuring_options(command: Command) -> Command:
    check = click.option(
        "--tolerance", help="Check all parts, or one, against the drawing. May be repeated.", **_BY_PART
    )
    return scale_options(thickness_option(check(command)))


def measuring_from(options: dict[str, Any]) -> "Measuring":
    from recognition import Measuring, Ruler, Spec, Station

    thickness, tolerance, points = options["thickness"], options["tolerance"], options["points"]
    try:
        specs = {name: Spec(thickness.get(name), tolerance.get(name)) for name in thickness | tolerance}
        return Measuring(
            px_per_mm=options["px_per_mm"],
            ruler=Ruler(points[:2], points[2:4], points[4]) if points else None,
            station=Station.load(options["station"]) if options["station"] else None,
            distance=options["distance"],
            bar=options["bar"],
            spec=specs.pop("", Spec()),
            specs=specs,
        )
    except InputError as error:
        raise click.UsageError(str(error)) from error


def require_known_parts(options: dict[str, Any], names: Collection[str]) -> None:
    """A misspelt name would leave its part unchecked."""
    if strange := {*options["thickness"], *options["tolerance"]}.difference(names, [""]):
        raise InputError(f"there is no part named {min(strange)!r} to give a thickness or tolerance to")


def status_of(result: "Result") -> int:
    """Under a tolerance. An unknown object may be a part that is too faulty to be recognised."""
    outcomes = {found.inspection.result for found in result.detections if found.inspection}
    if "fail" in outcomes:
        return FAILED
    unseen = result.unknown or result.cut_short or not result.detections
    return NOT_CHECKED if unseen or "not-checkable" in outcomes else 0


def print_measurements(terminal: Terminal, result: "Result") -> None:
    for warning in result.warnings:
        terminal.say(f"  Warning: {warning}")
    if result.scale:
        rows = [
            (found.part, *(f"{value:.2f}" for value in (*size.centre, size.length, size.width)), "")
            for found in result.detections
            if (size := found.millimetres)
        ]
        title = f"  In millimetres, at {result.scale.px_per_mm:.4g} px per mm (from {result.scale.source}):"
        terminal.table(title, ("Part", "x", "y", "Length", "Width", ""), rows)
    for misfit in (each for each in result.rejected if each.wrong_size):
        terminal.say(f"  Not {misfit.part}: {misfit.reason}")
    for found in result.detections:
        if found.inspection:
            terminal.say("\n".join(_check_lines(found)))


def hole_cells(hole: dict[str, Any] | None, otherwise: str = "") -> tuple[str, ...]:
    """The size, x and y of a hole's JSON."""
    from recognition.measuring import hole_text

    return (hole_text(hole), *(f"{value:.2f}" for value in hole["centre"])) if hole else (otherwise, "", "")


def print_holes(terminal: Terminal, result: "Result") -> None:
    if not result.scale:
        terminal.say("  Holes cannot be measured without a scale")
    for found in result.detections:
        holes = [hole.to_json() for hole in found.millimetres.holes] if found.millimetres else []
        rows = [
            (str(number), *hole_cells(hole["measured"], "not seen"), *hole_cells(hole["drawn"]), "")
            for number, hole in enumerate(holes, 1)
        ]
        if rows:
            title = f"  Holes of {found.part} at ({found.centre[0]:.0f}, {found.centre[1]:.0f}), in mm:"
            terminal.table(title, ("Hole", "Measured", "x", "y", "Drawn", "x", "y", ""), rows)


def _check_lines(found: "Detection") -> list[str]:
    check = found.inspection
    assert check is not None
    outcome = check.result.replace("-", " ")
    lines = [f"  {found.part} at ({found.centre[0]:.0f}, {found.centre[1]:.0f}), ±{check.tolerance_mm:g} mm: {outcome}"]
    for each in check.findings:
        where = f"in {each.dimension}" if each.dimension else f"at ({each.place[0]:.0f}, {each.place[1]:.0f})"
        sign = "+" * each.kind.startswith("wrong")
        lines.append(f"    {each.kind.replace('-', ' ')}, {each.size_mm:{sign}.2f} mm, {where}")
    return lines + [f"    {reason}" for reason in check.reasons]


@click.command()
@click.argument("kind", type=click.Choice(["a4", "letter", "loose"], case_sensitive=False))
@click.argument("file", type=NEW_FILE)
def markers(kind: str, file: Path) -> None:
    """Write markers to a PDF: a sheet to lay parts on, or loose ones for a big table."""
    from recognition.measuring import markers_pdf

    with Terminal() as terminal:
        file.write_bytes(markers_pdf(kind))
        terminal.say(f"Wrote {file}. Print it at actual size, and check that its line measures 100 mm.")


@click.command()
@_distance_option
@_bar_option
@click.option("--output", "-o", type=NEW_FILE, required=True, help="The station's file.")
@click.argument("photos", nargs=-1, required=True, metavar="PHOTO...")
def calibrate(distance: float | None, bar: float, output: Path, photos: tuple[str, ...]) -> None:
    """Save a fixed camera as a station, from its photos of the markers.

    In the first PHOTO they lie flat on the table. More photos, with the sheet tilted and in the corners of the
    picture, give the lens's distortion and the camera's distance.
    """
    from recognition import Station, read_image

    with Terminal() as terminal:
        station = Station.calibrate(((photo, read_image(photo, photo)) for photo in photos), distance, bar)
        station.save(output)
        camera = station.scale.camera
        terminal.say(f"Wrote {output}: {station.scale.px_per_mm:.4g} px per mm, markers within {station.error:.2f} px")
        if camera is None:
            terminal.warn("the camera's distance is unknown, so thickness cannot be allowed for; give --distance")
        else:
            terminal.say(f"The camera is {camera[2]:.0f} mm above the table")
