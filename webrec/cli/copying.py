"""`webrec copy`: an object in a photo as a DXF."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from webrec.cli.measuring import NEW_FILE, hole_cells, measuring_from, scale_options
from webrec.cli.terminal import Terminal


@click.command()
@scale_options
@click.option("--thickness", type=float, metavar="MM", help="Of the object, whose top is nearer the camera.")
@click.option("--pick", "picks", type=float, nargs=2, multiple=True, metavar="X Y", help="The object at this pixel.")
@click.option("--every-object", is_flag=True, help="Copy all objects, not just the main one.")
@click.option("--json", "json_file", type=NEW_FILE, help="Write the lines, arcs and holes to this file too.")
@click.option("--output", "-o", type=NEW_FILE, required=True, help="The DXF to write.")
@click.argument("photo")
def copy(
    photo: str,
    output: Path,
    json_file: Path | None,
    picks: tuple[tuple[float, float], ...],
    every_object: bool,
    thickness: float | None,
    **scale: Any,
) -> None:
    """Save an object in PHOTO as a DXF in millimetres, with lines, arcs and circles.

    The scale comes from a marker sheet in the photo, unless another is given.
    """
    from recognition import read_image
    from recognition.copying import copy_objects, dxf_of
    from recognition.measuring import focal_length_of
    from recognition.reading import blaming

    if Path(photo).resolve() in [file.resolve() for file in (output, json_file) if file]:
        raise click.UsageError("The photo would be overwritten; name another file.")
    measuring = measuring_from(scale | {"thickness": {} if thickness is None else {"": thickness}, "tolerance": {}})
    with Terminal() as terminal:
        pixels = read_image(photo, photo)
        with blaming(photo):
            copied = copy_objects(pixels, replace(measuring, focal_length=focal_length_of(photo)), picks, every_object)
        result = copied.to_json()
        for file, content in ((output, dxf_of(result["objects"])), (json_file, json.dumps(result).encode())):
            if file:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content)
        terminal.say(f"Wrote {output}, at {copied.scale.px_per_mm:.4g} px per mm (from {copied.scale.source})")
        for number, each in enumerate(result["objects"], 1):
            rows = [(str(place), *hole_cells(hole), "") for place, hole in enumerate(each["holes"], 1)]
            title = f"Object {number}: {each['size'][0]:.2f} x {each['size'][1]:.2f} mm"
            terminal.table(title, ("Hole", "Size", "x", "y", ""), rows)
        for warning in copied.warnings:
            terminal.warn(f"{photo}: {warning}")
