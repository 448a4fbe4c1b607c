"""Redis, PostgreSQL and an S3 server of a test's own, on loopback. Each is a context that gives webrec's settings."""

import contextlib
import logging
import os
import shutil
import signal
import socket
import ssl
import subprocess
import tempfile
import threading
from pathlib import Path

import psycopg
import redis
import trustme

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


class RedisWithTls(Redis):
    """Its certificate is for 127.0.0.1."""

    def __init__(self, authority):
        self.authority, self.tls_port = authority, free_port()

    def command(self):
        self.authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(self.folder / "own.pem")
        files = ["--tls-cert-file", "own.pem", "--tls-key-file", "own.pem"]
        return [*super().command(), "--tls-port", str(self.tls_port), "--tls-auth-clients", "no", *files]


class Authority(trustme.CA):
    """With `settings`, a process trusts it."""

    def __init__(self, folder):
        super().__init__()
        self.cert_pem.write_to_path(path := folder / "authority.pem")
        self.settings = {"SSL_CERT_FILE": str(path)}

    def server_context(self, name="127.0.0.1"):
        self.issue_cert(name).configure_cert(context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))
        return context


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
def bucket(permissions_used=None):
    """Gives the settings, and a function that lists the stored names. Like many services, it refuses checksums."""
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    import boto3
    from moto.server import create_backend_app
    from werkzeug import Request, Response
    from werkzeug.serving import make_server

    def service(environ, start_response):
        request = Request(environ, populate_request=False)
        if any(word in str(request.headers).lower() for word in ("checksum", "aws-chunked")):
            request.get_data()
            return Response("<Error><Code>NotImplemented</Code></Error>", 400)(environ, start_response)
        if permissions_used is not None and request.path.count("/") > 1:
            permissions_used.add("s3:AbortMultipartUpload" if "uploads" in request.args else needs[request.method])
        return s3(environ, start_response)

    needs = {"GET": "s3:GetObject", "HEAD": "s3:GetObject", "PUT": "s3:PutObject", "POST": "s3:PutObject"}
    needs["DELETE"] = "s3:DeleteObject"
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    s3, server = create_backend_app("s3"), make_server("127.0.0.1", 0, service, threaded=True)
    settings = {"WEBREC_S3_BUCKET": "webrec", "WEBREC_S3_ENDPOINT": f"http://127.0.0.1:{server.port}"}
    settings |= {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test-secret", "AWS_DEFAULT_REGION": "us-east-1"}
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        session = boto3.Session("test", "test-secret", region_name="us-east-1")
        made = session.resource("s3", endpoint_url=settings["WEBREC_S3_ENDPOINT"]).create_bucket(Bucket="webrec")
        yield settings, lambda: {each.key for each in made.objects.all()}
    finally:
        server.shutdown()
