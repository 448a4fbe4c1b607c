"""Opening a page and sending one of its forms later, as a browser would; and two people who act at once."""

import threading
from concurrent.futures import ThreadPoolExecutor
from html.parser import HTMLParser

from django.db import connection
from django.test import Client


class _Forms(HTMLParser):
    def __init__(self):
        super().__init__()
        self.forms, self.open_field = [], None

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self.forms.append((given.get("action"), {}))
        elif tag in ("select", "textarea"):
            self.open_field = self.forms[-1][1].setdefault(given["name"], [])
            self.open_field.append(None)
        elif tag == "option" and ("selected" in given or self.open_field[-1] is None):
            self.open_field[-1] = given.get("value")
        elif tag == "input" and "name" in given and given.get("type") != "file":
            is_tick = given.get("type") in ("checkbox", "radio")
            if not is_tick or "checked" in given:
                self.forms[-1][1].setdefault(given["name"], []).append(given.get("value", "on" * is_tick))

    def handle_data(self, text):
        if self.open_field and self.open_field[-1] is None and self.lasttag in ("textarea", "option"):
            self.open_field[-1] = text.removeprefix("\n").replace("\n", "\r\n")

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self.open_field[-1] = self.open_field[-1] or ""
            self.open_field = None


def form_in(client, page, having):
    """The first form with a field, or an address, of that name. Calling it sends it, with other entries if given."""
    parser = _Forms()
    parser.feed(page.text)
    action, entries = next(form for form in parser.forms if having in form[1] or having == form[0])
    return lambda by=client, **changes: by.post(action or page.request["PATH_INFO"], entries | changes)


def open_form(client, path, having):
    return form_in(client, client.get(path), having)


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def at_once(*acts):
    """Each in a thread with a connection of its own. The test needs `transactional_db`, and the mark `at_once`."""
    start = threading.Barrier(len(acts))

    def run(act):
        start.wait()
        try:
            return act()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(acts)) as pool:
        return list(pool.map(run, acts))
