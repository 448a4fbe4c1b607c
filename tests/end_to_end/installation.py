"""An installation whose processes can be started and killed one by one, used over HTTP and watched in its database."""

import contextlib
import json
import os
import signal
import sqlite3
import subprocess
import sys

import psutil
import psycopg
import requests

from tests import samples
from tests.end_to_end.backends import free_port
from tests.end_to_end.driving import COMPILING_SECONDS, ONE_CAMERA, eventually
from tests.migrated import add_database

EMBEDDED = {"serve": ["serve", "--batch-workers", "1"]}
APART = {"web": ["web"], "worker": ["worker", "--batch-workers", "1"], "sweeper": ["sweeper"]}

_ADD_USERS = """
from django.test import Client
from webrec.teams import first_account, models, tokens
def add(number):
    user = models.User.objects.create(username=f"user-{number}")
    models.Membership.objects.create(team=first_account.first_team(), user=user, role=models.Role.OWNER)
    (browser := Client()).force_login(user)
    return tokens.issue_token(user, "test"), browser.cookies["webrec_session"].value
answer = [add(number) for number in range(%d)]
"""


class User(requests.Session):
    def __init__(self, address, token, session=""):
        super().__init__()
        self.address, self.token, self.trust_env = address, token, False
        self.headers["Authorization"] = f"Bearer {token}"
        self.cookies["webrec_session"] = session

    def ask(self, method, path, **options):
        answer = self.request(method, self.address + path, timeout=120, allow_redirects=False, **options)
        if answer.status_code >= 300:
            raise requests.HTTPError(f"{method} {path}: {answer.status_code} {answer.text[:300]}", response=answer)
        return answer

    def api(self, path, files=(), **form):
        """A POST if there is anything to send. `files` holds (field, name, content)."""
        sent = [(field, (name, content)) for field, name, content in files]
        return self.ask("POST" if form or sent else "GET", f"/api/v1/{path}", data=form, files=sent).json()

    def trained_catalogue(self, models=None):
        """Its id. The training of methods that nothing here uses is cancelled."""
        catalogue = self.api("catalogues/", name="Plates")["id"]
        upload = self.api("uploads/", catalogue=catalogue)["id"]
        self.api(f"uploads/{upload}/files/", [("files", "parts.zip", samples.zipped(models or samples.model_files()))])
        eventually(lambda: not self.api(f"catalogues/{catalogue}/status/")["files_unread"], 600)
        index = self.api("indexes/", catalogue=catalogue)["id"]
        for job in self.api("jobs/?queue=slow-training")["results"]:
            self.ask("POST", f"/api/v1/jobs/{job['id']}/cancel/")
        eventually(lambda: self.api(f"indexes/{index}/")["ready_at"], 600)
        return catalogue


class Installation:
    """As a context, it ends the processes that it started."""

    def __init__(self, folder, settings=()):
        self.folder, self.data_dir, self.port, self.processes = folder, folder / "data", free_port(), {}
        self.address = f"http://127.0.0.1:{self.port}"
        folder.mkdir(exist_ok=True)
        foreign = ("WEBREC_", "AWS_", "DATABASE_URL", "REDIS_URL", "EMAIL_URL")
        self.settings = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
        self.settings |= {"WEBREC_DATA_DIR": str(self.data_dir), "DJANGO_SETTINGS_MODULE": "webrec.settings"}
        self.settings |= ONE_CAMERA
        self.settings |= {"AWS_EC2_METADATA_DISABLED": "true", "WEBREC_REQUESTS_PER_MINUTE": "0", **dict(settings)}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for name in list(self.processes):
            self.stop(name)

    def start(self, name, arguments, through=()):
        port = ["--port", str(self.port)] if arguments[0] in ("serve", "web") else []
        if port and not self.on_postgresql:
            add_database(self.data_dir)
        with (self.folder / f"{name}.log").open("a") as log:
            command = [*through, sys.executable, "-m", "webrec", *arguments, *port]
            self.processes[name] = subprocess.Popen(command, cwd=self.folder, env=self.settings, stdout=log, stderr=log)

    def start_all(self, commands):
        for name, arguments in commands.items():
            self.start(name, arguments)
        eventually(self.is_healthy, COMPILING_SECONDS)

    def stop(self, name, by=signal.SIGTERM):
        (process := self.processes.pop(name)).send_signal(by)
        return process.wait(60)

    def workers(self, name):
        return psutil.Process(self.processes[name].pid).children()

    def is_healthy(self, query=""):
        assert all(process.poll() is None for process in self.processes.values()), self.log()
        with contextlib.suppress(requests.RequestException), User(self.address, "") as anyone:
            return anyone.ask("GET", f"/healthz{query}").ok

    def log(self):
        return "".join(path.read_text() for path in sorted(self.folder.glob("*.log")))

    def run(self, *arguments, module="webrec"):
        command = [sys.executable, "-m", module, *map(str, arguments)]
        return subprocess.run(command, cwd=self.folder, env=self.settings, capture_output=True, text=True)

    def evaluate(self, code):
        """Run Python with the installation's settings, and return what it leaves in `answer`."""
        ended = self.run("shell", "-v0", "-c", f"{code}\nimport json; print(json.dumps(answer))", module="django")
        assert ended.returncode == 0, ended.stderr
        return json.loads(ended.stdout)

    def add_users(self, count=1):
        return [User(self.address, *keys) for keys in self.evaluate(f"exec({_ADD_USERS % count!r}, globals())")]

    @property
    def on_postgresql(self):
        return "DATABASE_URL" in self.settings

    def sql(self, query):
        if self.on_postgresql:
            connection = psycopg.connect(self.settings["DATABASE_URL"], autocommit=True)
        else:
            connection = sqlite3.connect(self.data_dir / "webrec.sqlite3", timeout=60, isolation_level=None)
        with contextlib.closing(connection):
            cursor = connection.execute(query)
            return cursor.fetchall() if cursor.description else None

    def unfinished_jobs(self):
        return self.sql("SELECT count(*) FROM jobs_job WHERE state IN ('held', 'queued', 'running')")[0][0]

    def stored_files(self):
        root = self.data_dir / "files"
        return {path.relative_to(root).as_posix() for path in root.glob("[0-9]*/**/*") if path.is_file()}

    def named_files(self):
        return set(self.evaluate("from webrec.storage.storing import names_in_use; answer = list(names_in_use())"))
