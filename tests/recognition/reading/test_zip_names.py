import struct
import zipfile
import zlib

import pytest

from recognition.reading.models import read_parts

SQUARE = '<svg width="60mm" height="60mm" viewBox="0 0 60 60"><path d="M0 0H50V50H0z"/></svg>'


def read(folder, names, encoding, extra=b""):
    """The parts' names and the warnings, from a ZIP that does not state its encoding."""
    raw = [f"{name}.svg".encode(encoding) for name in names]
    stand_ins = [chr(ord("Q") + number) * len(name) for number, name in enumerate(raw)]
    with zipfile.ZipFile(path := folder / "parts.zip", "w") as archive:
        for stand_in in stand_ins:
            entry = zipfile.ZipInfo(stand_in)
            entry.extra = extra
            archive.writestr(entry, SQUARE)
    for stand_in, name in zip(stand_ins, raw, strict=True):
        path.write_bytes(path.read_bytes().replace(stand_in.encode(), name))
    warnings = []
    return {part.name for part in read_parts(path, on_warning=warnings.append)}, warnings


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp850", ["Ø40"]),
        ("cp850", ["Flansch Ø40"]),
        ("cp850", ["Gehäuse groß", "Pièce 3"]),
        ("cp852", ["Płyta", "Łącznik"]),
        ("cp866", ["Скоба"]),
        ("cp932", ["カバー表", "ソケット", "bracket"]),  # the last byte of 表 is a backslash
        ("cp932", ["表"]),
        ("cp1252", ["Träger", "pièce"]),  # some programs use the code page of Windows, not that of DOS
        ("cp1251", ["Фланец"]),
        ("gbk", ["法兰盘", "支架"]),
        ("cp949", ["브라켓"]),
    ],
)
def test_names_in_a_windows_code_page_are_read_with_a_warning(tmp_path, encoding, names):
    found, [warning] = read(tmp_path, names, encoding)
    assert found == set(names)
    assert f"“{names[0]}.svg”" in warning


def test_backslashes_between_folders_are_told_from_those_within_letters(tmp_path):
    assert read(tmp_path, ["図面\\カバー表"], "cp932")[0] == {"カバー表"}


def test_utf_8_needs_no_flag_and_no_warning(tmp_path):
    assert read(tmp_path, ["Ø40", "カバー表"], "utf-8") == ({"Ø40", "カバー表"}, [])


@pytest.mark.parametrize(("checked", "name"), [(b"_40.svg", "⌀40"), (b"renamed.svg", "_40")])
def test_a_unicode_name_beside_the_old_one_counts_unless_it_is_stale(tmp_path, checked, name):
    field = struct.pack("<BL", 1, zlib.crc32(checked)) + "⌀40.svg".encode()
    assert read(tmp_path, ["_40"], "ascii", struct.pack("<HH", 0x7075, len(field)) + field) == ({name}, [])
