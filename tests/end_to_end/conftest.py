"""Real servers and a real browser."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.end_to_end import backends
from tests.end_to_end.driving import CHROMIUM_FLAGS, Server, chromium_path


@pytest.fixture(params=["embedded", "redis-postgresql"])
def services(request):
    if request.param == "embedded":
        yield {}
        return
    if not backends.ARE_INSTALLED:
        pytest.skip("needs redis-server and PostgreSQL")
    with backends.Redis() as redis, backends.PostgreSQL() as postgresql:
        yield redis.settings | postgresql.settings


@pytest.fixture
def server(tmp_path, services, request):
    started = Server(tmp_path, services, first_start=bool(request.node.get_closest_marker("first_start")))
    try:
        started.start()
        yield started
    finally:
        started.stop()


@pytest.fixture(scope="module")  # no wider, as Django refuses queries while Playwright's event loop runs
def running_chromium():
    path = chromium_path()
    if path is None:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)


@pytest.fixture
def chromium(running_chromium):
    yield running_chromium
    for context in running_chromium.contexts:
        context.close()


@pytest.fixture
def new_page(chromium, server):
    """Opens a browser with cookies of its own. A script error or a blocked resource in it fails the test."""
    expect.set_options(timeout=60_000)
    faults = []

    def open_page(width=1280, height=900, **options):
        tab = chromium.new_page(base_url=server.address, viewport={"width": width, "height": height}, **options)
        tab.on("pageerror", lambda error: faults.append(str(error)))
        tab.on("console", lambda message: message.type == "error" and faults.append(message.text))
        return tab

    yield open_page
    assert faults == []


@pytest.fixture
def page(new_page, server):
    """Signed in through the link that the server printed."""
    tab = new_page()
    tab.goto(server.printed(r"http\S+/first-account/\S+"))
    tab.get_by_label("Username").fill("owner")
    tab.get_by_label("Password", exact=True).fill("correct horse")
    tab.get_by_label("Password confirmation").fill("correct horse")
    tab.get_by_role("button", name="Create account").click()
    tab.get_by_role("button", name="New catalogue").click()
    tab.get_by_label("Name").fill("Plates")
    tab.get_by_role("button", name="Create").click()
    expect(tab.get_by_role("heading", name="Plates")).to_be_visible()
    return tab
