import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db.utils import ConnectionHandler


@pytest.fixture
def connections(tmp_path, django_db_blocker):
    """SQLite's own patience is too short for any writer to wait."""
    options = {"transaction_mode": "IMMEDIATE", "timeout": 0, "init_command": "PRAGMA journal_mode=WAL"}
    handler = ConnectionHandler(
        {"default": {"ENGINE": "webrec.storage.sqlite3", "NAME": tmp_path / "db", "OPTIONS": options}}
    )
    with django_db_blocker.unblock():
        handler["default"].cursor().execute("CREATE TABLE notes (text)")
        yield handler


@pytest.mark.parametrize(("ending", "notes"), [("commit", 2), ("rollback", 1), ("close", 1)])
def test_a_writer_waits_until_the_one_before_it_has_ended(connections, ending, notes):
    first, arrived = connections["default"], threading.Event()
    first.set_autocommit(False, force_begin_transaction_with_broken_autocommit=True)
    first.cursor().execute("INSERT INTO notes VALUES ('first')")

    def write():
        cursor = connections["default"].cursor()
        cursor.execute("SELECT * FROM notes").fetchall()  # readers never wait
        arrived.set()
        cursor.execute("INSERT INTO notes VALUES ('second')")
        return cursor.execute("SELECT count(*) FROM notes").fetchone()[0]

    with ThreadPoolExecutor(1) as pool:
        second = pool.submit(write)
        assert arrived.wait(10)
        time.sleep(0.05)
        getattr(first, ending)()
        assert second.result(10) == notes


def test_after_a_checkpoint_the_log_starts_afresh_and_others_can_write(connections, tmp_path):
    def write():
        connections["default"].cursor().execute("INSERT INTO notes VALUES (%s)", ["a" * 100_000])
        return (tmp_path / "db-wal").stat().st_size

    size = write()
    connections["default"].checkpoint()
    assert (tmp_path / "db").stat().st_size > 100_000
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(write).result(10) == size


def test_a_checkpoint_does_not_wait_for_a_writer(connections):
    connections["default"].cursor().execute("BEGIN IMMEDIATE")
    with ThreadPoolExecutor(1) as pool:
        try:
            assert pool.submit(lambda: connections["default"].checkpoint()).exception(10) is None
        finally:
            connections["default"].close()
