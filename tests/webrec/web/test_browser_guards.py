import re

import pytest
from django.test import Client

from tests.webrec.world import routes

pytestmark = pytest.mark.django_db

INLINE = re.compile(r"<style|<script(?![^>]*\ssrc=)|\sstyle=|\son[a-z]+=|\shx-on|javascript:")


def test_no_url_takes_a_change_from_a_signed_in_browser_without_its_csrf_token(owner):
    client = Client(enforce_csrf_checks=True)
    client.force_login(owner)
    answers = {route.pattern: client.post(route.path()).status_code for route in routes()}
    assert {pattern: status for pattern, status in answers.items() if status != 403} == {}


@pytest.mark.parametrize("path", ["/", "/sign-in/", "/nowhere/", "/api/v1/", "/api/docs/", "/static/logo.svg"])
def test_every_kind_of_answer_allows_only_the_sites_own_files(browser, path):
    policy = browser.get(path).headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'self';") and "unsafe" not in policy


def test_no_template_holds_what_the_policy_would_block(settings):
    templates = list((settings.ASSETS_DIR / "templates").rglob("*.html"))
    assert templates and [path.name for path in templates if INLINE.search(path.read_text())] == []
