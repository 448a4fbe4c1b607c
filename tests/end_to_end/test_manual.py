"""The manual is run: each page's `sh` and `python` blocks in order, among the files that `webrec samples` writes.

A block marked `not-run` only has its `webrec` commands and options checked. `$WEBREC` and `$TOKEN` lead to a server
that has the samples' parts in catalogue 1, and workbench.jpg as scene 1.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest

from tests.end_to_end.driving import Server
from webrec.cli import main

ROOT = Path(__file__).parents[2]
PAGES = {
    str(path.relative_to(ROOT)): path.read_text() for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
}
FENCED = re.compile(r"^```(.*)\n((?s:.*?))^```$", re.MULTILINE)
ENVIRONMENT = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
MAKE_OWNER = """
from pathlib import Path
from webrec.cli.installation import open_installation
open_installation(Path("data"))
from webrec.teams import first_account, models, tokens
first_account.claim(first_account.first_team(), user := models.User(username="owner"), "Workshop")
print(tokens.issue_token(user, "manual"))
"""
FILL_CATALOGUE = """
api() { url=$WEBREC/api/v1/$1; shift; curl -sS --fail-with-body -H "Authorization: Bearer $TOKEN" "$url" "$@"; }
api catalogues/ -F name=Samples
api uploads/ -F catalogue=1 $(printf -- '-F files=@%s ' parts/*) -F wait=60
api scenes/ -F catalogue=1 -F image=@workbench.jpg -F wait=60
"""


def blocks(page, *languages):
    return [code for language, code in FENCED.findall(PAGES[page]) if language in languages]


def run_shell(script, folder, **variables):
    environment = os.environ | ENVIRONMENT | variables
    done = subprocess.run(["sh", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, f"{script}\n{done.stdout[-2000:]}\n{done.stderr[-2000:]}"
    return done.stdout


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    run_shell("webrec samples .", folder)
    return folder


@pytest.fixture(scope="module")
def installation(tmp_path_factory, samples):
    server = Server(tmp_path_factory.mktemp("server"), {})
    try:
        server.start()
        token = subprocess.check_output([sys.executable, "-c", MAKE_OWNER], cwd=server.folder, text=True).strip()
        variables = {"WEBREC": server.address, "TOKEN": token, "WEBREC_DATA_DIR": str(server.folder / "data")}
        run_shell(FILL_CATALOGUE, samples, **variables)
        yield variables
    finally:
        server.stop()


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh", "python")])
def test_the_examples_run(page, samples, tmp_path, monkeypatch, request):
    monkeypatch.chdir(shutil.copytree(samples, tmp_path / "samples"))
    if script := "".join(blocks(page, "sh")):
        variables = request.getfixturevalue("installation") if re.search(r"\$WEBREC|webrec backup", script) else {}
        output = run_shell(script, Path.cwd(), **variables)
        assert not re.search(r'^\{"detail":|"state":"failed"', output, re.MULTILINE), output
    exec(compile("".join(blocks(page, "python")), page, "exec"), {})


@pytest.mark.parametrize("page", PAGES)
def test_the_commands_and_options_exist(page):
    texts = [*blocks(page, "sh not-run"), *re.findall(r"`(webrec [^`]+)`", FENCED.sub("", PAGES[page]))]
    for name, rest in re.findall(r"(?:^|bin/|\w=\S+ )webrec ([a-z][\w-]*)(.*)", "\n".join(texts), re.MULTILINE):
        assert name in main.commands
        assert set(re.findall(r"--[\w-]+", rest)) <= {"--help", *options_of(main.commands[name])}, (name, rest)
    for module in re.findall(r"python -m ((?:tests|recognition)[\w.]*\w)", PAGES[page]):
        assert any(ROOT.glob(module.replace(".", "/") + "*")), module
    for example in blocks(page, "json"):
        json.loads(example)


def options_of(command):
    options = (each for each in command.params if isinstance(each, click.Option) and not each.hidden)
    return [name for option in options for name in (*option.opts, *option.secondary_opts)]


@pytest.mark.parametrize("page", PAGES)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], path


def test_the_readme_leads_to_every_page_and_the_reference_to_every_command():
    assert [page for page in PAGES if f"]({page}" not in PAGES["README.md"]] == ["README.md"]
    assert [name for name in main.commands if f"`webrec {name}" not in PAGES["docs/reference/command-line.md"]] == []
