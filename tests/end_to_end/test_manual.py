"""The manual is run: each page's `sh` and `python` blocks in order, among the files that `webrec samples` writes.

The next block shows what the example prints: as `text`, or as `json` with some fields of its last line.
A block marked `not-run` only has its `webrec` commands and options checked. `$WEBREC` and `$TOKEN` lead to a server
that has the samples' parts in catalogue 1, and workbench.jpg as scene 1.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from itertools import pairwise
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
NUMBER = re.compile(r"(\d+(?:\.\d+)?)")
FRUITLESS = re.compile(r': no parts\b|"(found|count)":0\b|^\{"detail":|"state":"failed"', re.MULTILINE)
ONLY_DEFINES = "docs/reference/webhooks.md"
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
CLEAR_TOLERANCE = 'curl -fsS -X PATCH -H "Authorization: Bearer $TOKEN" -F tolerance= $WEBREC/api/v1/catalogues/1/'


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


@pytest.fixture
def server_variables(installation, tmp_path):
    yield installation
    run_shell(CLEAR_TOLERANCE, tmp_path, **installation)  # it would change the next page's results


def agrees(shown, printed):
    """Whether `printed` holds all that is shown. Numbers may be off by 2 %, which keeps small counts exact."""
    if isinstance(shown, dict):
        return all(key in printed and agrees(value, printed[key]) for key, value in shown.items())
    if isinstance(shown, list):
        return len(shown) == len(printed) and all(map(agrees, shown, printed))
    return printed == (pytest.approx(shown, rel=0.02, abs=0.05) if isinstance(shown, float) else shown)


def words_and_numbers(line):
    pieces = NUMBER.split(re.sub(r"\(\d+ ms\)", "(... ms)", line))
    return [float(piece) if place % 2 else piece.split() for place, piece in enumerate(pieces)]


def assert_text(shown, printed):
    """Lines may come in any order, as parts with equal scores do. `...` stands for those that are left out."""
    left = printed.splitlines()
    for line in (line for line in shown.splitlines() if line.strip() != "..."):
        same = [each for each in left if agrees(words_and_numbers(line), words_and_numbers(each))]
        assert same, f"The manual shows\n{line}\nbut the example prints\n{printed}"
        left.remove(same[0])
    assert "..." in shown.split() or not left, f"The manual leaves out {left}"


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh", "python")])
def test_the_examples_print_what_the_page_shows(page, samples, tmp_path, monkeypatch, capsys, request):
    monkeypatch.chdir(shutil.copytree(samples, tmp_path / "samples"))
    for (language, code), (form, shown) in pairwise([*FENCED.findall(PAGES[page]), ("", "")]):
        if language == "sh":
            variables = request.getfixturevalue("server_variables") if "$WEBREC" in code else {}
            printed = run_shell(code, Path.cwd(), **variables)
        elif language == "python":
            exec(compile(code, page, "exec"), {})
            printed = capsys.readouterr().out
        else:
            continue
        assert not FRUITLESS.search(printed), f"This finds nothing, or fails:\n{code}\n{printed[:2000]}"
        if form == "json":
            assert agrees(json.loads(shown), json.loads(printed.splitlines()[-1])), f"{shown}\n{printed[-2000:]}"
        elif page != ONLY_DEFINES:
            assert form == "text" and shown.split() not in ([], ["..."]), f"Show what this prints:\n{code}\n{printed}"
            assert_text(shown, printed)


@pytest.mark.parametrize(
    "printed",
    [
        "a.jpg: 3 parts (40 ms)\n  lever 1.00 82.3",
        "a.jpg: 2 parts (40 ms)\n  rocker 1.00 82.3",
        "a.jpg: 2 parts (40 ms)\n  lever 0.80 82.3",
        "a.jpg: 2 parts (40 ms)\n  lever 1.00 85.0",
        "a.jpg: 2 parts (40 ms)\n  lever 1.00 82.3\n  lever 1.00 82.3",
        "a.jpg: 2 parts (40 ms)",
    ],
)
def test_output_may_differ_only_in_times_and_last_digits(printed):
    shown = "a.jpg: 2 parts (... ms)\n  lever 1.00 82.3"
    assert_text(shown, "a.jpg: 2 parts (2704 ms)\n  lever  0.99  82.4")
    with pytest.raises(AssertionError):
        assert_text(shown, printed)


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
