"""Measures and checks the finds that people have named, and keeps a scene's counts up with its verdicts."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np
from django.db import transaction
from django.db.models import Q, QuerySet

from recognition import InputError
from recognition.geometry import Scale, circle_around
from webrec.catalogue.models import Part, Revision
from webrec.jobs import lifecycle
from webrec.jobs.models import UNFINISHED, Queue
from webrec.jobs.running import Attempt
from webrec.review import history
from webrec.review.models import Annotation, Check, Event
from webrec.review.standing import WAITING, Finding, findings_in
from webrec.scenes.models import Recognition, Scene
from webrec.scenes.recording import check_counts
from webrec.scenes.showing import follows_results

UNCOUNTED_AT_ONCE = 100
Measured = dict[int, dict[str, Any]]  # by a check's id, its fields


@follows_results
def follow(scene: Scene) -> None:
    """Call this under the scene's lock, whenever its verdicts, its status or its result have changed."""
    # Those under another result are no longer kept up, and the scene may yet fall back on that result.
    Check.objects.filter(annotation__scene=scene).exclude(recognition=scene.recognition_id).delete()
    results = Recognition.objects.filter(found__isnull=False).defer("rough_outlines")
    recognition = results.filter(pk=scene.recognition_id or 0).first()
    if recognition and _has_anything_to_measure(scene, recognition):
        findings = _renew_checks(scene, recognition, findings_in(scene))
        _count(recognition, findings)


def _has_anything_to_measure(scene: Scene, recognition: Recognition) -> bool:
    if recognition.scale or recognition.checked or scene.catalogue.tolerance:
        return True
    has_tolerance = Q(part__tolerance__isnull=False) | Q(part__merged_into__tolerance__isnull=False)
    return any(recognition.check_counts.values()) or scene.annotations.filter(has_tolerance).exists()


def _renew_checks(scene: Scene, recognition: Recognition, findings: Sequence[Finding]) -> list[Finding]:
    """Each named find gets a check of what it now is. Returns the findings with those checks."""
    checks = {each: _check_of(each, findings, recognition) for each in findings if each.named_by_people}
    Check.objects.filter(recognition=recognition).exclude(pk__in=[each.pk or 0 for each in checks.values()]).delete()
    Check.objects.bulk_create(check for check in checks.values() if not check.pk)
    waiting = Check.objects.filter(pk__in=[check.pk for check in checks.values() if not check.done])
    if idle := list(waiting.exclude(job__state__in=UNFINISHED).values_list("pk", flat=True)):
        title, page = f"Measure the named parts in {scene}", scene.get_absolute_url()
        job = lifecycle.submit("check-named", scene.catalogue.team_id, Queue.SINGLE, title, page)
        Check.objects.filter(pk__in=idle).update(job=job)
    return [replace(each, check=checks.get(each)) for each in findings]


def _check_of(finding: Finding, findings: Sequence[Finding], recognition: Recognition) -> Check:
    """The one that it has if that still holds, or else an unsaved one."""
    new = Check(annotation=cast(Annotation, finding.annotation), recognition=recognition, done=True)
    if finding.scene.status == Scene.Status.SIGNED_OFF:
        new.inspection = finding.unchecked("it was signed off without a check") if recognition.checked else None
        return finding.check or new
    new.basis = _basis(finding, findings)
    if finding.check and finding.check.basis == new.basis:
        return finding.check
    if recognition.scale and not Scale.is_whole(recognition.scale):
        new.inspection = finding.unchecked("recognise the scene again to have it checked")
    else:
        new.inspection = finding.unchecked(WAITING)
        new.done = not (new.inspection or recognition.scale)
    return new


def _basis(finding: Finding, findings: Sequence[Finding]) -> str:
    """A digest of all that its check depends on, but for the recognition. What lies near may hide or touch it."""
    point, diameter = circle_around(finding.outline)

    def is_near(other: Finding) -> bool:
        other_point, other_diameter = circle_around(other.outline)
        return bool(np.hypot(*np.subtract(point, other_point)) < diameter + other_diameter / 2)

    near = [(bool(each.part), each.centre) for each in findings if each.stands and is_near(each)]
    facts = finding.source.part_id, finding.source.revision_id, finding.transform, sorted(near)
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def run(attempt: Attempt) -> None:
    waiting = Check.objects.filter(job=attempt.job, done=False)
    scene = Scene.objects.filter(pk__in=waiting.values("annotation__scene")).first()
    measured = _measure(scene, waiting) if scene else {}
    with attempt.finishing():
        if scene:
            _keep(scene, measured)


def finish(scene: Scene) -> None:
    """Do here and now the checks that wait for a worker. A sign-off closes the record, and so cannot leave them."""
    waiting = Check.objects.filter(recognition__in=Scene.objects.filter(pk=scene.pk).values("recognition"), done=False)
    if waiting.exists() and (measured := _measure(Scene.objects.get(pk=scene.pk), waiting)):
        with transaction.atomic():
            _keep(scene, measured)


def _measure(scene: Scene, waiting: QuerySet[Check]) -> Measured:
    """Those that are still of a find in the result that the scene shows."""
    # These bring the compiled kernels, which most requests never need.
    from recognition.measuring import NamedParts
    from webrec.scenes.recognizing import read_scene

    wanted, standing = set(waiting), [each for each in findings_in(scene) if each.stands]
    named = {each.check.pk: each for each in standing if each.check and each.check in wanted}
    if not named:
        return {}
    recognition = cast(Recognition, scene.recognition)
    pixels, measuring = read_scene(scene, recognition.measuring)
    scale = recognition.scale and Scale.from_json(recognition.scale)
    bench = NamedParts(pixels, scale, measuring.bar, warned=bool(recognition.warnings))

    def measure(finding: Finding) -> dict[str, Any]:
        part, revision = cast(Part, finding.part), cast(Revision, finding.revision)
        shape, [spec] = part.for_engine([revision]), measuring.specs_of([part.key]).values()
        parts = [each.outline for each in standing if each.part and each is not finding]
        strangers = [each.outline for each in standing if not each.part]
        try:
            found = bench.measured(shape, np.array(finding.transform, float), spec, parts, strangers).to_json()
        except InputError as error:
            return {"inspection": finding.unchecked(str(error))}
        return {name: found[name] for name in ("millimetres", "inspection")}

    return {pk: measure(finding) for pk, finding in named.items()}


def _keep(scene: Scene, measured: Measured) -> None:
    """A check that a later verdict has made void is gone by now."""
    scene, waiting = history.lock(scene), Check.objects.filter(done=False)
    kept = {pk for pk, fields in measured.items() if waiting.filter(pk=pk).update(done=True, **fields)}
    findings = findings_in(scene)
    if told := [each for each in findings if each.check and each.check.pk in kept]:
        _count(cast(Recognition, scene.recognition), findings)
        names = [f"{each.part} ({each.check_word.lower()})" if each.check_word else str(each.part) for each in told]
        history.record(scene, None, Event.Kind.MEASURED, f"measured {history.listed(names)}")


def _count(recognition: Recognition, findings: Sequence[Finding]) -> None:
    Recognition.objects.filter(pk=recognition.pk).update(**counts_of(findings, recognition))


def counts_of(findings: Sequence[Finding], recognition: Recognition) -> dict[str, int]:
    unknown = sum(each.stands and not each.part for each in findings)
    return check_counts([each.check_result for each in findings], unknown, bool(recognition.checked))


def count_uncounted() -> None:
    """The judged results of version 0.1.0, whose counts took no notice of verdicts. A few at a time."""
    # One in the trash waits until it is restored: no job would check its named parts meanwhile.
    uncounted = Recognition.objects.filter(checked=None, scene__deleted_in=None).only("scene")
    for recognition in uncounted.order_by("-id")[:UNCOUNTED_AT_ONCE]:
        with transaction.atomic():
            scene = Scene._base_manager.select_for_update().get(pk=recognition.scene_id)
            checked = recognition.detections.exclude(check_result="").exists()
            if uncounted.filter(pk=recognition.pk).update(checked=checked) and scene.recognition_id == recognition.pk:
                follow(scene)
