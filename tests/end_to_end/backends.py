"""Redis, PostgreSQL and an S3 server of a test's own, on loopback. Each is a context that gives webrec's settings."""

import contextlib
import logging
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg
import redis

from tests.end_to_end.driving import eventually

POSTGRESQL = next(
    filter(None, [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]), None
)
ARE_INSTALLED = bool(POSTGRESQL and shutil.which("redis-server"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Backend:
    stop_signal = signal.SIGKILL

    def __enter__(self):
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="webrec-backend-")), free_port()
        self.prepare()
        self.start()
        return self

    def prepare(self):
        self.user = None

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(self.command(), cwd=self.folder, user=self.user, stdout=log, stderr=log)
        eventually(self.answers)

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)


class Redis(Backend):
    @property
    def settings(self):
        return {"REDIS_URL": f"redis://127.0.0.1:{self.port}/0"}

    def command(self):
        return ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]

    def answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with contextlib.suppress(redis.ConnectionError):
            return redis.from_url(self.settings["REDIS_URL"]).ping()

    def flush(self):
        redis.from_url(self.settings["REDIS_URL"]).flushall()


class PostgreSQL(Backend):
    stop_signal = signal.SIGQUIT  # no checkpoint and no farewell: it recovers from its log, as after a crash
    programs = Path(POSTGRESQL or ".").parent

    @property
    def settings(self):
        return {"DATABASE_URL": f"postgres://webrec:not-for-logs@127.0.0.1:{self.port}/postgres"}

    def prepare(self):
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self.user:
            shutil.chown(self.folder, self.user)
        options = ["--username=webrec", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync", "data"]
        subprocess.run(
            [self.programs / "initdb", *options], cwd=self.folder, user=self.user, check=True, capture_output=True
        )

    def command(self):
        return [self.programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", self.folder]

    def answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with contextlib.suppress(psycopg.OperationalError), psycopg.connect(self.settings["DATABASE_URL"]):
            return True


@contextlib.contextmanager
def bucket():
    """Gives the settings, and a function that lists the stored names."""
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    import boto3
    from moto.server import ThreadedMotoServer

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer("127.0.0.1", port := free_port(), verbose=False)
    settings = {"WEBREC_S3_BUCKET": "webrec", "WEBREC_S3_ENDPOINT": f"http://127.0.0.1:{port}"}
    settings |= {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test-secret", "AWS_DEFAULT_REGION": "us-east-1"}
    server.start()
    try:
        session = boto3.Session("test", "test-secret", region_name="us-east-1")
        made = session.resource("s3", endpoint_url=settings["WEBREC_S3_ENDPOINT"]).create_bucket(Bucket="webrec")
        yield settings, lambda: {each.key for each in made.objects.all()}
    finally:
        server.stop()
