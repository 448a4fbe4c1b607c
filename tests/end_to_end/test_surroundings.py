"""A web process among what real machines offer: nohup, few open files, a Redis with TLS or frozen, a strict bucket."""

import random
import re
import shutil
import signal
from pathlib import Path

import pytest
import redis

from tests.end_to_end import backends
from tests.end_to_end.driving import eventually
from tests.end_to_end.installation import Installation

pytestmark = pytest.mark.skipif(not shutil.which("redis-server"), reason="needs redis-server")

CONSTRAINED = ["sh", "-c", 'ulimit -n 256 && exec nohup "$@"', "sh"]
CONNECTING = """
from webrec.celery import app
try:
    answer = app.connection_for_write().default_channel.client.ping()
except Exception as error:
    answer = str(error)
"""
STORING = """
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage as files
answer = []
for size in (10, 9 * 2**20):  # the second goes in parts
    answer.append(len(files.open(name := files.save("file", ContentFile(bytes(size)))).read()))
    files.delete(name)
"""


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return backends.Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture(scope="module")
def broker(authority):
    with backends.RedisWithTls(authority) as running:
        yield running


@pytest.fixture(scope="module")
def site(tmp_path_factory, authority, broker):
    settings = authority.settings | {"REDIS_URL": f"rediss://127.0.0.1:{broker.tls_port}/0"}
    with Installation(tmp_path_factory.mktemp("site"), settings) as site:
        site.start("web", ["web"], through=CONSTRAINED)
        eventually(lambda: site.is_healthy("?only=web"), 120)
        yield site


@pytest.fixture(scope="module")
def upload(site):
    [user] = site.add_users()
    catalogue = user.api("catalogues/", name="Plates")["id"]
    return lambda files: user.api("uploads/", [("files", *each) for each in files.items()], catalogue=catalogue)


def test_jobs_are_announced_over_tls(broker, upload):
    broker.flush()
    upload({"announced.svg": b"<svg/>"})
    eventually(lambda: redis.from_url(broker.settings["REDIS_URL"]).llen("webrec:single"))


@pytest.mark.parametrize(
    ("address", "outcome"),
    [
        ("127.0.0.1:{port}/0", "unable to get local issuer"),
        ("localhost:{port}/0?ssl_ca_certs={authority}", "Hostname mismatch"),
        ("127.0.0.1:{port}/0?ssl_ca_certs={authority}", "True"),
    ],
)
def test_redis_must_prove_its_name(broker, authority, tmp_path, address, outcome):
    url = "rediss://" + address.format(port=broker.tls_port, authority=authority.settings["SSL_CERT_FILE"])
    assert outcome in str(Installation(tmp_path, {"REDIS_URL": url}).evaluate(CONNECTING))


def test_an_upload_is_answered_before_a_frozen_redis_is_given_up(site, broker, upload):
    broker.process.send_signal(signal.SIGSTOP)
    try:
        upload({"frozen.svg": b"<svg/>"})
        assert "The broker" not in site.log()
        eventually(lambda: "The broker" in site.log())
    finally:
        broker.process.send_signal(signal.SIGCONT)


def test_under_nohup_it_outlives_a_hang_up_and_takes_more_files_than_it_may_open(site, upload):
    site.processes["web"].send_signal(signal.SIGHUP)
    files = {f"{number}.png": random.Random(number).randbytes(10_000 + 300_000 * (not number)) for number in range(300)}
    upload(files)
    stored = site.sql("SELECT path, file FROM catalogue_sourcefile WHERE path LIKE '%.png'")
    assert {path: (site.data_dir / "files" / name).read_bytes() for path, name in stored} == files
    assert site.is_healthy("?only=web") and not list(site.data_dir.glob("scratch/*/*.upload"))


def test_a_bucket_that_refuses_checksums_works_with_the_permissions_in_the_manual(tmp_path):
    with backends.bucket(used := set()) as (settings, _):
        assert Installation(tmp_path, settings).evaluate(STORING) == [10, 9 * 2**20]
    listed = re.findall(r"s3:\w+", (Path(__file__).parents[2] / "docs/guide/deployment.md").read_text())
    assert used | {"s3:ListBucket"} == set(listed)
