"""`webrec recognize`: find parts in scenes, with no database or server."""

import json
import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from webrec.cli.indexes import index_option, method_option, models_option, only_option, open_index
from webrec.cli.measuring import (
    measuring_from,
    measuring_options,
    print_holes,
    print_measurements,
    require_known_parts,
    status_of,
)
from webrec.cli.scoping import print_points, scope_from, scope_options
from webrec.cli.terminal import Terminal

if TYPE_CHECKING:
    import numpy as np

    from recognition import Result


@click.command()
@models_option
@index_option
@method_option
@only_option
@scope_options
@click.option(
    "--json",
    "json_file",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    help="Write the results to this file.",
)
@click.option(
    "--overlay",
    type=click.Path(file_okay=False, writable=True, path_type=Path),
    help="Draw each result on its scene, in this folder.",
)
@measuring_options
@click.option("--holes", is_flag=True, help="List each part's holes as measured, beside those of its drawing.")
@click.option("--named-points", is_flag=True, help="List where each part's pick point and other named points lie.")
@click.argument("scenes", nargs=-1, required=True, metavar="SCENE...")
def recognize(
    models: Path | None,
    index_file: Path | None,
    method: str,
    only: tuple[str, ...],
    json_file: Path | None,
    overlay: Path | None,
    holes: bool,
    named_points: bool,
    scenes: tuple[str, ...],
    **given: Any,
) -> None:
    """Find the catalogue's parts in each SCENE.

    The exit status is 1 if any file could not be read; the others are still done. With a tolerance, it is 3 if a
    part failed its check, and else 4 if something could not be checked.
    """
    if (models is None) == (index_file is None):
        raise click.UsageError("Give either --models or --index.")
    import recognition
    from recognition.measuring import focal_length_of
    from recognition.reading import blaming

    measuring, scope, statuses = measuring_from(given), scope_from(given), set()
    with Terminal() as terminal:
        for folder in filter(None, [overlay, json_file and json_file.parent]):
            folder.mkdir(parents=True, exist_ok=True)
        start = time.perf_counter()
        index = open_index(models, index_file, method, terminal)
        require_known_parts(given, index.part_names)
        index.catalogue.chiralities(only or None)  # a name that is unknown is no fault of any one scene
        index.proposers(method)
        report: dict[str, Any] = {"enrol_seconds": time.perf_counter() - start, "scenes": {}}
        overlays: set[Path] = {Path(scene).resolve() for scene in scenes}
        for done, scene in enumerate(scenes):
            terminal.progress("Recognising", done / len(scenes))
            start = time.perf_counter()
            try:
                pixels = recognition.read_image(scene, scene)
                if given["thickness"] or index.catalogue.thicknesses:
                    measuring = replace(measuring, focal_length=focal_length_of(scene))
                with blaming(scene):
                    result = recognition.recognize(index, pixels, method, False, only or None, measuring, scope)
            except recognition.InputError as error:
                terminal.fault(error)
                continue
            seconds = time.perf_counter() - start
            _print_result(terminal, scene, result, seconds)
            print_measurements(terminal, result)
            if holes:
                print_holes(terminal, result)
            if named_points:
                print_points(terminal, result)
            statuses.add(status_of(result))
            if json_file:
                report["scenes"][scene] = {"seconds": seconds} | result.to_json()
            if overlay:
                _save_overlay(_free_name(overlay, scene, overlays), pixels, result)
        if json_file:
            json_file.write_text(json.dumps(report | {"errors": terminal.faults}))
    if given["tolerance"]:
        raise click.exceptions.Exit(min(statuses - {0}, default=0))


def _print_result(terminal: Terminal, scene: str, result: "Result", seconds: float) -> None:
    count = len(result.detections)
    summary = f"{scene}: {count or 'no'} part{'' if count == 1 else 's'}"
    summary += f", {len(result.unknown)} unknown" * bool(result.unknown) + f" ({1000 * seconds:.0f} ms)"
    summary += "; the search was cut short, so parts may be missing" * result.cut_short
    rows = []
    for found in result.detections:
        notes = ["turned over"] * found.mirrored + ["deviates"] * found.deviating
        notes += ["angle unknown"] * (not found.angle_known)
        notes += [f"or {candidate.part}" for candidate in found.candidates[1:]]
        place = (f"{value:.1f}" for value in (*found.centre, found.angle))
        rows.append(
            (found.part, f"{found.score:.2f}", *place, f"{found.scale:.3f}", f"{found.visible:.0%}", ", ".join(notes))
        )
    terminal.table(summary, ("Part", "Score", "x", "y", "Angle", "Scale", "Visible", "Notes"), rows)


def _free_name(folder: Path, scene: str, taken: set[Path]) -> Path:
    """Never that of a scene, nor that of another scene's overlay."""
    path, copy = folder / f"{Path(scene).stem}.overlay.jpg", 1
    while path.resolve() in taken:
        copy += 1
        path = folder / f"{Path(scene).stem}-{copy}.overlay.jpg"
    taken.add(path.resolve())
    return path


def _save_overlay(path: Path, pixels: "np.ndarray", result: "Result") -> None:
    from PIL import Image

    from recognition.overlay import draw_overlay

    Image.fromarray(draw_overlay(pixels, result)).save(path, quality=92, subsampling=0)
