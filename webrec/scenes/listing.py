"""Finding scenes, for the pages, the API and exports alike."""

from typing import Any

import django_filters
from django.apps import apps
from django.db.models import Q, QuerySet

from webrec.catalogue.models import Part
from webrec.jobs.models import UNFINISHED, UNSUCCESSFUL, State
from webrec.scenes.models import Detection, Recognition, Scene
from webrec.web.caseless import containing, equal_to


class SceneFilter(django_filters.FilterSet):
    id = django_filters.NumberFilter()
    catalogue = django_filters.NumberFilter()
    batch = django_filters.NumberFilter()
    q = django_filters.CharFilter(method="named", help_text="A piece of the file's name.")
    part = django_filters.NumberFilter(method="with_part", help_text="It lies in the scene, by people's verdicts too.")
    part_name = django_filters.CharFilter(method="with_part_named", help_text="As `part`, by name or part number.")
    min_score = django_filters.NumberFilter("lowest_score", "gte", help_text="Every detection scores at least this.")
    max_score = django_filters.NumberFilter(
        "lowest_score", "lt", help_text="Some detection scores less. An unknown object counts as 0."
    )
    status = django_filters.ChoiceFilter(choices=Scene.Status.choices)
    state = django_filters.ChoiceFilter(method="in_state", choices=State.choices, help_text="Of its recognition.")
    check_result = django_filters.ChoiceFilter(
        method="with_checks",
        choices=Detection.CheckResult.choices,
        help_text="`pass` if all checked parts passed and nothing is unknown; else some part has that result.",
    )
    assignee = django_filters.NumberFilter()
    created_by = django_filters.NumberFilter()
    person = django_filters.NumberFilter(method="with_person", help_text="They added it, have it or worked on it.")

    def named(self, scenes: QuerySet[Scene], name: str, text: str) -> QuerySet[Scene]:
        return scenes.filter(containing("name", text))

    def with_part(self, scenes: QuerySet[Scene], name: str, part: Any) -> QuerySet[Scene]:
        return _holding(scenes, Part.objects.filter(pk=part))

    def with_part_named(self, scenes: QuerySet[Scene], name: str, text: str) -> QuerySet[Scene]:
        return _holding(scenes, Part.objects.filter(equal_to("name", text) | equal_to("number", text)))

    def with_checks(self, scenes: QuerySet[Scene], name: str, result: str) -> QuerySet[Scene]:
        failed = Q(recognition__failed__gt=0)
        unsure = Q(recognition__not_checkable__gt=0) | Q(recognition__unnamed__gt=0)
        passed = Q(recognition__passed__gt=0, recognition__cut_short=False, recognition__checked__isnull=False)
        passed &= Q(recognition__scope__isnull=True)  # a faulty part may lie outside it
        return scenes.filter({"fail": failed, "not-checkable": unsure, "pass": passed & ~failed & ~unsure}[result])

    def in_state(self, scenes: QuerySet[Scene], name: str, state: str) -> QuerySet[Scene]:
        """Nearly all are done, so it is quicker to look up those that are not."""
        if state != State.DONE:
            return scenes.filter(recognition__in=Recognition.objects.filter(job__state=state))
        return scenes.exclude(recognition__in=Recognition.objects.filter(job__state__in=(*UNFINISHED, *UNSUCCESSFUL)))

    def with_person(self, scenes: QuerySet[Scene], name: str, user: Any) -> QuerySet[Scene]:
        worked_on = _reviews("Event").filter(actor=user).values("scene")
        return scenes.filter(Q(assignee=user) | Q(created_by=user) | Q(pk__in=worked_on))


def _holding(scenes: QuerySet[Scene], named: QuerySet[Part]) -> QuerySet[Scene]:
    ids = list(named.values_list("pk", flat=True))
    ids += Part.objects.filter(merged_into__in=ids).values_list("pk", flat=True)
    judged = _reviews("Annotation").filter(detection__part__in=ids, state__in=("present", "absent"))
    found = Detection.objects.filter(part__in=ids).exclude(pk__in=judged.values("detection"))
    confirmed = _reviews("Annotation").filter(part__in=ids, state="present")
    return scenes.filter(Q(recognition__in=found.values("recognition")) | Q(pk__in=confirmed.values("scene")))


def _reviews(model: str) -> QuerySet[Any]:
    """By name, since that app builds on this one."""
    return apps.get_model("review", model).objects.all()
