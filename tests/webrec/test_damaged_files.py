"""Each reader is given sound files with a few things broken. It must read them, or refuse them with an InputError."""

import contextlib
import io
import json
import os
import re
import zipfile
from functools import cache

import numpy as np
import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st
from PIL import Image

from recognition import Index, read_parts
from recognition.errors import InputError
from recognition.measuring.calibration.stations import Station
from recognition.orders.directory import Directory, Entry
from recognition.orders.reading import read_order
from recognition.reading.images import read_image
from recognition.reading.models import examine
from recognition.reading.privacy import without_location
from tests import pdfs, samples
from webrec.catalogue.tables import read_table
from webrec.jobs.models import Job

EXAMPLES = int(os.environ.get("TEST_DAMAGED_FILES", 25))  # for each kind of file
SEEDED = settings(
    max_examples=EXAMPLES, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
ODD_VALUES = [
    b"",
    b"0",
    b"-1",
    b"1e999",
    b"1e300",
    b"nan",
    b"99999999999999999999",
    b"null",
    b"[]",
    b"{}",
    b'"x"',
    b"\0",
]
VALUE = re.compile(rb'-?\d[\d.e-]*|"[^"\n]*"|null|true|false')
EDITS = st.lists(
    st.tuples(st.sampled_from(["cut", "flip", "drop", "repeat", "value", "value"]), st.randoms(use_true_random=True)),
    min_size=1,
    max_size=3,
)

SVG = b"""<svg xmlns="http://www.w3.org/2000/svg" width="90mm" height="70mm" viewBox="0 0 90 70">
<defs><circle id="hole" r="3"/></defs><g transform="translate(5 5) scale(1)" fill="none" stroke="#000">
<path d="M0 0 H80 V20 H35 A10 10 0 0 0 25 30 C25 40 20 50 25 60 H0 Z"/><use href="#hole" x="10" y="10"/></g></svg>"""
ROWS = [["number", "name", "quantity"], ["007", "Bracket", 4], ["008", "Plate", 12]]
CSV = "\r\n".join(";".join(map(str, row)) for row in ROWS).encode()
OPTIONS = b'{"unit": "mm", "close_gaps": 0.5, "files": {"a.svg": {"layers": {"CUT": "cut"}}}}'
STATION = {"version": 1, "size": [400, 300], "photos": 1, "error": 0.1, "mm_from_ideal": np.eye(3).tolist()}
STATION |= {"lens": {"centre": [200, 150], "half_diagonal": 250, "k1": 0, "k2": 0}, "camera": [0, 0, 500]}
STATION |= {"doubt": {"least": 0.1, "anchor": [0, 0], "growth": [[0, 0], [0, 0]]}}


def damaged(data, edits):
    """In a ZIP it is as often a member that is damaged, behind a sound checksum."""
    for kind, rng in edits:
        if data.startswith(b"PK") and rng.random() < 0.7:
            with contextlib.suppress(Exception), zipfile.ZipFile(io.BytesIO(data)) as archive:
                members = {name: archive.read(name) for name in archive.namelist()}
                name = rng.choice(list(members))
                data = samples.zipped(members | {name: damaged(members[name], [(kind, rng)])})
            continue
        # Headers, which say most, are near the start. A DXF begins with tables that hold no geometry.
        first = max(0, data.find(b"ENTITIES")) if rng.random() < 0.8 else 0
        last = min(len(data), first + rng.choice([200, 1000, len(data)]))
        start = rng.randint(first, last)
        end = start + rng.choice([1, 2, 10, 100])
        if kind == "value" and (values := list(VALUE.finditer(data, first, last))):
            value = rng.choice(values)
            data = data[: value.start()] + rng.choice(ODD_VALUES) + data[value.end() :]
        elif kind == "cut":
            data = data[:start]
        else:
            data = (
                data[:start]
                + {"drop": b"", "repeat": data[start:end] * 2}.get(kind, rng.randbytes(end - start))
                + data[end:]
            )
    return data


def image(kind):
    pixels = np.full((48, 64, 3), 230, np.uint8)
    pixels[10:40, 12:50] = 30
    if kind in ("JPEG", "PNG", "TIFF", "WEBP"):
        return samples.geotagged(pixels, kind, orientation=6)
    Image.fromarray(pixels).save(content := io.BytesIO(), kind)
    return content.getvalue()


def workbook():
    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def as_model(path):
    examine(path).preview()


def as_image(path):
    for read in (read_image, as_model):
        with contextlib.suppress(InputError):
            read(path)
    without_location(path.read_bytes())


def as_order(path):
    read_order(path, DIRECTORY, list)


def as_table(path):
    with contextlib.suppress(InputError):
        as_order(path)
    read_table(path.read_bytes(), path.name)


def saved_index(path):
    Index.train(samples.PARTS[:2]).save(path)
    return path.read_bytes()


DIRECTORY = Directory([Entry("bracket", "Bracket", "007"), Entry("plate", "Plate", "008")])
drawing = cache(lambda: samples.dxf(samples.BRACKET, holes=[(10, 10, 3)]))
READERS = {
    **{f"a.{kind.lower()}": (as_image, lambda _, kind=kind: image(kind)) for kind in ("JPEG", "PNG", "TIFF", "WEBP")},
    **{f"a.{kind.lower()}": (as_image, lambda _, kind=kind: image(kind)) for kind in ("BMP", "PPM", "GIF", "AVIF")},
    "a.dxf": (as_model, lambda _: drawing()),
    "a.svg": (as_model, lambda _: SVG),
    "a.pdf": (as_model, lambda _: pdfs.pdf(pdfs.BRACKET + "S " + pdfs.text(9, 9, "1:1"))),
    "a.zip": (read_parts, lambda _: samples.zipped({"a.svg": SVG, "webrec.json": OPTIONS})),
    "a.csv": (as_table, lambda _: CSV),
    "a.xlsx": (as_table, lambda _: workbook()),
    "order.txt": (as_order, lambda _: b"4 x Bracket\nPlate, 12\n007\t3"),
    "station.json": (Station.load, lambda _: json.dumps(STATION).encode()),
    "a.webrec": (lambda path: Index.load(path).proposers("auto"), saved_index),
}


@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::UserWarning")
@pytest.mark.parametrize("name", READERS)
def test_a_damaged_file_is_read_or_refused_with_a_message(tmp_path, name):
    (read, make), path = READERS[name], tmp_path / name
    path.write_bytes(sound := make(path))
    read(path)

    @SEEDED
    @given(EDITS)
    def check(edits):
        path.unlink()  # it may still be mapped
        path.write_bytes(damaged(sound, edits))
        with contextlib.suppress(InputError):
            read(path)

    check()


@pytest.mark.django_db
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_damaged_export_is_imported_or_refused_with_a_message(upload, api, work, catalogue):
    upload({"a.svg": SVG})
    api.post(f"/api/v1/catalogues/{catalogue.pk}/export/")
    work()
    sound = api.get(f"/api/v1/catalogues/{catalogue.pk}/export/").getvalue()

    @SEEDED
    @given(EDITS)
    def check(edits):
        upload({"export.zip": damaged(sound, edits)}, into=catalogue.team.catalogues.create(name="Copy"))
        unexpected = Job.objects.filter(error__contains="unexpected")
        errors = list(unexpected.values_list("error", flat=True))
        unexpected.update(error="")
        assert errors == []

    check()
