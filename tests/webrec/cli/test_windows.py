"""What Windows lacks or refuses, as far as another system can imitate it."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from click.testing import CliRunner

from recognition import Index
from recognition.indexing import artefacts
from tests import samples
from webrec.cli import main

WITHOUT_POSIX = """
import sys, celery.app, django, psutil  # these go by the system's name
sys.modules.update(fcntl=None, resource=None)
django.setup()
import webrec.backup.undoing, webrec.jobs.working, webrec.storage.durable, webrec.storage.sqlite3.base
import recognition.reading.solids.serving
"""


def test_the_server_and_the_step_reader_import_without_the_modules_of_posix():
    subprocess.run([sys.executable, "-c", WITHOUT_POSIX], check=True)


def test_any_name_goes_into_a_pipe_of_a_western_code_page(tmp_path):
    (drawing := tmp_path / "Łącznik.dxf").write_bytes(samples.dxf(samples.BRACKET))
    command = [sys.executable, "-m", "webrec", "outline", drawing, "Śruba.dxf"]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True)
    assert "  Łącznik " in done.stdout.decode() and done.stderr.decode().startswith("Error: Śruba.dxf: ")


@pytest.mark.skipif(sys.platform == "darwin", reason="psutil lists no mapped files there")
def test_a_part_is_added_to_an_index_where_no_mapped_file_can_be_replaced(tmp_path, monkeypatch):
    def replace_unless_mapped(draft, target):
        if str(target) in [mapped.path for mapped in psutil.Process().memory_maps()]:
            raise PermissionError(13, "Access is denied")
        os.replace(draft, target)  # noqa: PTH105

    Index.train(samples.PARTS[:1]).save(file := tmp_path / "parts.webrec")
    (drawing := tmp_path / "bracket.dxf").write_bytes(samples.dxf(samples.BRACKET))
    monkeypatch.setattr(Path, "replace", replace_unless_mapped)
    monkeypatch.setattr(artefacts, "sys", SimpleNamespace(platform="win32"))
    in_use = Index.load(file)
    assert CliRunner().invoke(main, ["train", "--add", str(drawing), str(file)]).exit_code == 0
    assert Index.load(file).part_names == [*in_use.part_names, "bracket"]
