"""`webrec order`: count the parts in photos against an order, with no database or server."""

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from webrec.cli.indexes import models_option, open_index
from webrec.cli.measuring import measuring_from, measuring_options, require_known_parts
from webrec.cli.terminal import Terminal

if TYPE_CHECKING:
    from recognition.orders import Directory, Photo, Tally

EXIT_STATUSES = {"complete": 0, "incomplete": 3, "to-check": 4}
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@models_option
@click.option("--index", "index_file", type=_FILE, help="An index saved by `webrec train`, in place of --models.")
@click.option(
    "--stack", "stacks", multiple=True, metavar="PART=N", help="One piece of PART is a stack of N. May be repeated."
)
@click.option(
    "--overlap/--no-overlap",
    default=None,
    help="Each photo shares pieces with the next, or no piece is in two photos. Without either, doubts are reported.",
)
@click.option("--hands-apart", is_flag=True, help="On a nested sheet, a part and its mirror image are two parts.")
@click.option(
    "--json", "json_file", type=click.Path(dir_okay=False, path_type=Path), help="Write the count to this file."
)
@measuring_options
@click.argument("order_file", type=_FILE, metavar="ORDER")
@click.argument("scenes", nargs=-1, required=True, metavar="PHOTO...")
def order(
    models: Path | None,
    index_file: Path | None,
    stacks: tuple[str, ...],
    overlap: bool | None,
    hands_apart: bool,
    json_file: Path | None,
    order_file: Path,
    scenes: tuple[str, ...],
    **measuring_given: Any,
) -> None:
    """Check whether the PHOTOs hold all that an ORDER asks for.

    ORDER is a CSV or XLSX table, a TXT file with lines such as "4 x Bracket", or a nested sheet as DXF, SVG or PDF.
    A sheet needs no other models.

    The exit status is 0 if the order is complete, 3 if parts are missing, and 4 if a person should check.
    """
    import recognition
    from recognition.orders import SHEET_SUFFIXES, Directory, Photo, check_order, find_overlaps, parts_of, read_order
    from recognition.reading import blaming

    if not (models or index_file) and order_file.suffix.lower() in SHEET_SUFFIXES:
        models = order_file
    if (models is None) == (index_file is None):
        raise click.UsageError("Give either --models or --index.")
    measuring = measuring_from(measuring_given)
    with Terminal() as terminal:
        index = open_index(models, index_file, "auto", terminal, hands_apart)
        require_known_parts(measuring_given, index.part_names)
        directory = Directory.of_names(index.part_names)
        wanted = read_order(order_file, directory, lambda: parts_of(index), hands_apart=hands_apart)
        for warning in wanted.warnings if models != order_file else ():  # as a model, it has given them already
            terminal.warn(f"{order_file.name}: {warning}")
        photos = []
        for done, scene in enumerate(scenes):
            terminal.progress("Recognising", done / len(scenes))
            pixels = recognition.read_image(scene, scene)
            with blaming(scene):
                photos.append(Photo.of(scene, recognition.recognize(index, pixels, measuring=measuring)))
        shared = [] if overlap is False else find_overlaps(photos)
        shared = [replace(each, sure=True) for each in shared] if overlap else shared
        tally = check_order(wanted.quantities, photos, shared)
        if stacks:
            tally = check_order(wanted.quantities, _stacked(tally, stacks, directory), shared)
        _print_tally(terminal, order_file.name, tally)
        if json_file:
            json_file.parent.mkdir(parents=True, exist_ok=True)
            json_file.write_text(json.dumps({"photos": scenes} | tally.to_json()))
    raise click.exceptions.Exit(EXIT_STATUSES[tally.state])


def _stacked(tally: "Tally", stacks: tuple[str, ...], directory: "Directory") -> list["Photo"]:
    photos, single = list(tally.photos), list(tally.pieces)
    for stack in stacks:
        name, _, quantity = stack.rpartition("=")
        if not (name and quantity.isdecimal() and int(quantity)):
            raise click.BadParameter(f"“{stack}” is not like Bracket=12.", param_hint="--stack")
        part = directory.find(name)
        piece = next((each for each in single if each.part == part), None)
        if piece is None:
            raise click.ClickException(f"--stack {stack}: the photos show no further piece of {part}")
        single.remove(piece)
        photo, sighting = piece.places[0]
        photos[photo] = photos[photo].with_stack(sighting, int(quantity))
    return photos


def _print_tally(terminal: Terminal, name: str, tally: "Tally") -> None:
    totals = ", ".join(f"{count:,} {what}" for what, count in tally.totals.items() if count or what == "present")
    rows = [(line.part, str(line.ordered), str(line.present), ", ".join(line.remarks)) for line in tally.lines]
    terminal.table(f"{name}: {tally.state.replace('-', ' ')} ({totals})", ("Part", "Ordered", "Present", "Notes"), rows)
    for text in (*tally.doubts, *tally.notes):
        terminal.say(text)
