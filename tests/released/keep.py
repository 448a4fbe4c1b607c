"""Keeps a data directory, its backup and an index of this version, which every later version must open.

python -m tests.released.keep

Run it once for each release, and never change what an earlier release kept.
"""

import json
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path

from tests import samples
from tests.end_to_end.installation import Installation


def main():
    with tempfile.TemporaryDirectory() as name:
        site = Installation(folder := Path(name), {"WEBREC_SECRET_KEY": "not kept"})
        facts = site.evaluate("from tests.released import using; answer = using.fill()")
        (folder / "facts.json").write_text(json.dumps(facts, indent=1))
        (folder / "models.zip").write_bytes(samples.zipped(samples.model_files()))
        (folder / "bracket.dxf").write_bytes(samples.dxf(samples.BRACKET))
        trainings = [
            ["train", *given, "index.webrec"] for given in (["--models", "models.zip"], ["--add", "bracket.dxf"])
        ]
        for command in (["backup", "backup.zip"], *trainings):
            assert (ended := site.run(*command)).returncode == 0, ended.stderr
        with tarfile.open(target := Path(__file__).with_name(f"{version('webrec')}.tar.xz"), "w:xz") as archive:
            for kept in ("facts.json", "data/webrec.sqlite3", "data/files", "backup.zip", "index.webrec"):
                archive.add(
                    folder / kept, kept, filter=lambda each: each.replace(uid=0, gid=0, uname="", gname="", deep=False)
                )
    print(f"{target}: {target.stat().st_size / 1000:,.0f} kB")


if __name__ == "__main__":
    main()
