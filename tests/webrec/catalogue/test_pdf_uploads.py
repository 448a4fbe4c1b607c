import pytest

from tests import samples
from tests.pdfs import BRACKET, pdf, sheet


def test_a_pdf_sheet_gives_its_part_in_millimetres(upload):
    revision = upload({"a.pdf": pdf(sheet())}).files.get().views.get().revision
    assert (revision.length * revision.mm_per_unit, revision.holes) == (pytest.approx(160), 2)


def test_guessed_names_in_a_zip_are_to_be_checked(upload):
    packed = samples.zipped({"QQQ.pdf": pdf(BRACKET + "S")}).replace(b"QQQ", "Ø40".encode("cp850"))
    done = upload({"all.zip": packed})
    assert done.catalogue.parts.get().name == "Ø40"
    assert "“Ø40.pdf”" in done.files.get(path="all.zip").warning
