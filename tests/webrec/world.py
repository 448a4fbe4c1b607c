"""Every URL of the site, and a row of one team for each that takes an id. Both are found, not listed, so that the
tests of access, of query counts and of the schema cover whatever is added."""

import re
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from django.apps import apps
from django.db import connection, models
from django.urls import URLResolver, get_resolver
from django.utils import timezone

from webrec.teams.models import TeamOwned
from webrec.urls import router

SECRET = "Classified"  # in the names of the team's rows
# What the word before an id means, where it is neither a collection of the API nor a model's plural.
OTHER_NOUNS = {}
# The values of a URL's other parameters.
PARAMETERS = {"name": "fragments", "suffix": "csv", "method": "css", "kind": "scene", "paper": "a4"}
_FILLINGS = {
    (models.CharField, models.TextField): SECRET,
    (models.DateTimeField,): timezone.now() + timedelta(days=1),
    (models.BooleanField,): False,
    (models.IntegerField, models.FloatField): 1,
    (models.JSONField,): [],
}


@dataclass(frozen=True)
class Route:
    pattern: str  # such as /scenes/<pk>/
    view: object

    @property
    def model(self):
        """That of the row whose id it takes, if it takes one."""
        if not (noun := re.search(r"([\w-]+)/<pk>", self.pattern)):
            return None
        if (rows := getattr(getattr(self.view, "cls", None), "queryset", None)) is not None:
            return rows.model
        known = {prefix: view.queryset.model for prefix, view, _ in router.registry if hasattr(view, "queryset")}
        known |= {str(model._meta.verbose_name_plural).replace(" ", "-"): model for model in team_models()}
        known |= {word: apps.get_model(label) for word, label in OTHER_NOUNS.items()}
        assert noun[1] in known, f"{self.pattern}: say in OTHER_NOUNS what `{noun[1]}` are"
        return known[noun[1]]

    def path(self, pk=1):
        return re.sub(r"<(\w+)>", lambda name: str((PARAMETERS | {"pk": pk}).get(name[1], 1)), self.pattern)


def routes(resolver=None, prefix="/"):
    for entry in (resolver or get_resolver()).url_patterns:
        pattern = re.sub(r"\(\?P<(\w+)>.*?\)|<\w+:(\w+)>", r"<\1\2>", str(entry.pattern)).strip("^$")
        pattern = prefix + pattern.replace("\\", "")
        yield from routes(entry, pattern) if isinstance(entry, URLResolver) else [Route(pattern, entry.callback)]


def team_models():
    return [model for model in apps.get_models() if issubclass(model, TeamOwned)]


def row_of(model):
    """The first there is, or a new one. Call this before any other team exists."""
    return model._default_manager.order_by("pk").first() or new_row(model)


def new_row(model):
    """With just the fields that it cannot do without."""
    needed = [
        field
        for field in model._meta.concrete_fields
        if not (field.null or field.blank or field.has_default() or field.has_db_default())
    ]
    return model._default_manager.create(**{field.name: _filling(field) for field in needed})


def _filling(field):
    if field.is_relation:
        is_own_job = field.one_to_one and field.related_model._meta.model_name == "job"
        return new_row(field.related_model) if is_own_job else row_of(field.related_model)
    if field.choices:
        return field.choices[0][0]
    return next((value for kinds, value in _FILLINGS.items() if isinstance(field, kinds)), field.get_default())


@contextmanager
def queries_made():
    """Django's own log of queries stops growing at 9,000."""

    def note(execute, sql, *arguments):
        queries.append(sql)
        return execute(sql, *arguments)

    queries = []
    with connection.execute_wrapper(note):
        yield queries
