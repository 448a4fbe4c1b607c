"""`webrec outline`: show what would be enrolled from model files."""

import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from recognition import InputError
from recognition.reading import MM_PER_UNIT, ImportOptions
from webrec.cli.terminal import Terminal

if TYPE_CHECKING:
    from recognition.reading import Contents, Shape


def _roles(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, str] | None:
    return {name: role for name, _, role in (value.rpartition("=") for value in values)} or None


@click.command()
@click.option(
    "--layer", "layers", multiple=True, callback=_roles, metavar="NAME=ROLE", help="ROLE is cut, mark or ignore."
)
@click.option(
    "--colour", "colours", multiple=True, callback=_roles, metavar="#RRGGBB=ROLE", help="The same for a colour."
)
@click.option("--unit", type=click.Choice(list(MM_PER_UNIT)), help="The drawings' unit, in place of their own.")
@click.option("--drop", multiple=True, metavar="KEY", help="Leave out the shape with this key.")
@click.option(
    "--keep", multiple=True, metavar="KEY", help="Keep the shape with this key, though it looks like a stray."
)
@click.option(
    "--only", multiple=True, metavar="KEY", help="Take the shape with this key, such as one view, and no other."
)
@click.option("--scale", metavar="1:N", help="The drawings' scale, in place of what their dimensions or title say.")
@click.option(
    "--common-lines/--no-common-lines", default=None, help="Whether a line across a shape parts it, or is a bend."
)
@click.option("--hands-apart", is_flag=True, default=None, help="A part and its mirror image are two parts.")
@click.option("--frame/--no-frame", default=None, help="Whether the outermost outline is a frame and not a part.")
@click.option("--close-gaps", type=float, metavar="WIDTH", help="Bridge gaps up to this wide, in drawing units.")
@click.option("--holes/--no-holes", default=None, help="Whether to keep holes.")
@click.option("--pattern/--no-pattern", default=None, help="Whether an image is a crop to be found as it looks.")
@click.option("--every-object", is_flag=True, default=None, help="Take all objects in an image, not just the largest.")
@click.option(
    "--pick", "picks", type=float, nargs=2, multiple=True, metavar="X Y", help="Take the object at this pixel."
)
@click.option("--box", type=float, nargs=4, metavar="LEFT TOP RIGHT BOTTOM", help="Look only in this box of an image.")
@click.option(
    "--json",
    "json_file",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    help="Write the outlines to this file.",
)
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
def outline(files: tuple[str, ...], json_file: Path | None, **flags: Any) -> None:
    """Print the parts, sizes and holes in each drawing, image, folder or ZIP.

    The exit status is 1 if any file was refused; the others are still done.
    """
    with Terminal() as terminal:
        given = {name: value for name, value in flags.items() if value is not None and value != ()}
        ImportOptions.from_json(given)
        if json_file:
            json_file.parent.mkdir(parents=True, exist_ok=True)
        report: dict[str, Any] = {}
        for done, file in enumerate(files):
            terminal.progress("Reading", done / len(files))
            for name, contents in _examine(file, given, terminal):
                if isinstance(contents, InputError):
                    terminal.fault(contents)
                    report[name] = {"problem": str(contents).removeprefix(f"{name}: "), "parts": []}
                    continue
                _print_contents(terminal, name, contents)
                if json_file:
                    report[name] = contents.to_json()
                    for part, part_name in zip(report[name]["parts"], _names(name, contents), strict=True):
                        part["name"] = part_name
        if json_file:
            json_file.write_text(json.dumps({"files": report, "errors": terminal.faults}))


def _examine(file: str, given: dict[str, Any], terminal: Terminal) -> Iterator[tuple[str, "Contents | InputError"]]:
    from recognition.reading import blaming, examine, is_model_file, open_bundle, stored_options

    try:
        if not (Path(file).is_dir() or file.lower().endswith(".zip")):
            yield file, examine(file, file, ImportOptions.from_json(given))
            return
        with open_bundle(file, file) as members:
            options_for = stored_options(members)
            models = [member for member in members if is_model_file(member.path)]
            if not models:
                raise InputError(f"{file}: there are no model files in it; add a drawing or an image of each part")
            if models[0].bundle_warning:
                terminal.warn(f"{file}: {models[0].bundle_warning}")
            for member in models:
                name = f"{file.rstrip('/')}/{member.path}"
                options = ImportOptions.from_json(options_for(member.path).to_json() | given)
                try:
                    with blaming(name):
                        data = member.load()
                    yield name, examine(io.BytesIO(data), name, options)
                except InputError as error:
                    yield name, error
    except InputError as error:
        yield file, error


def _names(file: str, contents: "Contents") -> list[str]:
    from recognition.reading import shape_names

    return shape_names(Path(file).as_posix(), contents.parts)


def _print_contents(terminal: Terminal, file: str, contents: "Contents") -> None:
    from recognition.reading import size_of, size_warning

    def row(name: str, shape: "Shape") -> tuple[str, ...]:
        scale = shape.outline.mm_per_unit
        length, width = (side * (scale or 1) for side in size_of(shape.outline))
        unit = "mm" if scale else "px" if contents.kind == "image" else "units"
        digits = 1 if length >= 10 else 3
        thickness = f" x {shape.thickness:g}" if shape.thickness else ""
        size = f"{length:,.{digits}f} x {width:,.{digits}f}{thickness} {unit}"
        return name, str(shape.count), size, str(len(shape.outline.rings) - 1), shape.key

    if contents.problem:
        terminal.fault(InputError(f"{file}: {contents.problem}"))
        return
    named = list(zip(_names(file, contents), contents.parts, strict=True))
    rows = [row(name, shape) for name, shape in named]
    rows += [row(f"{shape.name} ({shape.dropped})".strip(), shape) for shape in contents.shapes if shape.dropped]
    title = f"{file}: {len(named)} part{'' if len(named) == 1 else 's'}"
    terminal.table(title, ("Part", "Count", "Size", "Holes", "Key"), rows)
    for heading, groups in (("Layers", contents.layers), ("Colours", contents.colours)):
        if len(groups) > 1:
            terminal.say(f"  {heading}: " + ", ".join(f"{group.name or '(none)'}={group.role}" for group in groups))
    sizes = [f"{name}: {warning}" for name, shape in named if (warning := size_warning(shape.outline))]
    for warning in (*contents.warnings, *sizes):
        terminal.warn(f"{file}: {warning}")
