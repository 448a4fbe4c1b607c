"""Model files, and folders of them, to outlines and parts."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from recognition.errors import InputError
from recognition.outlines import Outline, Part
from recognition.proposing import Progress, no_progress
from recognition.reading.files import Source, blaming, name_of, read_bytes
from recognition.reading.images import IMAGE_SUFFIXES, decode_picture
from recognition.tracing.silhouettes import trace_silhouette

MODEL_SUFFIXES = IMAGE_SUFFIXES
VIEWS_SUFFIX = ".views"


def read_outlines(source: Source, name: str | None = None) -> list[Outline]:
    """The parts in one model file. An image's outline is in the pixels of the upright image."""
    with blaming(name_of(source, name)):
        picture = decode_picture(read_bytes(source))
        return [trace_silhouette(picture.pixels if picture.opacity is None else picture.opacity)]


def read_parts(
    folder: str | Path, on_error: Callable[[InputError], None] | None = None, progress: Progress = no_progress
) -> list[Part]:
    """A part for each model file under a folder, named by its stem. A folder NAME.views is one part's views.

    A file that cannot be read raises an InputError, unless `on_error` is there to take it.
    """
    folder = Path(folder)
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder; give the one that holds the model files")
    files = list(_model_files(folder))
    if not files:
        raise InputError(f"{folder}: the folder holds no model files; add a drawing or an image of each part")
    views: dict[str, list[Outline]] = {}
    for done, file in enumerate(files):
        progress("Reading models", done / len(files))
        try:
            outlines = read_outlines(file, str(file.relative_to(folder)))
        except InputError as error:
            if on_error is None:
                raise
            on_error(error)
            continue
        name = file.parent.stem if file.parent.suffix == VIEWS_SUFFIX else file.stem
        if name in views and file.parent.suffix != VIEWS_SUFFIX:
            name = file.relative_to(folder).as_posix()
        views.setdefault(name, []).extend(outlines)
    return [Part(name, tuple(outlines)) for name, outlines in views.items()]


def _model_files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        paths = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        yield from (path for path in paths if path.suffix.lower() in MODEL_SUFFIXES)
