import json
import zipfile

import pytest

from recognition.errors import InputError
from recognition.reading import bundles
from recognition.reading.models import read_parts
from recognition.reading.options import ImportOptions
from tests.pdfs import pdf

SQUARE = '<svg><path d="M0 0H50V50H0zM10 10v9h9v-9z"/></svg>'
SHEET = '<svg><path d="M0 0H50V50H0zM60 0h20v20zM90 0h20v20z"/></svg>'


@pytest.fixture(params=["folder", "zip"])
def bundle(request, tmp_path):
    def make(files):
        if request.param == "zip":
            return pack(tmp_path, files)
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return tmp_path

    return make


def pack(folder, files):
    with zipfile.ZipFile(folder / "parts.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return folder / "parts.zip"


def test_files_sheets_and_folders_of_views_name_their_parts(bundle):
    names = ["a.SVG", "deep/er/b.v2.svg", "c.views/top.svg", "c.views/side.svg", "Cafe\u0301.svg"]
    parts = read_parts(bundle(dict.fromkeys(names, SQUARE) | {"sheet.svg": SHEET}))
    views = {part.name: len(part.views) for part in parts}
    assert views == {"a": 1, "b.v2": 1, "c": 2, "Caf\xe9": 1, "sheet-1": 1, "sheet-2": 1}


def test_files_with_one_name_and_one_outline_stay_two_parts(bundle):
    parts = read_parts(bundle({"2mm/tab.svg": SQUARE, "3mm/tab.svg": SQUARE}))
    assert [part.name for part in parts] == ["tab (2mm/tab.svg)", "tab (3mm/tab.svg)"]


def test_junk_is_passed_over_and_a_bad_file_loses_nothing_else(bundle):
    source = bundle(dict.fromkeys(["__MACOSX/a.svg", "._a.svg", "notes.txt", "x/bad.png"], "?") | {"z.svg": SQUARE})
    errors = []
    assert [part.name for part in read_parts(source, errors.append)] == ["z"]
    assert [str(error).split(";")[0] for error in errors] == ["x/bad.png: this is not an image"]
    with pytest.raises(InputError):
        read_parts(source)


def test_stored_options_hold_for_a_folder_and_for_single_files(bundle):
    options = json.dumps({"unit": "cm", "files": {"b.svg": {"holes": False}}})
    parts = read_parts(bundle({"webrec.json": options, "b.svg": SQUARE, "sub/a.svg": SQUARE}))
    assert [(part.views[0].mm_per_unit, len(part.views[0].rings)) for part in parts] == [(10, 1), (10, 2)]


def test_a_bundle_without_models_is_refused(bundle):
    with pytest.raises(InputError, match="no model files"):
        read_parts(bundle({"notes.txt": "?"}))


@pytest.mark.parametrize("name", ["../a.svg", "/a.svg", "x\\..\\..\\a.svg", "C:/a.svg"])
def test_a_path_that_leaves_the_zip_is_refused_alone(tmp_path, name):
    errors = []
    assert len(read_parts(pack(tmp_path, {name: SQUARE, "b.svg": SQUARE}), errors.append)) == 1
    assert "leads out of the ZIP" in str(errors[0])


def test_a_zip_that_would_unpack_to_far_more_than_its_size_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w") as archive:
        for name in "abc":
            archive.writestr(f"{name}.svg", SQUARE)
            archive.getinfo(f"{name}.svg").file_size = 900_000_000
    with pytest.raises(InputError, match=r"^bomb.zip: the ZIP would unpack to 2.7 GB"):
        read_parts(tmp_path / "bomb.zip")


def test_a_zip_of_too_many_files_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(bundles, "MAX_ZIP_FILES", 1)
    with pytest.raises(InputError, match="holds 2 files, over the limit"):
        read_parts(pack(tmp_path, {"a.svg": SQUARE, "b.svg": SQUARE}))


def test_options_survive_json():
    brush = {"paints": "part", "radius": 3, "points": [[1, 2]]}
    options = ImportOptions.from_json(
        {"layers": {"A": "mark"}, "box": [9, 9, 1, 1], "brushes": [brush], "frame": False}
    )
    assert ImportOptions.from_json(json.loads(json.dumps(options.to_json()))) == options


@pytest.mark.parametrize(
    "data",
    [[], {"colour": {}}, {"unit": "yard"}, {"layers": {"A": "weld"}}, {"box": [1, 2]}, {"drop": "a"}, {"holes": "no"}],
)
def test_bad_options_are_refused(data):
    with pytest.raises(InputError, match="import option"):
        ImportOptions.from_json(data)


def test_a_pdf_that_is_no_drawing_only_warns_beside_other_models(tmp_path):
    warnings = []
    parts = read_parts(pack(tmp_path, {"b.svg": SQUARE, "a.pdf": pdf("")}), on_warning=warnings.append)
    assert [part.name for part in parts] == ["b"]
    assert [warning.split(";")[0] for warning in warnings] == ["a.pdf: the PDF has no lines in it"]
    with pytest.raises(InputError, match="no lines"):
        read_parts(pack(tmp_path, {"a.pdf": pdf("")}))


def test_zones_are_set_on_the_parts_that_they_lie_on(sheet):
    sheet.plate()
    sheet.box(200, 0, 30, 30)
    corner = [[90, -5], [105, -5], [105, 20]]
    assert [len(shape.outline.zones) for shape in sheet.read(zones=[corner]).parts] == [1, 0]
    assert "no zone lies on a part" in sheet.warning(zones=[[[500, 0], [510, 0], [510, 9]]])
    assert "too little" in sheet.read(zones=[[[-9, -9], [400, -9], [-9, 400]]]).problem
    with pytest.raises(InputError, match="'zones' is not valid"):
        sheet.read(zones=corner)
