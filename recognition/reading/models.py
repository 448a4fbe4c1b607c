"""Model files, and folders or ZIPs of them, to outlines and parts."""

import io
import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import shapely

from recognition.errors import InputError
from recognition.geometry.outlines import Part, Points
from recognition.geometry.points import with_points
from recognition.geometry.zones import with_zones
from recognition.progress import Progress, no_progress
from recognition.reading.bundles import Member, open_bundle
from recognition.reading.contents import Contents, Shape
from recognition.reading.drawings.parts import find_parts
from recognition.reading.drawings.strokes import MAX_DRAWING_BYTES
from recognition.reading.files import MAX_FILE_BYTES, Source, blaming, name_of, read_bytes
from recognition.reading.images import IMAGE_SUFFIXES, decode_picture
from recognition.reading.options import ImportOptions, Point
from recognition.reading.other_formats import format_by_content, format_by_name, passed_over
from recognition.reading.pictures import find_objects
from recognition.reading.sizes import NO_UNIT
from recognition.reading.solids.limits import MAX_STEP_BYTES, STEP_SUFFIXES

DRAWING_SUFFIXES = frozenset({".dxf", ".svg", ".svgz", ".pdf"})
MODEL_SUFFIXES = IMAGE_SUFFIXES | DRAWING_SUFFIXES | STEP_SUFFIXES
VIEWS_SUFFIX = ".views"
OPTIONS_FILE = "webrec.json"

_DEFAULTS = ImportOptions()
_ZONES_UNUSED = "no zone lies on a part; give the zones in the file's own coordinates, on the first of identical parts"


def is_model_file(path: str) -> bool:
    """Also one of a CAD format that cannot be read, so that the user is told what to do."""
    return PurePosixPath(path).suffix.lower() in MODEL_SUFFIXES or format_by_name(path) is not None


def examine(
    source: Source, name: str | None = None, options: ImportOptions = _DEFAULTS, *, remember: bool = False
) -> Contents:
    """All that a model file holds. Raises InputError only if there is nothing to show; else see its `problem`.

    With `remember`, what is found in a photo is kept in the user's cache folder for the next time.
    """
    contents = _read(source, name_of(source, name), options, remember)
    if options.zones and contents.parts:
        contents = _with_zones(contents, options.zones)
    return _with_points(contents, options.points) if options.points and contents.parts else contents


def _with_points(contents: Contents, points: Points) -> Contents:
    """On a sheet, each goes to the part that it lies on or nearest to."""
    polygons = [part.outline.polygon for part in contents.parts]
    owners = {
        name: contents.parts[shapely.distance(polygons, shapely.Point(at)).argmin()] for name, at in points.items()
    }

    def pointed(shape: Shape) -> Shape:
        own = {name: place for name, place in points.items() if owners[name] is shape}
        return replace(shape, outline=with_points(shape.outline, own)) if own else shape

    try:
        return replace(contents, shapes=tuple(map(pointed, contents.shapes)))
    except InputError as error:
        return replace(contents, problem=str(error))


def _with_zones(contents: Contents, zones: Sequence[Sequence[Point]]) -> Contents:
    try:
        shapes = [
            each if each.dropped else replace(each, outline=with_zones(each.outline, zones)) for each in contents.shapes
        ]
    except InputError as error:
        return replace(contents, problem=str(error))
    is_unused = not any(shape.outline.zones for shape in shapes)
    return replace(contents, shapes=tuple(shapes), warnings=contents.warnings + (_ZONES_UNUSED,) * is_unused)


def _read(source: Source, name: str, options: ImportOptions, remember: bool) -> Contents:
    suffix = PurePosixPath(name).suffix.lower()
    with blaming(name):
        if other := format_by_name(name):
            raise InputError(other.refusal)
        limit = MAX_DRAWING_BYTES if suffix in DRAWING_SUFFIXES else MAX_FILE_BYTES
        data = read_bytes(source, MAX_STEP_BYTES if suffix in STEP_SUFFIXES else limit)
        if other := format_by_content(data):
            raise InputError(other.refusal)
        if suffix in STEP_SUFFIXES or data.startswith(b"ISO-10303-21"):
            from recognition.reading.solids.step import read_step

            return read_step(data, options)
        if suffix == ".dxf":
            from recognition.reading.drawings.dxf import read_dxf  # ezdxf takes a third of a second to import

            return find_parts(read_dxf(data), "dxf", options)
        if suffix in (".svg", ".svgz"):
            from recognition.reading.drawings.svg import read_svg

            return find_parts(read_svg(data), "svg", options)
        if suffix == ".pdf":
            from recognition.reading.drawings.pdf import read_pdf

            return find_parts(read_pdf(data), "pdf", options)
        return find_objects(decode_picture(data), options, remember)


def _accepted(source: Source, name: str | None, options: ImportOptions) -> Contents:
    contents = examine(source, name, options, remember=True)
    if contents.problem:
        raise InputError(f"{name_of(source, name)}: {contents.problem}")
    return contents


def is_view(path: str) -> bool:
    """Whether a file is one of several views of a part, by its path with forward slashes."""
    return PurePosixPath(path).parent.suffix.lower() == VIEWS_SUFFIX


def part_names(path: str, count: int = 1) -> list[str]:
    """The names of the `count` parts in a file: its stem, numbered on a sheet. Views share their folder's stem."""
    file = PurePosixPath(path)
    return [file.parent.stem] * count if is_view(path) else _numbered(file.stem, count)


def shape_names(path: str, shapes: Sequence[Shape]) -> list[str]:
    """As `part_names`, but the parts of an assembly keep their own names, which are numbered if they recur."""
    own = [shape.name if not is_view(path) else "" for shape in shapes]
    names = {
        name: iter(_numbered(name, count) if name else part_names(path, count)) for name, count in Counter(own).items()
    }
    return [next(names[name]) for name in own]


def _numbered(name: str, count: int) -> list[str]:
    return [name] if count == 1 else [f"{name}-{number + 1}" for number in range(count)]


def read_parts(
    folder: str | Path,
    on_error: Callable[[InputError], None] | None = None,
    progress: Progress = no_progress,
    on_warning: Callable[[str], None] | None = None,
    hands_apart: bool = False,
) -> list[Part]:
    """The parts in a model file, or a folder or ZIP of them, named as `part_names` says. `webrec.json` holds options.

    A file that cannot be read raises an InputError, unless `on_error` is there to take it.
    """
    found: dict[tuple[str, str], list[Shape]] = {}  # by name and by the file or folder that gave it
    with _open_models(Path(folder)) as members:
        files = [member for member in members if is_model_file(member.path)]
        if not files:
            raise InputError(f"{folder}: there are no model files in it; add a drawing or an image of each part")
        if on_warning and files[0].bundle_warning:
            on_warning(f"{folder}: {files[0].bundle_warning}")
        unused = passed_over([file.path for file in files])
        for path, reason in unused.items():
            if on_warning:
                on_warning(f"{path}: {reason}")
        files = [file for file in files if file.path not in unused]
        options_for, has_other_models = stored_options(members), not all(_is_pdf(file.path) for file in files)
        for done, file in enumerate(files):
            progress("Reading models", done / len(files))
            try:
                options = replace(options_for(file.path), hands_apart=True) if hands_apart else options_for(file.path)
                contents = _accepted(io.BytesIO(file.read()), file.path, options)
            except InputError as error:
                if _is_pdf(file.path) and has_other_models:  # it may well be a letter or a data sheet
                    if on_warning:
                        on_warning(str(error))
                elif on_error is None:
                    raise
                else:
                    on_error(error)
                continue
            for warning in contents.warnings:
                # Recognition does not depend on size.
                if on_warning and warning != NO_UNIT:
                    on_warning(f"{file.path}: {warning}")
            origin = str(PurePosixPath(file.path).parent) if is_view(file.path) else file.path
            for name, shape in zip(shape_names(file.path, contents.parts), contents.parts, strict=True):
                found.setdefault((name, origin), []).append(shape)
    uses = Counter(name for name, _ in found)
    return [
        Part(
            name if uses[name] == 1 else f"{name} ({origin})",
            tuple(view.outline for view in views),
            reversible=all(view.reversible for view in views),
            thickness=views[0].thickness,
        )
        for (name, origin), views in found.items()
    ]


def _is_pdf(path: str) -> bool:
    return path.lower().endswith(".pdf")


def _open_models(path: Path) -> AbstractContextManager[list[Member]]:
    if path.is_file() and is_model_file(path.name):
        return nullcontext([Member(path.name, partial(read_bytes, path))])
    return open_bundle(path)


def stored_options(members: Iterable[Member]) -> Callable[[str], ImportOptions]:
    """The options in `webrec.json` hold for its folder and all below. Under "files" it has more for single files."""
    stored: dict[PurePosixPath, dict[str, Any]] = {}
    for member in members:
        path = PurePosixPath(member.path)
        if path.name == OPTIONS_FILE:
            text = member.read()
            with blaming(member.path):
                try:
                    for_all = dict(json.loads(text))
                    for_each = {path.parent / name: each for name, each in for_all.pop("files", {}).items()}
                except (ValueError, TypeError, AttributeError) as error:
                    raise InputError(f"this is not a JSON object of import options ({error}); correct it") from error
                for place, options in {path.parent: for_all, **for_each}.items():
                    ImportOptions.from_json(options)
                    stored[place] = options

    def options_for(file: str) -> ImportOptions:
        places = [*reversed(PurePosixPath(file).parents), PurePosixPath(file)]
        return ImportOptions.from_json({key: value for place in places for key, value in stored.get(place, {}).items()})

    return options_for
