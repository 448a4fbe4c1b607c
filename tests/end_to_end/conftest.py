"""Real servers and a real browser."""

import os
import shutil
import uuid
from urllib.parse import urlsplit

import psycopg
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.end_to_end.driving import Server

CHROMIUM_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]


@pytest.fixture(params=["embedded", "redis-postgresql"])
def services(request):
    if request.param == "embedded":
        yield {}
        return
    redis_url, database_url = os.environ.get("TEST_REDIS_URL"), os.environ.get("TEST_DATABASE_URL")
    if not (redis_url and database_url):
        pytest.skip("needs Redis and PostgreSQL, named by TEST_REDIS_URL and TEST_DATABASE_URL")
    name = f"webrec_{uuid.uuid4().hex}"
    with psycopg.connect(database_url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        yield {"REDIS_URL": redis_url, "DATABASE_URL": urlsplit(database_url)._replace(path=name).geturl()}
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def server(tmp_path, services):
    started = Server(tmp_path, services)
    try:
        started.start()
        yield started
    finally:
        started.stop()


@pytest.fixture
def chromium():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if path is None:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)


@pytest.fixture
def page(chromium, server):
    """Signed in through the link that the server printed. A script error or a blocked resource fails the test."""
    expect.set_options(timeout=60_000)
    tab, faults = chromium.new_page(base_url=server.address, viewport={"width": 1280, "height": 900}), []
    tab.on("pageerror", lambda error: faults.append(str(error)))
    tab.on("console", lambda message: message.type == "error" and faults.append(message.text))
    tab.goto(server.printed(r"http\S+/first-account/\S+"))
    tab.get_by_label("Username").fill("owner")
    tab.get_by_label("Password", exact=True).fill("correct horse")
    tab.get_by_label("Password confirmation").fill("correct horse")
    tab.get_by_role("button", name="Create account").click()
    tab.get_by_role("button", name="New catalogue").click()
    tab.get_by_label("Name").fill("Plates")
    tab.get_by_role("button", name="Create").click()
    expect(tab.get_by_role("heading", name="Plates")).to_be_visible()
    yield tab
    assert faults == []
